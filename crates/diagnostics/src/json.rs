//! The same messages for tools: one JSON object on each line.

use serde_json::{Value, json};

use crate::render::distinct_in_source_order;
use crate::{Remark, Report, Severity, SourceMap, Span};

pub fn render_json(report: &Report, sources: &SourceMap) -> String {
    let mut object = located(report.span, &report.message, sources);
    object["kind"] = json!(if report.severity == Severity::Error { "error" } else { "warning" });
    object["code"] = json!(report.code);
    object["labels"] = report.labels.iter().map(|(span, text)| located(*span, text, sources)).collect();
    object["help"] = json!(report.help);
    format!("{object}\n")
}

pub fn render_remarks_json(remarks: &[Remark], sources: &SourceMap) -> String {
    let line = |remark: &Remark| {
        let mut object = located(remark.span, &remark.text, sources);
        object["kind"] = json!("remark");
        format!("{object}\n")
    };
    distinct_in_source_order(remarks).into_iter().map(line).collect()
}

fn located(span: Span, message: &str, sources: &SourceMap) -> Value {
    let file = sources.path(span.file).to_string_lossy();
    json!({ "file": file, "line": span.line, "column": span.column, "message": message })
}
