//! `print`, and `write` to the standard units, as calls of the device's `printf`.

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, Expr, LoopOrder, MathFn, StmtKind};

use super::Body;
use super::value::{Scalar, Value, positions_of, product};
use crate::model::Type;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, ArgumentValue, ExprKind, Io};

/// What the GPU's `printf` takes.
const MOST_ARGUMENTS: usize = 32;
/// An array or a text of up to this many elements is printed in one piece with the rest of its line.
const LONGEST_UNROLLED: i64 = 32;

/// One edit descriptor.
#[derive(Clone, Debug, PartialEq)]
enum Edit {
    Text(Vec<u8>),
    /// Its letters, in lower case, its width and its digits.
    Data(String, Option<u32>, Option<u32>),
}

/// The record that is being written.
#[derive(Default)]
struct Line {
    format: Vec<u8>,
    arguments: Vec<Expr>,
    /// `None` for list-directed output.
    edits: Option<Vec<Edit>>,
    next: usize,
}

impl Line {
    fn text(&mut self, text: &[u8]) {
        text.iter().for_each(|byte| self.format.extend(std::iter::repeat_n(*byte, if *byte == b'%' { 2 } else { 1 })));
    }

    fn field(&mut self, conversion: &str, argument: Expr) {
        self.format.extend(conversion.bytes());
        self.arguments.push(argument);
    }

    /// Writes the text up to the next data descriptor, and tells whether there is one.
    fn advance(&mut self) -> bool {
        while let Some(Edit::Text(text)) = self.edits.as_ref().and_then(|edits| edits.get(self.next)).cloned() {
            self.text(&text);
            self.next += 1;
        }
        self.edits.as_ref().is_some_and(|edits| self.next < edits.len())
    }

    /// The letters, and the width and precision as `printf` spells them, for the next item.
    fn next_edit(&mut self) -> Option<(String, String)> {
        if self.edits.is_some() && !self.advance() {
            self.text(b"\n");
            self.next = 0;
            self.advance();
        }
        let Edit::Data(letters, width, digits) = self.edits.as_ref()?.get(self.next)?.clone() else { return None };
        self.next += 1;
        let width = width.filter(|width| *width > 0).map(|width| width.to_string()).unwrap_or_default();
        Some((letters, width + &digits.map(|digits| format!(".{digits}")).unwrap_or_default()))
    }
}

impl Body<'_, '_> {
    pub(super) fn output(&mut self, io: &Io) -> Result<()> {
        let format = match (io.keyword, &io.control[..]) {
            ("print", [format]) => format,
            ("write", [unit, format])
                if self.is_standard_unit(unit) && format.keyword.as_ref().is_none_or(|it| it.text == "fmt") =>
            {
                format
            }
            ("write", _) => return Err(unsupported("`write` to anything but the standard output or error", self.span)),
            (keyword, _) => return Err(unsupported(format!("`{keyword}`"), self.span)),
        };
        let mut line = Line::default();
        if let ArgumentValue::Expr(written) = &format.value {
            let refusal = || unsupported("a format that is not a plain character constant", written.span);
            let text = self.constant_text(written).map_err(|_| refusal())?;
            line.edits =
                Some(edits(&mut text.trim_ascii().strip_prefix(b"(").ok_or_else(refusal)?).ok_or_else(refusal)?);
        }
        self.output_items(&io.items, &mut line)?;
        line.advance();
        line.text(b"\n");
        self.flush(&mut line);
        Ok(())
    }

    fn is_standard_unit(&mut self, unit: &syntax::Argument) -> bool {
        unit.as_expr().is_none_or(|number| matches!(self.probe(|body| body.constant_integer(number)), Ok(0 | 6)))
    }

    fn flush(&mut self, line: &mut Line) {
        if !line.format.is_empty() {
            self.emit(StmtKind::Print {
                format: std::mem::take(&mut line.format),
                arguments: std::mem::take(&mut line.arguments),
            });
        }
    }

    fn output_items(&mut self, items: &[syntax::Expr], line: &mut Line) -> Result<()> {
        for item in items {
            if let ExprKind::ImpliedDo(implied) = &item.kind {
                let counting = self.counting(&implied.counter)?;
                self.output_each(std::slice::from_ref(&counting.count), line, item.span, |body, at, line| {
                    body.counted(&counting, at[0].clone(), |body| body.output_items(&implied.values, line))
                })?;
            } else {
                let value = self.value(item)?;
                self.output_each(&value.extents(item.span)?, line, item.span, |body, at, line| {
                    let element = value.nth(body, at)?;
                    body.output_scalar(element, line)
                })?;
            }
        }
        Ok(())
    }

    fn output_each(
        &mut self,
        extents: &[Expr],
        line: &mut Line,
        span: Span,
        each: impl Fn(&mut Self, &[Expr], &mut Line) -> Result<()>,
    ) -> Result<()> {
        if let Some(count) = product(extents.to_vec()).as_int().filter(|count| *count <= LONGEST_UNROLLED) {
            return (0..count).try_for_each(|place| each(self, &positions_of(Expr::i64(place), extents), line));
        }
        if line.edits.is_some() {
            return Err(unsupported("formatted output of a long array, or of one whose size is not a constant,", span));
        }
        self.flush(line);
        self.loop_over(extents, self.implied(LoopOrder::Seq), |body, at| {
            each(body, at, line)?;
            body.flush(line);
            Ok(())
        })
    }

    fn output_scalar(&mut self, value: Value, line: &mut Line) -> Result<()> {
        if line.arguments.len() + 2 > MOST_ARGUMENTS {
            self.flush(line);
        }
        if let Value::Scalar(Scalar { ty: Type::Complex(kind), expr }) = &value {
            let ty = self.value_type(&Type::Real(*kind))?;
            let part = |part| Value::of(Type::Real(*kind), Expr::math(part, vec![expr.clone()], ty.clone()));
            return [MathFn::Real, MathFn::Imag].into_iter().try_for_each(|it| self.output_scalar(part(it), line));
        }
        let (letters, size) = line.next_edit().unwrap_or_else(|| {
            line.text(b" ");
            Default::default()
        });
        let Value::Scalar(scalar) = value else { return self.output_text(value, line) };
        match (&scalar.ty, letters.as_str()) {
            (Type::Integer(_), "" | "i" | "g") => line.field(&format!("%{size}lld"), scalar.index()),
            (Type::Logical(_), "" | "l" | "g") => {
                let [yes, no] = [b'T', b'F'].map(|letter| Expr::int(letter.into(), ir::Type::I32));
                line.field(&format!("%{size}c"), Expr::select(scalar.truth(), yes, no));
            }
            (Type::Real(kind), "" | "f" | "e" | "es" | "en" | "d" | "g") => {
                let conversion = match letters.as_str() {
                    "" | "g" if size.is_empty() => format!("%.{}G", if *kind == 4 { 9 } else { 17 }),
                    "f" => format!("%{size}f"),
                    "g" => format!("%{size}G"),
                    _ => format!("%{size}E"),
                };
                line.field(&conversion, scalar.expr.cast(ir::Type::F64));
            }
            (ty, _) => {
                return Err(invalid(
                    format!("{} cannot be printed in this way", self.program.describe_type(ty)),
                    self.span,
                ));
            }
        }
        Ok(())
    }

    fn output_text(&mut self, value: Value, line: &mut Line) -> Result<()> {
        let text = value.text(self.span)?;
        if let Some(bytes) = self.known_bytes(&text) {
            line.text(&bytes);
            return Ok(());
        }
        self.flush(line);
        let mut bytes = Line::default();
        self.output_each(&[text.length()], &mut bytes, self.span, |body, at, bytes| {
            bytes.field("%c", text.nth(body, at)?.scalar(body.span)?.expr.cast(ir::Type::I32));
            Ok(())
        })?;
        self.flush(&mut bytes);
        Ok(())
    }
}

/// Reads edit descriptors, up to and with the `)` that closes their list. `None` for one that is not understood.
fn edits(rest: &mut &[u8]) -> Option<Vec<Edit>> {
    let mut all = Vec::new();
    loop {
        *rest = rest.trim_ascii_start();
        let repeat = number(rest).unwrap_or(1).min(MOST_ARGUMENTS as u32 * 8) as usize;
        let group = match *rest.split_off_first()? {
            b')' => return Some(all),
            b',' => Vec::new(),
            b'(' => edits(rest)?,
            b'/' => vec![Edit::Text(b"\n".into())],
            b'x' | b'X' => vec![Edit::Text(b" ".into())],
            quote @ (b'\'' | b'"') => {
                let mut text = rest.split_off(..rest.iter().position(|byte| *byte == quote)?)?.to_vec();
                rest.split_off_first();
                text.extend(rest.first().filter(|next| **next == quote));
                vec![Edit::Text(text)]
            }
            letter if b"aidefgl".contains(&letter.to_ascii_lowercase()) => {
                let second = rest.split_off(..usize::from(matches!(rest.first(), Some(b's' | b'S' | b'n' | b'N'))))?;
                let letters = String::from_utf8_lossy(&[&[letter], second].concat()).to_ascii_lowercase();
                let width = number(rest);
                let digits =
                    if rest.starts_with(b".") { rest.split_off_first().and_then(|_| number(rest)) } else { None };
                vec![Edit::Data(letters, width, digits)]
            }
            _ => return None,
        };
        all.extend(std::iter::repeat_n(group, repeat).flatten());
    }
}

fn number(rest: &mut &[u8]) -> Option<u32> {
    let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    std::str::from_utf8(digits).ok()?.parse().ok()
}
