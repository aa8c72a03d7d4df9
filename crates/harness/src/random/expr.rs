//! Expressions, made by filling the holes of templates.
//!
//! `$I` is a default integer and `$N` a number of any type, both at most 100 in size. `$B` is a condition.

use super::kernel::{Generator, Scope};

const C_INTEGERS: &[&str] = &[
    "$I + $I",
    "$I - $I * $I",
    "-$I / 3",
    "$I / (abs($I) + 1)",
    "$B ? $I : $I",
    "$B + !$I",
    "$I & $I ^ ~$I | 2",
    "$I >> 2",
    "abs($I) << ($I & 7)",
    "(int)((unsigned)$I / 7u % 1009)",
    "(int)((unsigned long)$I >> 57)",
    "(signed char)($I * $I)",
    "(unsigned char)$I + (unsigned short)$I",
    "(_Bool)$N",
    "(int)($I * 3000000000L / 70000000)",
    "(int)($N * $N + $N)",
    "(int)($N - 0.5f * $N)",
    "(int)($N / 3.0)",
    "(int)($B ? $N : $N)",
    "(int)floor($N / 4.0) + (int)ceilf($N * 0.25f)",
    "(int)round($N / 2.0)",
    "(int)sqrt(fabs($N * 30.0))",
    "(int)fmax($N, $N) - (int)fminf($N, $N)",
    "(int)fmod($N, 7.0)",
    "(int)copysign($N, $I + 0.5)",
];

const FORTRAN_INTEGERS: &[&str] = &[
    "$I + $I",
    "$I - $I * $I",
    "-$I / 3",
    "$I / (abs($I) + 1)",
    "merge($I, $I, $B)",
    "modulo($I, 7) + modulo($I, -5)",
    "ior(ieor(iand($I, $I), not($I)), 2)",
    "ishft($I, -27) + ishft(abs($I), 3)",
    "-$I**2 + (-2)**modulo($I, 5)",
    "sign($I, $I) + dim($I, $I)",
    "max($I, $I, -3) - min($I, $I)",
    "int($I * 3000000000_8 / 70000000)",
    "int(2 * $N * $N + $N)",
    "int($N - 0.5 * $N)",
    "int($N / 3d0)",
    "int($N / 4)",
    "floor($N / 4d0) + ceiling($N * 0.25)",
    "nint($N / 2.0)",
    "int(sqrt(abs($N * 30d0)))",
    "int(real($N, 8)**3 / 128)",
    "int(mod(real($N), 7.0)) + int(modulo(dble($N), 5d0))",
    "int(sign(real($N), $I + 0.5))",
    "int(max(dble($N), dble($N)))",
];

const C_CONDITIONS: &[&str] =
    &["$N < $N", "$N >= $I", "$I % 3 != 0", "$B && $B", "$B || !$B", "(unsigned)$I < $I", "$I % 2 == 0"];

const FORTRAN_CONDITIONS: &[&str] =
    &["$N < $N", "$N .ge. $I", "mod($I, 3) /= 0", "$B .and. $B", "$B .or. .not. $B", "$B .neqv. $B", "btest($I, 0)"];

const C_INPUTS: &[&str] = &["a[50 + $I % 51]", "b[abs($I)]", "*(c + abs($I))", "(d + 50)[$I / 2]", "x"];
const FORTRAN_INPUTS: &[&str] = &["a(mod($I, 51))", "b(abs($I) - 50)", "c($I / 2)", "d(abs($I) + 1)", "x"];

impl Generator {
    /// Fills the holes with expressions that nest at most `depth` further templates.
    pub(super) fn fill(&mut self, template: &str, scope: &Scope, depth: u32) -> String {
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (hole, rest) = part.split_at(1);
            text += &match hole {
                "I" => self.integer(scope, depth),
                "N" => self.number(scope, depth),
                _ => format!("({})", self.condition(scope, depth)),
            };
            text += rest;
        }
        text
    }

    pub(super) fn integer(&mut self, scope: &Scope, depth: u32) -> String {
        if depth == 0 || self.chance(40) {
            let number = self.number(scope, depth);
            return self.syntax.integer(&number);
        }
        let template = self.pick(self.syntax.either(C_INTEGERS, FORTRAN_INTEGERS));
        let value = self.fill(template, scope, depth - 1);
        format!("({})", self.syntax.remainder(&value, 101))
    }

    pub(super) fn condition(&mut self, scope: &Scope, depth: u32) -> String {
        let templates = self.syntax.either(C_CONDITIONS, FORTRAN_CONDITIONS);
        let template = self.pick(if depth == 0 { &templates[..3] } else { templates });
        self.fill(template, scope, depth.saturating_sub(1))
    }

    fn number(&mut self, scope: &Scope, depth: u32) -> String {
        if depth > 0 && !scope.tables.is_empty() && self.chance(50) {
            let table = self.pick(&scope.tables);
            return self.any_element(&table, scope, depth - 1);
        }
        if depth > 0 && self.chance(40) {
            let template = self.pick(self.syntax.either(C_INPUTS, FORTRAN_INPUTS));
            return self.fill(template, scope, depth - 1);
        }
        if scope.readable.is_empty() || self.chance(10) {
            return format!("({})", self.rng.i32(-9..=9));
        }
        // The later of two, since what was defined last varies most.
        let [first, second] = [(); 2].map(|()| self.rng.usize(..scope.readable.len()));
        scope.readable[first.max(second)].clone()
    }
}
