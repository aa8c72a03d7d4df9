//! CUDA text to machine code, through NVRTC.

use std::collections::BTreeSet;
use std::sync::Once;

use gangway_codegen::Image;
use gangway_cuda::{CompileError, Nvrtc};

use crate::cache::Entry;
use crate::error::Console;
use crate::options::GpuOptions;
use crate::{guard, info};

/// With no GPU at hand: A100 and H100. Code for 8.0 runs on every 8.x, and the PTX serves those after 9.0.
const DEFAULT_CAPABILITIES: [u32; 2] = [80, 90];

pub fn nvrtc_options(gpu: &GpuOptions) -> Vec<String> {
    let switches = [
        (gpu.fast_math, "--use_fast_math"),
        (gpu.no_fma, "--fmad=false"),
        (gpu.flush_to_zero, "--ftz=true"),
        (gpu.probes.lines, "-lineinfo"),
    ];
    let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, option)| option.to_owned());
    switches.chain(gpu.most_registers.map(|count| format!("--maxrregcount={count}"))).collect()
}

#[derive(Default)]
pub struct Compiled {
    /// A cubin for each compute capability, and last the PTX for the newest.
    pub images: Vec<Image>,
    /// What the assembler said of the newest.
    pub log: String,
}

/// Gives no images if there is no NVRTC.
pub fn compile(console: Console, gpu: &GpuOptions, text: &str, options: &[String]) -> Result<Compiled, CompileError> {
    static WARNING: Once = Once::new();
    let warn = |text: String| WARNING.call_once(|| console.warning(&text));
    let nvrtc = match Nvrtc::load() {
        Ok(nvrtc) => nvrtc,
        Err(missing) => {
            let outcome = "so the program will compile its GPU code when it starts, and needs NVRTC then";
            warn(format!("{missing}, {outcome}\n  help: {}", info::get_nvrtc()));
            return Ok(Compiled::default());
        }
    };
    let local = || info::gpus().iter().map(|gpu| gpu.capability).collect();
    let (capabilities, unknown) = choose(&gpu.capabilities, local, &nvrtc.capabilities());
    if !unknown.is_empty() {
        let names: Vec<_> = unknown.iter().map(|capability| format!("cc{capability}")).collect();
        let (version, names) = (nvrtc.version(), names.join(" or "));
        warn(format!("NVRTC {version} cannot compile for {names}: on such a GPU the program needs an NVRTC that can"));
    }
    let compiled = guard::in_parallel(&capabilities, |&capability| compile_for(nvrtc, capability, text, options));
    let (mut images, mut newest, mut log) = (vec![], None, String::new());
    for (&capability, compiled) in capabilities.iter().zip(compiled) {
        let [cubin, ptx, said] = compiled?;
        log = String::from_utf8_lossy(&said).into();
        images.push(Image { capability, is_ptx: false, bytes: cubin });
        newest = Some(Image { capability, is_ptx: true, bytes: ptx });
    }
    images.extend(newest);
    Ok(Compiled { images, log })
}

/// The cubin, the PTX and the log.
fn compile_for(nvrtc: &Nvrtc, capability: u32, text: &str, options: &[String]) -> Result<[Vec<u8>; 3], CompileError> {
    let how = format!("{} {} {capability} {options:?}", nvrtc.path().display(), nvrtc.version());
    let entries = ["cubin", "ptx", "log"].map(|kind| Entry::of([kind, &how, text]));
    if let [Some(cubin), Some(ptx), Some(log)] = entries.each_ref().map(Entry::read) {
        return Ok([cubin, ptx, log]);
    }
    // Warnings about generated text would only bury an error.
    let options = [options, &["--ptxas-options=-v".into(), "--disable-warnings".into()]].concat();
    let compiled = nvrtc.compile(text, "kernels.cu", capability, &options)?;
    let images = [compiled.cubin, compiled.ptx, compiled.log.into_bytes()];
    entries.iter().zip(&images).for_each(|(entry, bytes)| entry.write(bytes));
    Ok(images)
}

/// The capabilities to compile for, and those that are wanted but that NVRTC does not know.
fn choose(asked: &BTreeSet<u32>, local: impl Fn() -> BTreeSet<u32>, known: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let wanted = if asked.is_empty() { local() } else { asked.clone() };
    let (mut chosen, unknown): (Vec<u32>, _) = wanted.into_iter().partition(|capability| known.contains(capability));
    if chosen.is_empty() {
        chosen.extend(DEFAULT_CAPABILITIES.into_iter().filter(|capability| known.contains(capability)));
    }
    (chosen, unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_comes_first_then_the_local_gpu_then_the_default() {
        let choose = |asked: &[u32], local: &[u32]| {
            choose(&asked.iter().copied().collect(), || local.iter().copied().collect(), &[75, 80, 86, 90])
        };
        assert_eq!(choose(&[90, 75], &[86]), (vec![75, 90], vec![]));
        assert_eq!(choose(&[], &[86, 86]), (vec![86], vec![]));
        assert_eq!(choose(&[], &[]), (vec![80, 90], vec![]));
        assert_eq!(choose(&[35], &[]), (vec![80, 90], vec![35]));
        assert_eq!(choose(&[70, 80], &[]), (vec![80], vec![70]));
    }
}
