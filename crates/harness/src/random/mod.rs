//! Generated kernels, whose results must be those that GCC gives with the directives off.
//!
//! The kernels have no races and no undefined behaviour. Every value is a small whole number, also in a floating-point
//! variable, so no order of evaluation changes a result and the outputs are compared exactly.

mod expr;
mod kernel;
mod loops;
mod nests;
mod reduction;
mod syntax;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use fastrand::Rng;

use crate::launch::Launch;
use crate::toolchain::require_nvrtc;
use crate::{Device, Language, Toolchain, run};
use kernel::Generator;
use syntax::Syntax;

/// Many, since a compilation costs more than a kernel.
const KERNELS: usize = 24;

/// Tests the program of this seed. A failure shows a program with only the first kernel that fails.
pub fn test(toolchain: &Toolchain, language: Language, seed: u64) -> Result<()> {
    let syntax = Syntax(language);
    let mut rng = Rng::with_seed(2 * seed + u64::from(language == Language::Fortran));
    let kernels: Vec<_> = (0..KERNELS).map(|index| Generator::kernel(syntax, rng.fork(), index)).enumerate().collect();
    hold_to_gcc(toolchain, syntax, &kernels, &|kernels| syntax.program(kernels))
}

/// The same for nests in `kernels` constructs, which may have any dependences.
pub fn test_nests(toolchain: &Toolchain, seed: u64) -> Result<()> {
    let mut rng = Rng::with_seed(seed);
    let kernels: Vec<_> = (0..KERNELS).map(|index| nests::nest(rng.fork(), index)).enumerate().collect();
    hold_to_gcc(toolchain, Syntax(Language::C), &kernels, &nests::program)
}

/// Makes a program of some numbered kernels.
type Frame<'a> = dyn Fn(&[(usize, String)]) -> String + 'a;

fn hold_to_gcc(toolchain: &Toolchain, syntax: Syntax, kernels: &[(usize, String)], frame: &Frame) -> Result<()> {
    let Err(failure) = compare(toolchain, syntax, kernels, frame) else { return Ok(()) };

    let mut suspects = kernels;
    let mut failure = failure;
    while suspects.len() > 1 {
        let (first, second) = suspects.split_at(suspects.len() / 2);
        let fails = |half| compare(toolchain, syntax, half, frame).err().map(|failure| (half, failure));
        let Some(smaller) = fails(first).or_else(|| fails(second)) else { break };
        (suspects, failure) = smaller;
    }
    Err(anyhow!("{failure:#}\n\n{}", frame(suspects)))
}

fn compare(toolchain: &Toolchain, syntax: Syntax, kernels: &[(usize, String)], frame: &Frame) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let source = syntax.either("random.c", "random.f90");
    fs::write(scratch.path().join(source), frame(kernels))?;
    let build = |mut compiler: Command, flags: &[&str], executable: &Path| {
        compiler.current_dir(&scratch).args(flags).args(syntax.either(None, Some("-ffree-line-length-none")));
        run(compiler.arg(source).arg("-o").arg(executable).arg("-lm"))?.successful()
    };
    let [theirs, ours] = ["gcc", "gangway"].map(|name| scratch.path().join(name));

    // The checks make a fault of the generator fail here, and not as a difference.
    let checks = ["-ftrapv", syntax.either("-fstack-protector-all", "-fcheck=bounds")];
    let expected = build(syntax.0.gcc(), &checks, &theirs).and_then(|_| run(&mut Command::new(&theirs))?.successful());
    let expected = expected.context("with GCC")?.stdout;

    require_nvrtc(&build(toolchain.compiler(syntax.0), &["-O2", "-acc=emu,multicore,gpu"], &ours)?.stderr)?;
    for device in Device::WITHOUT_GPU {
        let done = run(device.command(&ours).env("GANGWAY_NOTIFY", "1")).and_then(|done| done.successful());
        let done = done.with_context(|| format!("on {device}"))?;
        let difference = done.stdout.lines().zip(expected.lines()).find(|(ours, theirs)| ours != theirs);
        ensure!(done.stdout == expected, "{device} and GCC differ: {:?}", difference.unwrap_or_default());
        let launches = Launch::all_on(device, &done.stderr)?;
        let wide = launches.iter().filter(|launch| launch.threads() > 1).count();
        let should_be_wide = device.has_gpu_schedule() && kernels.len() == KERNELS;
        ensure!(!should_be_wide || 2 * wide > KERNELS, "only {wide} kernels ran on more than one thread");
    }
    Ok(())
}
