//! Functions, and the records, globals and routines that they use.

use std::collections::BTreeSet;

use gangway_ir::*;

use crate::checks::Checks;
use crate::names::{identifier, quoted};
use crate::printer::{Place, Printer};

pub fn field_name(field: &Field, index: usize) -> String {
    format!("{}_{index}", identifier(&field.name))
}

/// The values of `acc_device_t` that the prelude tests.
pub fn device_types() -> String {
    use device_type::*;
    [("HOST", HOST), ("NOT_HOST", NOT_HOST), ("NVIDIA", NVIDIA), ("MULTICORE", MULTICORE), ("EMU", EMU)]
        .map(|(name, value)| format!("#define GW_DEVICE_{name} {value}\n"))
        .concat()
}

impl<'a> Printer<'a> {
    /// The struct in which a kernel takes its parameters. The launcher and the kernel print it alike.
    pub fn argument_struct(&mut self, id: FunctionId, kernel: &Kernel) {
        self.enter(&self.module.functions[id]);
        self.line(format!("struct {}_arguments {{", self.function_name(id)));
        for &param in &kernel.params {
            let member = self.declaration(param);
            self.line(member + ";");
        }
        if kernel.params.is_empty() {
            self.line("char none;");
        }
        self.line("};");
    }

    /// Follows [`Self::argument_struct`]. The head's parameters are named `arguments` and `mark`.
    pub fn gpu_kernel(&mut self, head: &str, kernel: &Kernel) {
        self.line(format!("{head} {{"));
        self.line("gw_leave_mark(mark);");
        for &param in &kernel.params {
            let line = format!("{} = arguments.{};", self.parameter(param, kernel), self.var(param));
            self.line(line);
        }
        self.block(&self.current().body);
        self.line("}");
    }

    /// Follows [`Self::argument_struct`]. The body is a function of its own, as GCC heeds `restrict` only on parameters.
    pub fn cpu_kernel(&mut self, name: &str, kernel: &Kernel) {
        let params: String = kernel.params.iter().map(|&param| self.parameter(param, kernel) + ", ").collect();
        let members: String = kernel.params.iter().map(|&param| format!("arguments->{}, ", self.var(param))).collect();
        self.braced(&format!("GW_INLINE void {name}_body({params}long gang, long gangs)"), &self.current().body);
        self.line(format!("GW_INLINE void {name}(const struct {name}_arguments *arguments, long gang, long gangs) {{"));
        self.line(format!("{name}_body({members}gang, gangs);"));
        self.line("}");
    }

    fn parameter(&mut self, param: VarId, kernel: &Kernel) -> String {
        let qualifier = if kernel.unaliased.contains(&param) { "__restrict__ " } else { "" };
        let declarator = format!("{qualifier}{}", self.var(param));
        self.typed(&self.current().vars[param].ty, &declarator)
    }

    /// Takes the text printed so far, and puts before it the prelude's portable part and all that it uses.
    pub fn finish(&mut self, routine_place: Place) -> String {
        let functions = self.take_text();
        self.place = routine_place;
        let routines = self.used_routines();
        let globals = self.used_globals();
        let records = self.used_records();
        let complex = if self.uses_complex { include_str!("../prelude/complex.h") } else { "" };
        let checks = if self.checks == Checks::None { "" } else { include_str!("../prelude/checks.h") };
        [include_str!("../prelude/common.h"), checks, complex, &records, &globals, &routines, &functions].join("\n")
    }

    /// Only recursive routines are left by the inliner, so all are declared first.
    fn used_routines(&mut self) -> String {
        let mut prototypes = String::new();
        let mut printed = BTreeSet::new();
        while let Some(&id) = self.routines.difference(&printed).next() {
            printed.insert(id);
            let function = &self.module.functions[id];
            let FunctionKind::Routine(routine) = &function.kind else { unreachable!("calls go to routines") };
            self.enter(function);
            let params: Vec<String> = routine.params.iter().map(|param| self.declaration(*param)).collect();
            let result = routine.result.as_ref().map_or("void".into(), |ty| self.ty(ty));
            let qualifier = if self.place == Place::Gpu { "static __device__" } else { "static" };
            let head = format!("{qualifier} {result} {}({})", self.function_name(id), params.join(", "));
            prototypes += &format!("{head};\n");
            self.braced(&head, &function.body);
        }
        prototypes + &self.take_text()
    }

    fn used_globals(&mut self) -> String {
        for id in self.globals.clone() {
            let global = &self.module.globals[id];
            let bounds = global.count.map_or_else(String::new, |count| format!("[{}]", count.max(1)));
            let name = self.global_name(id) + &bounds;
            let declaration = self.typed(&global.ty, &name);
            let line = match &global.storage {
                GlobalStorage::Symbol(symbol) => format!("extern {declaration} __asm__({});", quoted(symbol)),
                GlobalStorage::Constant(values) => {
                    let values: Vec<String> = values.iter().map(|value| self.initializer(value)).collect();
                    let values =
                        if global.count.is_some() { format!("{{{}}}", values.join(", ")) } else { values.concat() };
                    let qualifier = if self.place == Place::Gpu { "static __device__" } else { "static" };
                    format!("{qualifier} const {declaration} = {values};")
                }
            };
            self.line(line);
        }
        self.take_text()
    }

    fn initializer(&mut self, value: &Expr) -> String {
        match &value.kind {
            ExprKind::Math(MathFn::Complex, parts) => format!("{{{}}}", self.list(parts)),
            _ => self.expr(value),
        }
    }

    fn used_records(&mut self) -> String {
        let mut printed = BTreeSet::new();
        while let Some(&id) = self.records.difference(&printed).next() {
            self.record(id, &mut printed);
        }
        let names: Vec<String> = printed.iter().map(|id| self.ty(&Type::Record(*id)) + ";\n").collect();
        names.concat() + &self.take_text()
    }

    /// Gaps are spelled out, so that the layout is the front end's whatever the compiler.
    fn record(&mut self, id: RecordId, printed: &mut BTreeSet<RecordId>) {
        if !printed.insert(id) {
            return;
        }
        let record = &self.module.records[id];
        for field in &record.fields {
            if let Type::Record(inner) = field.ty {
                self.record(inner, printed);
            }
        }
        let name = self.ty(&Type::Record(id));
        self.line(format!(
            "{} {{",
            name.replacen("struct ", &format!("struct __attribute__((aligned({}))) ", record.alignment), 1)
        ));
        let mut end = 0;
        for (index, field) in record.fields.iter().enumerate() {
            self.gap(end, field.offset);
            let bounds = field.count.map_or_else(String::new, |count| format!("[{count}]"));
            let member = self.typed(&field.ty, &(field_name(field, index) + &bounds));
            self.line(member + ";");
            end = field.offset + field.ty.bytes(&self.module.records) * field.count.unwrap_or(1);
        }
        self.gap(end, record.bytes);
        self.line("};");
    }

    fn gap(&mut self, from: u64, to: u64) {
        if from < to {
            self.line(format!("char gap{from}[{}];", to - from));
        }
    }
}
