//! Benchmarks: each case beside its baselines from the same run. Those are CUDA on a GPU, host OpenMP on
//! multicore, and the serial program on the emulator.

mod bare;
mod cases;
mod table;
mod threads;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::folder::files_under;
use crate::launch::Launch;
use crate::toolchain::require_nvrtc;
use crate::{Device, Folder, Language, Toolchain, run};
pub use cases::{Case, select};
use table::{Measurement, Round, Row, Table};

const DEVICE_FILE: &str = "device";

/// Builds the cases of the tree `bench` for `device`, and with no GPU their baselines too. `march` is GCC's name for
/// the CPU that is to run them.
pub fn pack(
    bench: &Path,
    cases: &[Case],
    toolchain: &Toolchain,
    device: Device,
    march: &str,
    folder: &Folder,
) -> Result<()> {
    files_under(bench)?.iter().try_for_each(|file| folder.add_source(bench, file))?;
    fs::write(folder.root().join(DEVICE_FILE), device.to_string())?;
    let distinct: BTreeMap<_, _> = cases.iter().map(|case| (&case.name, case)).collect();
    let built = each_on_a_thread(distinct.into_values(), |case| {
        let mut gangway = toolchain.compiler(case.language);
        gangway.arg(format!("-{}={}", if case.is_openmp { "mp" } else { "acc" }, device.target()));
        let source = fs::read_to_string(bench.join(&case.source))?;
        let ours = if case.is_bare { bare::bare_kernels(&source) } else { source.clone() };
        match compile(gangway, bench, case, &ours, &folder.program(&case.name)) {
            Ok(said) => require_nvrtc(&said)?,
            Err(refusal) => fs::write(refusal_file(folder, case), format!("{refusal:#}"))?,
        }
        let mut gcc = case.language.gcc();
        gcc.args(Folder::LINK_FLAGS);
        let theirs = match device {
            Device::Nvidia => return Ok(()),
            Device::Emu => source,
            Device::Multicore => {
                gcc.args([&format!("-march={march}"), "-fopenmp", "-foffload=disable"]);
                let list = fs::read_to_string(bench.join("threads.txt"))?;
                threads::with_host_openmp(&source, &case.source, case.language, &list)?
            }
        };
        compile(gcc, bench, case, &theirs, &gcc_program(folder, case)).map(drop)
    });
    built.map(drop)
}

/// Gives what the compiler said.
fn compile(mut compiler: Command, bench: &Path, case: &Case, text: &str, executable: &Path) -> Result<String> {
    // Module files land there.
    let scratch = tempfile::tempdir()?;
    let common = bench.join("common");
    compiler.current_dir(&scratch).arg("-O3").args(&case.flags).arg("-I").arg(&common);
    compiler.args((case.language == Language::Fortran).then(|| common.join("yardstick.F90")));
    let source = scratch.path().join(case.source.file_name().context("a source has a name")?);
    fs::write(&source, text)?;
    Ok(run(compiler.arg(source).arg("-o").arg(executable).arg("-lm"))?.successful()?.stderr)
}

fn refusal_file(folder: &Folder, case: &Case) -> PathBuf {
    folder.program(&format!("{}.refused", case.name))
}

fn gcc_program(folder: &Folder, case: &Case) -> PathBuf {
    folder.program(&format!("{}.gcc", case.name))
}

fn each_on_a_thread<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

/// What to run of a folder that [`pack`] made.
pub struct Request<'a> {
    /// As [`select`] takes them. With none, all that were packed.
    pub cases: &'a [String],
    /// Use each case's small arguments.
    pub small: bool,
    /// How often each case and its baseline run, in turn.
    pub rounds: NonZeroUsize,
    pub nvcc: &'a OsStr,
}

/// Writes the table, a row as soon as it is measured. Fails at the end if a case went wrong, or if none ran.
pub fn measure(folder: &Folder, request: &Request, out: &mut dyn Write) -> Result<()> {
    let device: Device = fs::read_to_string(folder.root().join(DEVICE_FILE))?.parse()?;
    let mut cases = select(&folder.sources(), request.cases)?;
    let is_built = |case: &Case| folder.program(&case.name).exists();
    if request.cases.is_empty() {
        cases.retain(|case| is_built(case) || refusal_file(folder, case).exists());
    }

    // All are compiled before anything is timed.
    let scratch = tempfile::tempdir()?;
    let needed = cases.iter().filter(|case| device == Device::Nvidia && is_built(case));
    let sources: BTreeSet<_> = needed.map(Case::cuda_source).collect();
    let cuda = each_on_a_thread(sources.into_iter().enumerate(), |(index, source)| {
        let executable = scratch.path().join(format!("baseline{index}"));
        let mut nvcc = Command::new(request.nvcc);
        nvcc.current_dir(folder.sources()).args(["-O3", "-arch=native", "-Icommon"]).arg(&source);
        run(nvcc.arg("-o").arg(&executable)).and_then(|done| done.successful()).context("nvcc builds the baselines")?;
        Ok((source, executable))
    })?;
    let cuda: BTreeMap<_, _> = cuda.into_iter().collect();

    let mut table = Table::start(device, out)?;
    let mut outputs = vec![Outputs::new(); request.rounds.get()];
    for case in &cases {
        let arguments = case.arguments(device, request.small);
        let row = match fs::read_to_string(refusal_file(folder, case)) {
            Ok(refusal) => Ok(Row::NotBuilt(refusal)),
            Err(_) => {
                let baseline = cuda.get(&case.cuda_source()).cloned().unwrap_or_else(|| gcc_program(folder, case));
                let program = folder.program(&case.name);
                let round = |outputs| compare(case, device, arguments, &program, baseline.clone(), outputs);
                outputs.iter_mut().map(round).collect::<Result<_>>().map(Row::Measured)
            }
        };
        table.add(&[std::slice::from_ref(&case.name), arguments].concat().join(" "), row)?;
    }
    table.finish()
}

/// What each baseline printed for some arguments, so that the variants of a case share one run of it.
type Outputs = BTreeMap<(PathBuf, Vec<String>), String>;

fn compare(
    case: &Case,
    device: Device,
    arguments: &[String],
    program: &Path,
    baseline: PathBuf,
    outputs: &mut Outputs,
) -> Result<Round> {
    ensure!(program.exists(), "it was not packed");
    // Logging takes time, so a small run of its own shows where the kernels go.
    let probe = run(device.command(program).args(&case.small).env("GANGWAY_NOTIFY", "1"))?.successful()?;
    Launch::all_on(device, &probe.stderr)?;

    let ours = run(device.command(program).args(arguments))?.successful()?.stdout;
    let left_the_host = ours.lines().any(|line| line == "ran on the device");
    ensure!(left_the_host || device == Device::Multicore, "it ran on the host");
    let theirs = match outputs.entry((baseline, arguments.to_vec())) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let done = run(Command::new(&new.key().0).args(arguments))?.successful().context("the baseline")?;
            new.insert(done.stdout)
        }
    };
    let versions = if device == Device::Nvidia { vec![Some(case.plain.as_str()), Some("tuned")] } else { vec![None] };
    Ok(Round {
        ours: Measurement::find(&ours, None)?,
        baselines: versions.into_iter().map(|version| Measurement::find(theirs, version)).collect::<Result<_>>()?,
    })
}
