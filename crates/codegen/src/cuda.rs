//! The text of the GPU kernels, for NVRTC and for the emulator.

use gangway_ir::{FunctionId, Kernel, Module, Processor, Span, Verified};

use crate::checks::Checks;
use crate::definitions::device_types;
use crate::host::{Probes, kernels};
use crate::printer::{Place, Printer};

fn gpu_kernels(module: &Module) -> impl Iterator<Item = (FunctionId, &Kernel)> {
    kernels(module).filter(|(_, kernel)| kernel.processor == Processor::Gpu)
}

/// The name in the text, the place in the source and the most threads of each GPU kernel.
pub fn gpu_kernel_list(module: &Module) -> Vec<(String, Span, u32)> {
    let printer = Printer::new(module, Place::Gpu);
    gpu_kernels(module)
        .map(|(id, kernel)| (printer.function_name(id), module.functions[id].span, kernel.most_threads))
        .collect()
}

pub fn emulator_entry(unit: &str, kernel: FunctionId) -> String {
    format!("gangway_{unit}_emulated_{}", kernel.index())
}

/// `None` if the module has no GPU kernel.
pub fn cuda_text(module: &Verified, unit: &str, probes: Probes) -> Option<String> {
    kernels_text(module, unit, probes.checks(), probes.lines)
}

fn kernels_text(module: &Verified, unit: &str, checks: Checks, marks_lines: bool) -> Option<String> {
    gpu_kernels(module).next()?;
    let mut printer = Printer::new(module, Place::Gpu);
    (printer.checks, printer.marks_lines) = (checks, marks_lines);
    for (id, kernel) in gpu_kernels(module) {
        let name = printer.function_name(id);
        printer.line("");
        printer.argument_struct(id, kernel);
        let bounds = kernel.most_threads;
        let parameters = format!("const {name}_arguments arguments, const gw_mark mark");
        let head = format!("GW_KERNEL void __launch_bounds__({bounds}) {name}({parameters})");
        printer.gpu_kernel(&head, kernel);
    }
    let title = format!("/* The GPU kernels of unit {unit}. */\n");
    Some([&title, &device_types(), include_str!("../prelude/device.cuh"), &printer.finish(Place::Gpu)].join("\n"))
}

/// [`cuda_text`], between what lets g++ compile it and the entries that the runtime calls.
pub fn emulator_text(module: &Verified, unit: &str) -> Option<String> {
    let cuda = kernels_text(module, unit, Checks::Accesses, false)?;
    let printer = Printer::new(module, Place::Gpu);
    let entries: String = gpu_kernels(module)
        .map(|(id, _)| format!("GW_EMU_ENTRY({}, {})\n", emulator_entry(unit, id), printer.function_name(id)))
        .collect();
    let (libm, shim) = (include_str!("../prelude/libm.h"), include_str!("../prelude/emulator.h"));
    // Without the namespace, two files' records and templates of one name would be taken for the same.
    Some([&gangway_abi::c_header(), libm, shim, "namespace {", &cuda, "}", &entries].join("\n"))
}
