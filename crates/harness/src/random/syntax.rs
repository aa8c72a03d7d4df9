//! What C and Fortran write differently, and the program around the kernels.

use crate::Language;

pub type Lines = Vec<String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Logical,
}

/// A variable, or an array with these extents, fastest first.
pub struct Declaration<'a> {
    pub name: &'a str,
    pub ty: Type,
    pub extents: &'a [usize],
}

/// Of Fortran's arrays: not the default, so that a forgotten one shows.
const LOWER_BOUND: i64 = -2;

#[derive(Clone, Copy)]
pub struct Syntax(pub Language);

impl Syntax {
    pub fn either<T>(self, c: T, fortran: T) -> T {
        if self.is_c() { c } else { fortran }
    }

    pub fn is_c(self) -> bool {
        self.0 != Language::Fortran
    }

    pub fn statement(self, text: impl Into<String>) -> String {
        text.into() + self.either(";", "")
    }

    pub fn assign(self, place: &str, value: &str) -> String {
        self.statement(format!("{place} = {value}"))
    }

    pub fn directive(self, text: &str) -> String {
        format!("{} {text}", self.either("#pragma acc", "!$acc"))
    }

    pub fn declare(self, Declaration { name, ty, extents }: Declaration) -> String {
        if self.is_c() {
            let ty = match ty {
                Type::Integer(1) => "signed char",
                Type::Integer(2) => "short",
                Type::Integer(4) | Type::Logical => "int",
                Type::Integer(_) => "long",
                Type::Real(4) => "float",
                Type::Real(_) => "double",
            };
            return format!(
                "{ty} {name}{};",
                extents.iter().rev().map(|extent| format!("[{extent}]")).collect::<String>()
            );
        }
        let ty = match ty {
            Type::Integer(kind) => format!("integer({kind})"),
            Type::Real(kind) => format!("real({kind})"),
            Type::Logical => "logical".into(),
        };
        let bounds: Lines = extents.iter().map(|extent| self.range(0, *extent)).collect();
        if bounds.is_empty() { format!("{ty} :: {name}") } else { format!("{ty} :: {name}({})", bounds.join(", ")) }
    }

    fn range(self, first: usize, count: usize) -> String {
        let lower = LOWER_BOUND + first as i64;
        self.either(format!("{first}:{count}"), format!("{lower}:{}", lower + count as i64 - 1))
    }

    /// Of an array of two dimensions, all but its first and last rows.
    pub fn inner_rows(self, name: &str, [columns, rows]: [usize; 2]) -> String {
        let (columns, rows) = (self.range(0, columns), self.range(1, rows - 2));
        self.either(format!("{name}[{rows}][{columns}]"), format!("{name}({columns}, {rows})"))
    }

    /// The subscripts count from 0, and go fastest first.
    pub fn element(self, name: &str, subscripts: &[&str]) -> String {
        if self.is_c() {
            return subscripts.iter().rev().fold(name.into(), |text, subscript| format!("{text}[{subscript}]"));
        }
        let subscripts: Lines = subscripts.iter().map(|subscript| format!("{subscript} - {}", -LOWER_BOUND)).collect();
        format!("{name}({})", subscripts.join(", "))
    }

    pub fn remainder(self, dividend: &str, divisor: usize) -> String {
        self.either(format!("({dividend}) % {divisor}"), format!("mod({dividend}, {divisor})"))
    }

    /// From any type of number.
    pub fn integer(self, number: &str) -> String {
        self.either(format!("(int)({number})"), format!("int({number})"))
    }

    /// Fortran's intrinsics want arguments of one kind.
    pub fn convert(self, number: &str, ty: Type) -> String {
        match ty {
            Type::Integer(kind) if !self.is_c() => format!("int({number}, {kind})"),
            Type::Real(kind) if !self.is_c() => format!("real({number}, {kind})"),
            _ => format!("({number})"),
        }
    }

    pub fn when(self, condition: &str, then: Lines, otherwise: Lines) -> Lines {
        let mut lines = vec![format!("if ({condition}) {}", self.either("{", "then"))];
        lines.extend(indented(then));
        if !otherwise.is_empty() {
            lines.push(self.either("} else {", "else").into());
            lines.extend(indented(otherwise));
        }
        lines.push(self.either("}", "end if").into());
        lines
    }

    /// Sets every element of an array of two dimensions to 7.
    pub fn fill(self, name: &str) -> String {
        self.either(format!("FILL({name});"), format!("{name} = 7"))
    }

    pub fn show_array(self, name: &str) -> String {
        self.either(format!("SHOW({name});"), format!("call show('{name}', int({name}))"))
    }

    pub fn show_integer(self, name: &str, value: &str) -> String {
        self.either(format!("printf(\"{name} %d\\n\", {value});"), format!("print *, '{name}', {value}"))
    }

    /// Its arguments are the inputs that [`super::expr`] reads: `a` to `d` have 101 elements, and `z` is zero.
    pub fn procedure(self, index: usize, body: Lines) -> String {
        let body = indented(body).collect::<Lines>().join("\n");
        let arguments = "const signed char *a, const int *b, const float *c, const double *d, int z, double x";
        self.either(
            format!("static void k{index}({arguments}) {{\n{body}\n}}\n"),
            format!(
                "subroutine k{index}(a, b, c, d, z, x)
  integer(1), intent(in) :: a(-50:50)
  integer, intent(in) :: z, b(-50:z+50)
  real, intent(in) :: c(-50:)
  real(8), intent(in) :: d(101), x
{body}
end subroutine\n"
            ),
        )
    }

    pub fn program(self, kernels: &[(usize, String)]) -> String {
        let procedures: String = kernels.iter().map(|(_, text)| format!("{text}\n")).collect();
        let call = |(index, _): &(usize, String)| {
            format!("  {}\n", self.statement(format!("{}k{index}(a, b, c, d, z, x)", self.either("", "call "))))
        };
        let frame = self.either(include_str!("frame.c"), include_str!("frame.f90"));
        frame.replace("PROCEDURES\n", &procedures).replace("CALLS\n", &kernels.iter().map(call).collect::<String>())
    }
}

pub fn indented(lines: Lines) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}
