//! OpenMP's directives for devices.
//!
//! Those that only move or declare data become the [`Directive`](crate::Directive) of their OpenACC twins. The others
//! are a [`Construct`], and become fork-join IR. Host OpenMP is read too, since device code may call the procedure
//! that holds it, but its mistakes count only then.

mod clauses;
mod declarations;
mod errors;
mod lower;
mod maps;
mod model;
mod names;
mod parse;
mod privates;
mod routines;
mod selectors;

pub use declarations::{DEFAULT_MAPPER, Mapper, Variant, best_variant, through_mapper};
pub use errors::*;
pub use lower::Governed;
pub(crate) use lower::on_device;
pub use maps::Category;
pub use model::*;
pub use names::{Construct, Leaf, is_openmp_declaration, is_openmp_offload};
pub use parse::parse_openmp;
pub use privates::PrivateCopy;
pub use routines::device_routine;
