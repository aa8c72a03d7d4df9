//! The statements that call the runtime.

use gangway_abi::{DataOperation, Element};
use gangway_ir::*;

use crate::host::kernels;
use crate::names::quoted;
use crate::printer::Printer;

fn element(item: &DataItem) -> Element {
    let mut sections = std::iter::successors(Some(&item.section), |section| section.rows.as_deref());
    match sections.try_fold(&item.base.ty, |ty, _| ty.pointee()) {
        Some(&Type::F32 | Type::Complex { part_bytes: 4 }) => Element::Float,
        Some(Type::Float { .. } | Type::Complex { .. }) => Element::Double,
        Some(Type::Bool | Type::Int { .. }) => Element::Integer,
        _ => Element::Mixed,
    }
}

impl Printer<'_> {
    /// One site for each span, since the runtime pairs the ends of a data region by its address.
    pub fn site(&mut self, span: Span) -> String {
        let index = self.sites.iter().position(|known| *known == span).unwrap_or_else(|| {
            self.sites.push(span);
            self.sites.len() - 1
        });
        format!("&sites[{index}]")
    }

    pub fn data(&mut self, data: &DataDirective, span: Span) {
        let (site, operation, queue) = (self.site(span), data.operation.c_name(), self.expr(&data.queue));
        if data.items.is_empty() || data.operation == DataOperation::End {
            return self.line(format!("gw_data({site}, {operation}, 0, 0, {queue});"));
        }
        self.line("{");
        self.items(&data.items);
        self.line(format!("gw_data({site}, {operation}, items, {}, {queue});", data.items.len()));
        self.take_device_bases(&data.items);
        self.line("}");
    }

    pub fn wait(&mut self, wait: &WaitDirective, span: Span) -> String {
        let device = wait.device.as_ref().map_or("-1".into(), |device| self.expr(device));
        let queues =
            if wait.queues.is_empty() { "0".into() } else { format!("(long[]){{{}}}", self.list(&wait.queues)) };
        format!("gw_wait({}, {device}, {queues}, {}, {})", self.site(span), wait.queues.len(), self.expr(&wait.queue))
    }

    pub fn control(&mut self, control: &ControlDirective, span: Span) -> String {
        let number = control.number.as_ref().map_or("0, 0".into(), |number| format!("1, {}", self.expr(number)));
        format!("gw_control({}, {}, {}, {number})", self.site(span), control.control.c_name(), control.device_type)
    }

    pub fn region(&mut self, region: &Region, span: Span) {
        let (site, offload, queue) = (self.site(span), self.expr(&region.offload), self.expr(&region.queue));
        self.line("{");
        self.line("struct gw_region region;");
        self.line(format!("gw_region_begin(&region, {site}, &module, {offload}, {queue});"));
        let count = region.items.len();
        if count > 0 {
            self.items(&region.items);
            self.line(format!("gw_region_map(&region, items, {count});"));
        }
        let repeats = self.compares && count > 0;
        if repeats {
            self.line(format!("while (gw_region_pass(&region, items, {count})) {{"));
        }
        self.take_device_bases(&region.items);
        self.block(&region.body);
        if repeats {
            self.line("}");
        }
        self.line("gw_region_end(&region);");
        self.line("}");
    }

    pub fn launch(&mut self, launch: &Launch, span: Span) {
        let index = kernels(self.module).take_while(|(id, ..)| *id != launch.kernel).count();
        let (site, name) = (self.site(span), self.function_name(launch.kernel));
        let shape = self.list(launch.gangs.iter().chain([&launch.workers, &launch.vector]));
        let arguments = self.list(&launch.arguments);
        self.line("{");
        self.line(format!("struct gw_shape shape = {{{shape}}};"));
        self.line(format!("struct {name}_arguments arguments = {{{arguments}}};"));
        self.line("gw_clear_padding(&arguments);");
        self.line(format!(
            "gw_region_launch(&region, {site}, &kernels[{index}], &shape, &arguments, sizeof arguments);"
        ));
        self.line("}");
    }

    fn items(&mut self, items: &[DataItem]) {
        self.line("struct gw_item items[] = {");
        for item in items {
            let flags: Vec<String> = item.flags.iter().map(|flag| flag.c_name()).collect();
            let flags = if flags.is_empty() { "0".into() } else { flags.join(" | ") };
            let holder = item.holder.as_ref().map_or_else(String::new, |holder| {
                format!(", {}, {}", self.expr(&holder.clone().address()), holder.ty.bytes(&self.module.records))
            });
            let (name, action, base) = (quoted(&item.name), item.action.c_name(), self.expr(&item.base));
            let section = self.section(&item.section, &item.base.ty);
            let element = if self.compares { format!(", .element = {}", element(item).c_name()) } else { "".into() };
            self.line(format!("{{{name}, {action}, {flags}, {base}, {section}{holder}{element}}},"));
        }
        self.line("};");
    }

    /// An initializer. The IR counts in elements, and the runtime in bytes.
    fn section(&mut self, section: &Section, base: &Type) -> String {
        let element = base.pointee().expect("a section's base is a pointer");
        let size = element.bytes(&self.module.records);
        let in_bytes = |elements: &Expr| elements.clone() * Expr::i64(size as i64);
        let dimensions: Vec<String> = (section.dimensions.iter())
            .map(|Dimension { count, stride }| format!("{{{}}}", self.list([count, &in_bytes(stride)])))
            .collect();
        let table = match dimensions.len() {
            0 => "0, 0".into(),
            rank => format!("{rank}, (struct gw_dimension[]){{{}}}", dimensions.join(", ")),
        };
        let rows = (section.rows.as_ref())
            .map_or("0".into(), |rows| format!("&(struct gw_section){}", self.section(rows, element)));
        format!("{{{}, {size}, {table}, {rows}}}", self.expr(&in_bytes(&section.offset)))
    }

    fn take_device_bases(&mut self, items: &[DataItem]) {
        for (index, var) in items.iter().enumerate().filter_map(|(index, item)| Some((index, item.device_base?))) {
            let name = self.var(var);
            self.line(format!("{name} = items[{index}].device_base;"));
        }
    }
}
