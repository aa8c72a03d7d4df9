//! Source positions, errors, warnings and remarks. Knows no language.

mod json;
mod render;
mod report;
mod source;

pub use json::{render_json, render_remarks_json};
pub use render::{render, render_remarks};
pub use report::{Diagnostic, Diagnostics, Remark, Report, Severity};
pub use source::{FileId, SourceMap, Span};
