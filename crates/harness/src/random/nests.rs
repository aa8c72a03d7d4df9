//! Loop nests in `kernels` constructs, with any dependences at all. Whatever Gangway finds parallel in them, the
//! result must be the serial one. The arithmetic is unsigned, so no order of a sum changes it.

use std::fmt::Write;

use fastrand::Rng;

const INDICES: [&str; 3] = ["i", "j", "k"];
const SCALARS: [&str; 3] = ["x", "y", "z"];

pub fn program(nests: &[(usize, String)]) -> String {
    let functions: String = nests.iter().map(|(_, text)| text.as_str()).collect();
    let calls: String = nests.iter().map(|(index, _)| format!("  try({index}, nest{index});\n")).collect();
    include_str!("nests.c").replace("/* nests */\n", &functions).replace("  /* calls */\n", &calls)
}

pub fn nest(rng: Rng, index: usize) -> String {
    let mut generator = Generator { rng, depth: 0, uses_tables: index % 4 == 3, text: String::new() };
    let clause = generator.pick(&["", "", " copy(x)", " copy(y, z)", " async(1)"]);
    generator.line("#pragma acc data copy(a, b, pool)");
    generator.line("{");
    generator.line(format!("#pragma acc kernels{clause}"));
    generator.line("{");
    if index % 3 == 2 {
        generator.rounds();
    } else {
        generator.outer_loops();
    }
    generator.line("}\n#pragma acc wait\n}");
    // What is not read afterwards leaves the compiler more freedom.
    for result in ["x", "y", "z", "round", "hash(t, 16)", "hash(h, 8)"] {
        if generator.rng.u8(..3) > 0 {
            generator.line(format!("seen = 31 * seen + {result};"));
        }
    }
    let locals = "unsigned x = 3, y = 5, z = 7, round = 0, t[16] = {1, 2, 3}, h[8] = {4, 5}, seen = 0;";
    let head = format!(
        "static unsigned nest{index}(int n, int m, int d, unsigned *p, unsigned *q, unsigned **r, unsigned **s)"
    );
    format!("{head} {{\n{locals}\n{}return seen;\n}}\n\n", generator.text)
}

struct Generator {
    rng: Rng,
    /// How many loops are open. Their variables lie between 0 and 12.
    depth: usize,
    uses_tables: bool,
    text: String,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn line(&mut self, text: impl AsRef<str>) {
        _ = writeln!(self.text, "{:width$}{}", "", text.as_ref(), width = 2 * self.depth);
    }

    fn index(&mut self) -> &'static str {
        if self.depth == 0 { "d" } else { self.pick(&INDICES[..self.depth]) }
    }

    fn outer_loops(&mut self) {
        for _ in 0..self.rng.usize(1..=2) {
            if self.rng.u8(..4) == 0 {
                self.statement();
            }
            self.counted_loop();
        }
    }

    /// A loop around the nests, which their results may end or cut short.
    fn rounds(&mut self) {
        let value = self.value();
        let heads =
            ["for (round = 0; round < 3; round++) {".to_owned(), format!("while (++round < 4 && {value} % 5 != 0) {{")];
        let head = self.rng.usize(..heads.len());
        self.line(&heads[head]);
        self.outer_loops();
        for _ in 0..self.rng.usize(..=2) {
            let value = self.value();
            self.line(format!("if ({value} % 3 == 0) {{"));
            match self.rng.u8(..3) {
                0 => self.statement(),
                1 => self.counted_loop(),
                _ => {}
            }
            let jump = self.pick(&["break; }", "continue; }"]);
            self.line(jump);
            self.statement();
        }
        self.line("}");
    }

    fn counted_loop(&mut self) {
        let (own, outer) = (INDICES[self.depth], self.index());
        let start = self.pick(&["0", "0", "0", "1", "d", outer]);
        let end = self.pick(&["n", "n", "m", "m", "12", "3", outer]);
        let levels = [["gang", "gang vector"], ["worker", "vector"], ["vector", "vector"]][self.depth];
        let level = self.pick(&levels);
        match self.rng.u8(..12) {
            0 => self.line("#pragma acc loop seq"),
            1..=3 => self.line(format!("#pragma acc loop auto {level}")),
            _ => {}
        }
        let form = self.rng.u8(..8);
        self.line(match form {
            0 => format!("for (int {own} = {end}; {own} >= {start}; {own}--) {{"),
            1 => format!("for (int {own} = {start}; {own} <= {end}; {own} += 2) {{"),
            _ => format!("for (int {own} = {start}; {own} < {end}; {own}++) {{"),
        });
        self.depth += 1;
        for _ in 0..[1, 1, 1, 2, 2, 3][self.rng.usize(..6)] {
            if self.depth < INDICES.len() && self.rng.usize(..self.depth + 1) == 0 {
                self.counted_loop();
            } else {
                self.statement();
            }
        }
        self.depth -= 1;
        self.line("}");
    }

    fn statement(&mut self) {
        let (scalar, value, element, index) = (self.pick(&SCALARS), self.value(), self.element(), self.index());
        let guard = match self.rng.u8(..8) {
            0 => format!("if ({} % 3 == 0) ", self.value()),
            1 => format!("if ({index} {} d) ", self.pick(&["<", ">", "==", "!="])),
            _ => String::new(),
        };
        let action = match self.rng.u8(..16) {
            0 => format!("{scalar} = {value};"),
            1 => format!("{{ {scalar} = {value}; {element} = {scalar} * {scalar}; }}"),
            2 | 3 => format!("{scalar} {}= {value};", self.pick(&["+", "-", "^", "|", "*"])),
            4 => format!("if ({element} > {scalar}) {scalar} = {element};"),
            5 => {
                format!("h[{}] += {value};", self.pick(&["2", "d", &format!("{index} & 7"), &format!("{element} % 8")]))
            }
            6 | 7 => {
                let (written, read) = (self.pick(&["n", "12", "m"]), self.pick(&["n", "n", "12"]));
                let fill = format!("for (int l = 0; l < {written}; l++) t[l] = l * {value};");
                format!("{{ {fill} for (int l = 0; l < {read}; l++) {element} += t[{read} - 1 - l] * l; }}")
            }
            8 if self.depth > 0 && !guard.is_empty() => self.pick(&["continue;", "continue;", "break;"]).into(),
            9 => format!("{{ {scalar} += {}; {element} = {scalar}; }}", self.pick(&["1", "2", "d"])),
            _ => format!("{element} {}= {value};", self.pick(&["", "", "+"])),
        };
        self.line(format!("{guard}{{ {action} }}"));
    }

    fn value(&mut self) -> String {
        let terms = (0..self.rng.usize(1..=2)).map(|_| match self.rng.u8(..10) {
            0 => self.pick(&SCALARS).into(),
            1..=3 => format!("7u * {}", self.index()),
            4..=6 => format!("input[{}]", self.subscript(None)),
            _ => self.element(),
        });
        format!("({})", terms.collect::<Vec<_>>().join(" + "))
    }

    /// Between 0 and 63.
    fn subscript(&mut self, usual: Option<&str>) -> String {
        let (index, other) = (self.index(), self.index());
        let index = usual.filter(|_| self.rng.u8(..5) > 0).unwrap_or(index);
        match self.rng.u8(..20) {
            0 => format!("{index} + 15"),
            1 => format!("{index} + 17"),
            2 => format!("{index} + d + 16"),
            3 => format!("2 * {index} + {}", self.rng.u8(16..18)),
            4 => format!("{index} + {other} + 16"),
            5 => format!("n - {index} + 16"),
            6 => "d + 16".into(),
            _ => format!("{index} + 16"),
        }
    }

    fn element(&mut self) -> String {
        let [outer, inner] =
            [1, self.depth].map(|depth| INDICES[depth.max(1) - 1]).map(|it| Some(it).filter(|_| self.depth > 0));
        let (row, column) = (self.subscript(outer), self.subscript(inner));
        match self.rng.u8(..6) {
            0 => format!("{}[{row}]", self.pick(&["p", "q"])),
            1 => format!("{}[({row}) * {} + {column}]", self.pick(&["p", "q"]), self.pick(&["n", "m", "13"])),
            2 => format!("{}[{column}][{row}]", self.pick(&["a", "b"])),
            3..=5 if self.uses_tables => format!("{}[{row}][{column}]", self.pick(&["r", "s"])),
            _ => format!("{}[{row}][{column}]", self.pick(&["a", "b"])),
        }
    }
}
