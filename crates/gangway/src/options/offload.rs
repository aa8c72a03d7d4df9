//! The values of `-acc=`, `-mp=`, `-gpu=` and `-Minfo=`, and GCC's spellings of them.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use gangway_abi::Target;

use super::{Argument, Flag, Options, Role};
use crate::error::Error;

const NO_OPENMP_OFFLOAD: &str = "OpenMP target offload is not supported yet";

const TARGETS: [(&str, Target); 4] =
    [("gpu", Target::Gpu), ("multicore", Target::Multicore), ("host", Target::Host), ("emu", Target::Emu)];

/// A set of [`Target`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Targets(u32);

impl Targets {
    const DEFAULT: Self = Self(Target::Gpu as u32 | Target::Multicore as u32);

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, target: Target) -> bool {
        self.0 & target as u32 != 0
    }

    pub(super) fn flag(self) -> String {
        let names: Vec<_> =
            TARGETS.iter().filter(|(_, target)| self.contains(*target)).map(|(name, _)| *name).collect();
        format!("-acc={}", names.join(","))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuOptions {
    /// 90 for 9.0. Empty if the user names none.
    pub capabilities: BTreeSet<u32>,
    pub fast_math: bool,
    pub no_fma: bool,
    pub most_registers: Option<u32>,
    pub line_info: bool,
    pub keep: bool,
}

impl GpuOptions {
    pub(super) fn flag(&self) -> String {
        let Self { capabilities, fast_math, no_fma, most_registers, line_info, keep } = self;
        let switches = [(fast_math, "fastmath"), (no_fma, "nofma"), (line_info, "lineinfo"), (keep, "keep")];
        let mut items: Vec<_> =
            switches.iter().filter(|(is_on, _)| **is_on).map(|(_, name)| name.to_string()).collect();
        items.extend(capabilities.iter().map(|capability| format!("cc{capability}")));
        items.extend(most_registers.map(|count| format!("maxregcount:{count}")));
        format!("-gpu={}", items.join(","))
    }
}

fn target(name: &str) -> Result<Target, String> {
    let found = TARGETS.into_iter().find(|(known, _)| *known == name).map(|(_, target)| target);
    found.ok_or_else(|| format!("`{name}` is no target; the targets are gpu, multicore, host and emu"))
}

pub(super) fn items(list: &OsStr) -> Vec<String> {
    list.to_string_lossy().split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// A bare `-acc` keeps the list of an earlier one.
pub(super) fn set_openacc(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let mut named = 0;
    for item in items(list) {
        match item.as_str() {
            "autopar" | "noautopar" | "strict" | "verystrict" | "legacy" | "routineseq" | "noroutineseq" | "wait"
            | "nowait" => options.ignore(&format!("-acc={item}")),
            name => named |= target(name)? as u32,
        }
    }
    if named != 0 {
        options.targets = Targets(named);
    } else if options.targets.is_empty() {
        options.targets = Targets::DEFAULT;
    }
    Ok(())
}

pub(super) fn set_gcc_openacc(options: &mut Options, _: &OsStr) -> Result<(), String> {
    set_openacc(options, OsStr::new(""))
}

pub(super) fn clear_openacc(options: &mut Options, _: &OsStr) -> Result<(), String> {
    options.targets = Targets::default();
    Ok(())
}

pub(super) fn set_openmp(options: &mut Options, list: &OsStr) -> Result<(), String> {
    for item in items(list) {
        match item.as_str() {
            "align" | "noalign" | "allcores" | "bind" | "numa" | "nonuma" => options.ignore(&format!("-mp={item}")),
            name => {
                return target(name).and(Err(format!("{NO_OPENMP_OFFLOAD}; a bare `-mp` gives OpenMP on the host")));
            }
        }
    }
    options.read(["-fopenmp"]).map_err(|error| error.to_string())
}

/// GCC gets only `disable`, since it must offload nothing itself. [`check_gcc_offload`] looks at the value.
pub(super) fn set_gcc_offload(options: &mut Options, value: &OsStr) -> Result<(), String> {
    let words = vec!["-foffload=disable".into()];
    options.arguments.push(Argument::Flag(Flag {
        name: "-foffload=",
        value: value.into(),
        words,
        role: Role::General,
    }));
    Ok(())
}

/// Beside `-fopenmp`, `-foffload=TARGET` asks for OpenMP offload. Beside `-fopenacc` it asks for nothing new.
pub(super) fn check_gcc_offload(options: &Options) -> Result<(), Error> {
    let mut targets = options.values("-foffload=").filter(|value| !value.as_encoded_bytes().starts_with(b"-"));
    match targets.find(|target| *target != "disable") {
        Some(target) if options.has_openmp() && options.targets.is_empty() => {
            Err(super::refusal(&format!("-fopenmp -foffload={}", target.display()), NO_OPENMP_OFFLOAD))
        }
        _ => Ok(()),
    }
}

pub(super) fn set_gpu(options: &mut Options, list: &OsStr) -> Result<(), String> {
    items(list).iter().try_for_each(|item| set_gpu_item(options, item))
}

pub(super) fn set_gpu_item(options: &mut Options, item: &str) -> Result<(), String> {
    let gpu = &mut options.gpu;
    match item.split_once(':').unwrap_or((item, "")) {
        ("fastmath", "") => gpu.fast_math = true,
        ("fma" | "nofma", "") => gpu.no_fma = item == "nofma",
        ("lineinfo" | "debug", "") => gpu.line_info = true,
        ("nolineinfo" | "nodebug", "") => gpu.line_info = false,
        ("keep" | "keepgpu" | "keepptx" | "keepbin", "") => gpu.keep = true,
        ("maxregcount", count) => {
            let count = count.parse().ok().filter(|count| (16..=255).contains(count));
            gpu.most_registers = Some(count.ok_or("`maxregcount:N` takes a number from 16 to 255")?);
        }
        // These ask for what Gangway does anyway.
        ("ccnative" | "ccall" | "ccall-major" | "nomanaged" | "nounified" | "noflushz" | "rdc" | "nordc", "") => {}
        ("mem", "separate") => {}
        (
            "managed" | "unified" | "pinned" | "deepcopy" | "check" | "autocompare" | "flushz" | "zeroinit" | "mem",
            _,
        ) => {
            return Err(format!("`{item}` is not supported yet"));
        }
        ("ptxinfo" | "loadcache" | "unroll" | "nounroll" | "llvm" | "nollvm" | "lto" | "time" | "stacklimit", _) => {
            options.ignore(&format!("-gpu={item}"));
        }
        (name, "") if name.starts_with("cuda") => options.ignore(&format!("-gpu={item}")),
        _ => {
            let known = "ccXY, fastmath, nofma, maxregcount:N, lineinfo and keep";
            gpu.capabilities.insert(capability(item).ok_or(format!("`{item}` is not known; there are {known}"))?);
        }
    }
    Ok(())
}

/// `cc90` or `sm_90`.
fn capability(item: &str) -> Option<u32> {
    item.strip_prefix("cc").or(item.strip_prefix("sm_"))?.parse().ok().filter(|&number| number >= 10)
}

pub(super) fn set_remarks(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let items = items(list);
    options.remarks |= items.is_empty() || items.iter().any(|item| matches!(item.as_str(), "accel" | "acc" | "all"));
    Ok(())
}

/// `-fopt-info-optimized-omp` and its like ask for Gangway's report. GCC gets them too, for the host's code.
pub(super) fn set_gcc_remarks(options: &mut Options, groups: &OsStr) -> Result<(), String> {
    options.remarks |= groups.to_string_lossy().split('-').any(|group| group == "omp");
    let word = [OsStr::new("-fopt-info"), groups].into_iter().collect();
    let flag = Flag { name: "-fopt-info", value: groups.into(), words: vec![word], role: Role::General };
    options.arguments.push(Argument::Flag(flag));
    Ok(())
}
