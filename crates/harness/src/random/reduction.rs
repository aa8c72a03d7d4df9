use super::kernel::{Generator, Scope};
use super::syntax::{Lines, Type};

/// An operator as the clause spells it, the types that it takes, and statements that update the variable `@`.
/// `#` is an integer converted to the variable's type.
type Operator = (&'static str, &'static [Type], &'static [&'static str]);

const NUMBERS: &[Type] = &[Type::Integer(4), Type::Integer(8), Type::Real(4), Type::Real(8)];
const INTEGER: &[Type] = &[Type::Integer(4)];
const LOGICAL: &[Type] = &[Type::Logical];

// Operators that saturate seldom get a value that changes the result, so that a lost update shows.
const C_OPERATORS: &[Operator] = &[
    ("+", NUMBERS, &["@ += $I % 11", "@ = @ + $I % 11", "@ = $I % 11 + @", "@ -= $I % 11", "if ($B) @++"]),
    ("*", NUMBERS, &["@ *= $B ? 1 : -1", "if ($B) @ = @ * -1"]),
    ("max", NUMBERS, &["@ = fmax(@, #)", "if (# > @) @ = #"]),
    ("min", NUMBERS, &["@ = fmin(#, @)", "@ = @ < # ? @ : #"]),
    ("&", INTEGER, &["@ &= ~(($I == 7) << abs($I) % 7)"]),
    ("|", INTEGER, &["@ = @ | ($I == 7) << abs($I) % 7"]),
    ("^", INTEGER, &["@ ^= $I"]),
    ("&&", LOGICAL, &["@ = @ && $I != 77"]),
    ("||", LOGICAL, &["@ = @ || $I == 77"]),
];

const FORTRAN_OPERATORS: &[Operator] = &[
    ("+", NUMBERS, &["@ = @ + mod($I, 11)", "@ = mod($I, 11) + @", "@ = @ - mod($I, 11) + 1", "if ($B) @ = @ + 1"]),
    ("*", NUMBERS, &["@ = @ * merge(1, -1, $B)"]),
    ("max", NUMBERS, &["@ = max(@, #)", "if (# > @) @ = #"]),
    ("min", NUMBERS, &["@ = min(#, @)"]),
    ("iand", INTEGER, &["@ = iand(@, not(merge(ishft(1, mod(abs($I), 7)), 0, $I == 7)))"]),
    ("ior", INTEGER, &["if ($I == 7) @ = ior(ishft(1, mod(abs($I), 7)), @)"]),
    ("ieor", INTEGER, &["@ = ieor(@, $I)"]),
    (".and.", LOGICAL, &["@ = @ .and. $I /= 77"]),
    (".or.", LOGICAL, &["@ = @ .or. $I == 77"]),
    (".eqv.", LOGICAL, &["@ = @ .eqv. $B"]),
    (".neqv.", LOGICAL, &["@ = $B .neqv. @"]),
];

/// Which of the directives around its updates name a reduction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clauses {
    All,
    Outermost,
    None,
}

#[derive(Clone)]
pub struct Reduction {
    pub name: String,
    pub ty: Type,
    pub clauses: Clauses,
    operator: &'static str,
    updates: &'static [&'static str],
}

impl Reduction {
    /// For the next directive inwards.
    pub fn take_clause(&mut self) -> Option<String> {
        let clause = (self.clauses != Clauses::None).then(|| format!("reduction({}:{})", self.operator, self.name));
        if self.clauses == Clauses::Outermost {
            self.clauses = Clauses::None;
        }
        clause
    }
}

impl Generator {
    pub(super) fn reduction(&mut self, clauses: &[Clauses]) -> Reduction {
        let operators = self.syntax.either(C_OPERATORS, FORTRAN_OPERATORS);
        let (operator, types, updates) = if self.chance(40) { operators[0] } else { self.pick(operators) };
        Reduction { name: self.name("r"), ty: self.pick(types), clauses: self.pick(clauses), operator, updates }
    }

    /// Mostly not the operator's identity, since the starting value must count exactly once.
    pub(super) fn start(&mut self, reduction: &Reduction, scope: &Scope) -> String {
        let value = self.fill(if reduction.ty == Type::Logical { "$B" } else { "$I" }, scope, 0);
        self.syntax.assign(&reduction.name, &value)
    }

    pub(super) fn update(&mut self, reduction: &Reduction, scope: &Scope) -> Lines {
        let (template, value) = (self.pick(reduction.updates), self.fill("$I * 100 + $I", scope, 1));
        let text = self.fill(template, scope, 1).replace('#', &self.syntax.convert(&value, reduction.ty));
        vec![self.syntax.statement(text.replace('@', &reduction.name))]
    }

    /// As a default integer.
    pub(super) fn result(&self, Reduction { name, ty, .. }: &Reduction) -> String {
        if *ty == Type::Logical && !self.syntax.is_c() {
            format!("merge(1, 0, {name})")
        } else {
            self.syntax.integer(name)
        }
    }
}
