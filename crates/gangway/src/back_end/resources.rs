//! What NVIDIA's assembler says that each kernel needs, for `-Minfo`.

use gangway_diagnostics::Remark;
use gangway_ir::Module;

const REGISTERS_PER_PROCESSOR: u32 = 65536;
/// A thread gets its registers in groups of this many.
const REGISTER_GROUP: u32 = 8;

/// `log` is what `--ptxas-options=-v` gave for this compute capability.
pub fn remarks(module: &Module, capability: u32, log: &str) -> Vec<Remark> {
    let remark = |(name, span, threads): (String, _, u32)| {
        let (_, section) = log.split_once(&format!("Compiling entry function '{name}'"))?;
        let section = section.split("Compiling entry function").next()?;
        let (registers, spilled) = (figure(section, " registers")?, figure(section, " bytes spill stores")?);
        let shared = figure(section, " bytes smem").unwrap_or(0);
        let occupancy = occupancy(capability, threads, registers, shared);
        let text = format!(
            "on cc{capability}: {registers} registers, {spilled} bytes spilled, {shared} bytes of shared memory, occupancy {occupancy}%"
        );
        Some(Remark { span, text })
    };
    gangway_codegen::gpu_kernel_list(module).into_iter().filter_map(remark).collect()
}

/// The number before the first `unit`.
fn figure(text: &str, unit: &str) -> Option<u32> {
    text.split_once(unit)?.0.rsplit(' ').next()?.parse().ok()
}

/// The share of a multiprocessor's threads that the kernel can use, in per cent.
fn occupancy(capability: u32, threads: u32, registers: u32, shared_bytes: u32) -> u32 {
    // From the table of compute capabilities in the CUDA programming guide.
    let (most_threads, most_gangs, shared_kilobytes) = match capability {
        75 => (1024, 16, 64),
        70 | 72 => (2048, 32, 96),
        80 => (2048, 32, 164),
        90 | 100 | 103 => (2048, 32, 228),
        _ => (1536, 16, 100),
    };
    let threads = threads.next_multiple_of(32);
    let by_registers = REGISTERS_PER_PROCESSOR / (threads * registers.max(1).next_multiple_of(REGISTER_GROUP));
    let gangs =
        (most_threads / threads).min(most_gangs).min(by_registers).min((shared_kilobytes << 10) / shared_bytes.max(1));
    100 * gangs * threads / most_threads
}

#[cfg(test)]
mod tests {
    use super::occupancy;

    #[test]
    fn the_scarcest_resource_sets_the_occupancy() {
        assert_eq!(occupancy(90, 256, 32, 0), 100);
        assert_eq!(occupancy(90, 256, 33, 0), 75);
        assert_eq!(occupancy(90, 128, 32, 40 << 10), 31);
        assert_eq!(occupancy(86, 32, 16, 0), 33);
    }
}
