//! The programs of `tests/programs`, and generated kernels that are held to GCC's results. See docs/testing.md.

use std::process::ExitCode;

use gangway_harness::{Language, Toolchain, programs, random, repository};
use libtest_mimic::{Arguments, Trial};

fn main() -> anyhow::Result<ExitCode> {
    let toolchain = Toolchain::beside(env!("CARGO_BIN_EXE_gwcc"));
    let mut trials = written_programs(&toolchain)?;
    trials.extend(random_programs(&toolchain)?);
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn written_programs(toolchain: &Toolchain) -> anyhow::Result<Vec<Trial>> {
    let programs = programs::find(&repository().join("tests/programs"), &[])?;
    let trials = programs.into_iter().map(|program| {
        let toolchain = toolchain.clone();
        programs::trial(program.name.clone(), move || program.test(&toolchain))
    });
    Ok(trials.collect())
}

fn random_programs(toolchain: &Toolchain) -> anyhow::Result<Vec<Trial>> {
    let seeds: u64 = std::env::var("GANGWAY_TEST_SEEDS").map_or(Ok(2), |count| count.parse())?;
    let cases = (0..seeds).flat_map(|seed| [(Language::C, "c", seed), (Language::Fortran, "fortran", seed)]);
    let trials = cases.map(|(language, name, seed)| {
        let toolchain = toolchain.clone();
        programs::trial(format!("random/{name}/{seed}"), move || random::test(&toolchain, language, seed))
    });
    let nests = (0..seeds.div_ceil(2)).map(|seed| {
        let toolchain = toolchain.clone();
        programs::trial(format!("random/nests/{seed}"), move || random::test_nests(&toolchain, seed))
    });
    Ok(trials.chain(nests).collect())
}
