//! The intrinsic procedures.

mod bits;
mod inquiry;
mod numeric;
mod reductions;
mod searches;
mod text;
mod transfer;
mod transforms;

use gangway_diagnostics::Span;
use gangway_ir::Expr;

use super::Body;
use super::arguments::{Actual, associate};
use super::constant::known;
use super::value::{Array, Scalar, Value};
use crate::model::Type;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::Argument;

/// Procedures that are lowered alike.
struct Family {
    /// Separated by blanks, as are the dummies.
    names: &'static str,
    /// An optional one ends in `?`. With `...`, any number more may follow.
    dummies: &'static str,
    lower: Lower,
}

#[derive(Clone, Copy)]
enum Lower {
    /// It is given scalars.
    Elemental(fn(&mut Body, &Call) -> Result<Value>),
    Whole(fn(&mut Body, &Call) -> Result<Value>),
    Subroutine(fn(&mut Body, &Call) -> Result<()>),
}

const fn elemental(names: &'static str, dummies: &'static str, lower: fn(&mut Body, &Call) -> Result<Value>) -> Family {
    Family { names, dummies, lower: Lower::Elemental(lower) }
}

const fn whole(names: &'static str, dummies: &'static str, lower: fn(&mut Body, &Call) -> Result<Value>) -> Family {
    Family { names, dummies, lower: Lower::Whole(lower) }
}

/// Those of the standard and of gfortran that only the host can run.
const HOST_ONLY: &str = "abort call_exit command_argument_count cpu_time date_and_time execute_command_line exit \
    extends_type_of flush get_command get_command_argument get_environment_variable getarg getenv iargc irand \
    is_iostat_end is_iostat_eor move_alloc num_images pack rand random_init random_number random_seed same_type_as \
    sleep srand system system_clock this_image unpack bessel_jn bessel_yn erfc_scaled";

/// One reference, with its arguments in the order of the dummies.
#[derive(Clone)]
struct Call {
    name: &'static str,
    arguments: Vec<Option<Actual>>,
    span: Span,
}

fn family_of(name: &str) -> Option<(&'static str, &'static Family)> {
    let tables = [
        numeric::TABLE,
        bits::TABLE,
        inquiry::TABLE,
        reductions::TABLE,
        searches::TABLE,
        text::TABLE,
        transfer::TABLE,
        transforms::TABLE,
    ];
    tables
        .into_iter()
        .flatten()
        .find_map(|family| Some((family.names.split_whitespace().find(|it| *it == name)?, family)))
}

pub fn is_intrinsic(name: &str) -> bool {
    family_of(name).is_some() || HOST_ONLY.split_whitespace().any(|it| it == name)
}

impl Body<'_, '_> {
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Argument]) -> Result<Option<Value>> {
        let span = self.span;
        let (name, family) = family_of(name).ok_or_else(|| unsupported(format!("the intrinsic `{name}`"), span))?;
        let call = Call { name, arguments: place(family, self.actuals(arguments)?, span)?, span };
        match family.lower {
            Lower::Whole(lower) => lower(self, &call).map(Some),
            Lower::Subroutine(lower) => lower(self, &call).map(|()| None),
            Lower::Elemental(lower) => {
                let values = call.arguments.iter().flatten().filter_map(|actual| actual.value.clone()).collect();
                let each = move |body: &mut Body, elements: Vec<Value>| {
                    let (mut call, mut elements) = (call.clone(), elements.into_iter());
                    call.arguments.iter_mut().flatten().for_each(|actual| actual.value = elements.next());
                    lower(body, &call)
                };
                self.elementwise(values, each).map(Some)
            }
        }
    }
}

fn place(family: &Family, mut actuals: Vec<Actual>, span: Span) -> Result<Vec<Option<Actual>>> {
    let mut dummies: Vec<&str> = family.dummies.split_whitespace().collect();
    if dummies.pop_if(|last| *last == "...").is_some() {
        dummies.resize(dummies.len().max(actuals.len()), "?");
        actuals.iter_mut().for_each(|actual| actual.keyword = None);
    }
    // `sum(a, mask)` leaves out `dim` with no keyword.
    if let Some(dim) = dummies.windows(2).position(|pair| pair == ["dim?", "mask?"])
        && actuals.get(dim).is_some_and(|it| {
            it.keyword.is_none() && matches!(it.value.as_ref().map(Value::ty), Some(Type::Logical(_)))
        })
    {
        let unnamed = actuals[dim..].iter_mut().take_while(|actual| actual.keyword.is_none());
        unnamed
            .zip(&dummies[dim + 1..])
            .for_each(|(actual, dummy)| actual.keyword = Some(dummy.trim_end_matches('?').to_owned()));
    }
    let placed = associate(&dummies.iter().map(|dummy| dummy.trim_end_matches('?')).collect::<Vec<_>>(), actuals)?;
    for (dummy, actual) in dummies.iter().zip(&placed) {
        match actual {
            None if !dummy.ends_with('?') => return Err(invalid(format!("the argument `{dummy}` is missing"), span)),
            Some(actual) if dummy.ends_with('?') && actual.is_optional_dummy() => {
                return Err(unsupported("an optional argument as an intrinsic's optional argument", actual.span));
            }
            _ => {}
        }
    }
    Ok(placed)
}

impl Call {
    fn optional(&self, index: usize) -> Option<Value> {
        self.arguments.get(index)?.as_ref()?.value.clone()
    }

    fn value(&self, index: usize) -> Result<Value> {
        self.optional(index).ok_or_else(|| self.misused())
    }

    fn scalar(&self, index: usize) -> Result<Scalar> {
        self.value(index)?.scalar(self.span)
    }

    fn array(&self, index: usize) -> Result<Array> {
        self.value(index)?.array(self.span)
    }

    fn text(&self, index: usize) -> Result<Array> {
        self.value(index)?.text(self.span)
    }

    /// An `i64`.
    fn integer(&self, index: usize) -> Result<Expr> {
        self.value(index)?.integer(self.span)
    }

    /// A scalar of a type that passes the test.
    fn only(&self, index: usize, test: fn(&Type) -> bool) -> Result<Scalar> {
        Some(self.scalar(index)?).filter(|scalar| test(&scalar.ty)).ok_or_else(|| self.misused())
    }

    fn real(&self, index: usize) -> Result<Scalar> {
        self.only(index, |ty| matches!(ty, Type::Real(_)))
    }

    fn constant(&self, index: usize) -> Result<Option<i64>> {
        self.optional(index).map(|value| known(value.integer(self.span)?, self.span)).transpose()
    }

    fn kind(&self, index: usize, default: u8) -> Result<u8> {
        self.constant(index)?.map_or(Ok(default), |kind| u8::try_from(kind).map_err(|_| self.misused()))
    }

    /// A `dim` argument, counted from 0.
    fn dimension(&self, index: usize, rank: usize) -> Result<Option<usize>> {
        let given = self.constant(index).map_err(|_| unsupported("a `dim` that is not a constant", self.span))?;
        given
            .map(|dim| usize::try_from(dim - 1).ok().filter(|dim| *dim < rank).ok_or_else(|| self.misused()))
            .transpose()
    }

    /// `back`, or another flag that is false if it is left out.
    fn flag(&self, index: usize) -> Result<Expr> {
        self.optional(index).map_or(Ok(Expr::bool(false)), |flag| flag.condition(self.span))
    }

    /// An integer of the kind that an argument gives.
    fn counted(&self, body: &mut Body, kind: usize, value: Expr) -> Result<Value> {
        body.typed(Type::Integer(self.kind(kind, body.program.kinds.integer)?), value)
    }

    fn misused(&self) -> Box<gangway_diagnostics::Report> {
        invalid(format!("`{}` does not take these arguments", self.name), self.span)
    }
}
