//! The values of `-acc=`, `-mp=`, `-stdpar=`, `-gpu=` and `-Minfo=`, and GCC's spellings of them.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use gangway_abi::{Heap, Target};
use gangway_codegen::Probes;

use super::{Argument, Flag, Options, Role};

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

    pub fn has_gpu_schedule(self) -> bool {
        self.contains(Target::Gpu) || self.contains(Target::Emu)
    }

    fn or(self, otherwise: Self) -> Self {
        if self.is_empty() { otherwise } else { self }
    }

    pub(super) fn flag(self) -> String {
        let names: Vec<_> =
            TARGETS.iter().filter(|(_, target)| self.contains(*target)).map(|(name, _)| *name).collect();
        format!("-acc={}", names.join(","))
    }
}

/// The ways of offloading that are turned on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Models {
    pub openacc: bool,
    pub openmp_target: bool,
    /// Fortran's `do concurrent`.
    pub stdpar: bool,
}

/// What each model's flag has asked for so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lists {
    openacc: Targets,
    openmp: Targets,
    stdpar: Targets,
}

/// The form of the `-Minfo` report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remarks {
    #[default]
    Off,
    Text,
    Json,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GpuOptions {
    /// 90 for 9.0. Empty if the user names none.
    pub capabilities: BTreeSet<u32>,
    pub fast_math: bool,
    pub no_fma: bool,
    pub flush_to_zero: bool,
    pub most_registers: Option<u32>,
    pub heap: Option<Heap>,
    pub deep_copy: bool,
    pub keep: bool,
    pub probes: Probes,
}

impl GpuOptions {
    pub(super) fn flag(&self) -> String {
        let Self { capabilities, fast_math, no_fma, flush_to_zero, most_registers, heap, deep_copy, keep, probes } =
            self;
        let switches = [
            (fast_math, "fastmath"),
            (no_fma, "nofma"),
            (flush_to_zero, "flushz"),
            (&probes.lines, "lineinfo"),
            (deep_copy, "deepcopy"),
            (keep, "keep"),
            (&probes.check, "check"),
            (&probes.compare, "autocompare"),
            (&probes.time, "time"),
        ];
        let mut items: Vec<_> =
            switches.iter().filter(|(is_on, _)| **is_on).map(|(_, name)| name.to_string()).collect();
        items.extend(capabilities.iter().map(|capability| format!("cc{capability}")));
        items.extend(heap.map(|heap| heap.to_string()));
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

/// The targets that a list names. Its other items must be among those to `ignore`.
fn targets_in(options: &mut Options, flag: &str, list: &OsStr, ignore: &[&str]) -> Result<Targets, String> {
    let mut named = 0;
    for item in items(list) {
        match ignore.contains(&item.as_str()) {
            true => options.ignore(&format!("{flag}={item}")),
            false => named |= target(&item)? as u32,
        }
    }
    Ok(Targets(named))
}

/// A bare `-acc` keeps the list of an earlier one.
pub(super) fn set_openacc(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let ignore =
        ["autopar", "noautopar", "strict", "verystrict", "legacy", "routineseq", "noroutineseq", "wait", "nowait"];
    options.lists.openacc = targets_in(options, "-acc", list, &ignore)?.or(options.lists.openacc).or(Targets::DEFAULT);
    Ok(())
}

pub(super) fn clear_openacc(options: &mut Options, _: &OsStr) -> Result<(), String> {
    options.lists.openacc = Targets::default();
    Ok(())
}

pub(super) fn clear_stdpar(options: &mut Options, _: &OsStr) -> Result<(), String> {
    options.lists.stdpar = Targets::default();
    Ok(())
}

pub(super) fn set_stdpar(options: &mut Options, list: &OsStr) -> Result<(), String> {
    options.lists.stdpar = targets_in(options, "-stdpar", list, &[])?.or(options.lists.stdpar).or(Targets::DEFAULT);
    Ok(())
}

/// A bare `-mp` is OpenMP on the host alone.
pub(super) fn set_openmp(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let ignore = ["align", "noalign", "allcores", "bind", "numa", "nonuma", "ompt", "autopar", "noautopar"];
    options.lists.openmp = targets_in(options, "-mp", list, &ignore)?.or(options.lists.openmp);
    options.read(["-fopenmp"]).map_err(|error| error.to_string())
}

/// GCC gets only `disable`, since it must offload nothing itself. [`settle`] looks at the value.
pub(super) fn set_gcc_offload(options: &mut Options, value: &OsStr) -> Result<(), String> {
    let text = value.to_string_lossy();
    if let Some(flags) = text.strip_prefix('-').or(text.split_once("=-").map(|(_, flags)| flags)) {
        options.ignore(&format!("-foffload=-{flags}"));
    }
    let words = vec!["-foffload=disable".into()];
    let flag = Flag { name: "-foffload=", value: value.into(), words, role: Role::General };
    options.arguments.push(Argument::Flag(flag));
    Ok(())
}

/// Finds the models and the targets, once all flags are read. The models share one device, so their lists add up.
pub(super) fn settle(options: &mut Options) {
    let Lists { openacc, mut openmp, stdpar } = options.lists;
    // A value that starts with `-` is a flag for GCC's offload compiler, and turns offloading on too.
    let gcc_offloads = options.values("-foffload=").last().map(|value| value != "disable");
    if !options.has_openmp() {
        openmp = Targets::default();
    } else if gcc_offloads == Some(true) {
        openmp = openmp.or(Targets::DEFAULT);
    }
    options.models =
        Models { openacc: !openacc.is_empty(), openmp_target: !openmp.is_empty(), stdpar: !stdpar.is_empty() };
    options.targets = Targets(openacc.0 | openmp.0 | stdpar.0);
    if gcc_offloads == Some(false) && options.targets.contains(Target::Gpu) {
        options.targets = Targets(options.targets.0 & !(Target::Gpu as u32)).or(Targets(Target::Host as u32));
    }
    if options.gpu.probes.compare && !options.targets.has_gpu_schedule() {
        options.warn("`-gpu=autocompare` is ignored: it needs the target `gpu` or `emu`");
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
        ("flushz" | "noflushz", "") => gpu.flush_to_zero = item == "flushz",
        ("lineinfo" | "debug", "") => gpu.probes.lines = true,
        ("deepcopy", "") => gpu.deep_copy = true,
        ("nolineinfo" | "nodebug", "") => gpu.probes.lines = false,
        ("keep" | "keepgpu" | "keepptx" | "keepbin", "") => gpu.keep = true,
        ("maxregcount", count) => {
            let count = count.parse().ok().filter(|count| (16..=255).contains(count));
            gpu.most_registers = Some(count.ok_or("`maxregcount:N` takes a number from 16 to 255")?);
        }
        ("check", "") => gpu.probes.check = true,
        ("autocompare", "") => gpu.probes.compare = true,
        ("time", "") => gpu.probes.time = true,
        ("managed", "") | ("mem", "managed") => gpu.heap = Some(Heap::Managed),
        ("pinned", "") | ("mem", "separate:pinnedalloc") => gpu.heap = Some(Heap::Pinned),
        ("nomanaged", "") | ("mem", "separate") => gpu.heap = gpu.heap.filter(|&heap| heap != Heap::Managed),
        // These ask for what Gangway does anyway.
        ("ccnative" | "ccall" | "ccall-major" | "nounified" | "rdc" | "nordc", "") => {}
        ("unified" | "zeroinit" | "mem", _) => {
            return Err(format!("`{item}` is not supported yet"));
        }
        ("gvmode" | "ptxinfo" | "loadcache" | "unroll" | "nounroll" | "llvm" | "nollvm" | "lto" | "stacklimit", _) => {
            options.ignore(&format!("-gpu={item}"));
        }
        (name, "") if name.starts_with("cuda") => options.ignore(&format!("-gpu={item}")),
        _ => {
            let known = "ccXY, fastmath, nofma, flushz, maxregcount:N, managed, pinned, deepcopy, check, autocompare, time, lineinfo and keep";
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
    let form = |item: &String| match item.as_str() {
        "accel" | "acc" | "mp" | "stdpar" | "all" => Remarks::Text,
        "json" => Remarks::Json,
        _ => Remarks::Off,
    };
    options.remarks = options.remarks.max(items.iter().map(form).max().unwrap_or(Remarks::Text));
    Ok(())
}

/// `-fopt-info-optimized-omp` and its like ask for Gangway's report. GCC gets them too, for the host's code.
pub(super) fn set_gcc_remarks(options: &mut Options, groups: &OsStr) -> Result<(), String> {
    if groups.to_string_lossy().split('-').any(|group| group == "omp") {
        options.remarks = options.remarks.max(Remarks::Text);
    }
    let word = [OsStr::new("-fopt-info"), groups].into_iter().collect();
    let flag = Flag { name: "-fopt-info", value: groups.into(), words: vec![word], role: Role::General };
    options.arguments.push(Argument::Flag(flag));
    Ok(())
}
