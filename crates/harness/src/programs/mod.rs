//! Test programs: each states in its comments how it must build and run.

mod built;
mod expectations;
mod ran;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use libtest_mimic::Trial;

use crate::folder::files_under;
use crate::{Device, Finished, Folder, Language, Toolchain, run};
use expectations::Expectations;

#[derive(Clone, Debug)]
pub struct Program {
    /// Its path from `root`.
    pub name: String,
    root: PathBuf,
    language: Language,
}

/// The sources under `root`, but for those in folders named `parts`. If there are `names`, those that hold one.
pub fn find(root: &Path, names: &[String]) -> Result<Vec<Program>> {
    let files = files_under(root)?.into_iter().filter(|file| !file.iter().any(|folder| folder == "parts"));
    let program = |file: PathBuf| {
        let language = Language::of(&file);
        let language = language.with_context(|| format!("{} is no program: move it to `parts`", file.display()))?;
        Ok(Program { name: file.display().to_string(), root: root.to_owned(), language })
    };
    let mut programs = files.map(program).collect::<Result<Vec<_>>>()?;
    programs.retain(|program| names.is_empty() || names.iter().any(|name| program.name.contains(name)));
    ensure!(!programs.is_empty(), "there is no such program in {}", root.display());
    Ok(programs)
}

/// A test of this name that does `action`.
pub fn trial(name: impl Into<String>, action: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || action().map_err(|error| format!("{error:#}").into()))
}

impl Program {
    /// Builds it once, and runs it on the emulator and on multicore.
    pub fn test(&self, toolchain: &Toolchain) -> Result<()> {
        let expected = self.expectations()?;
        let scratch = tempfile::tempdir()?;
        let executable = scratch.path().join("program");
        self.build(&expected, toolchain, &executable)?;
        let mut devices = Device::WITHOUT_GPU.into_iter().filter(|device| expected.runs_on(*device));
        devices.try_for_each(|device| self.run(&expected, &executable, device))
    }

    /// Builds it, and if it is one that runs, adds it to the folder.
    pub fn pack(&self, toolchain: &Toolchain, folder: &Folder) -> Result<()> {
        let expected = self.expectations()?;
        if expected.devices.iter().any(|device| expected.runs_on(*device)) {
            self.build(&expected, toolchain, &folder.program(&self.name))?;
            folder.add_source(&self.root, &self.name)?;
        }
        Ok(())
    }

    pub fn runs_on(&self, device: Device) -> Result<bool> {
        Ok(self.expectations()?.runs_on(device))
    }

    /// Runs what [`Self::pack`] left.
    pub fn run_packed(&self, folder: &Folder, device: Device) -> Result<()> {
        self.run(&self.expectations()?, &folder.program(&self.name), device)
    }

    fn source(&self) -> PathBuf {
        self.root.join(&self.name)
    }

    fn file_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    fn expectations(&self) -> Result<Expectations> {
        Expectations::read(&String::from_utf8_lossy(&fs::read(self.source())?), self.language)
    }

    fn build(&self, expected: &Expectations, toolchain: &Toolchain, executable: &Path) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let model = if self.file_name().starts_with("omp_") { "-mp" } else { "-acc" };
        let targets: Vec<_> = expected.targets().map(Device::target).collect();
        let compiler = |language| {
            let mut command = toolchain.compiler(language);
            command.current_dir(&scratch).args(["-O2", &format!("{model}={}", targets.join(",")), "-Minfo=accel"]);
            command.args(&expected.flags);
            command
        };
        let mut link = compiler(self.language);
        link.arg(self.source());
        let mut steps = Vec::new();
        for (index, name) in expected.parts.iter().enumerate() {
            let (part, object) = (self.source().with_file_name(name), format!("part{index}.o"));
            let mut step = compiler(Language::of(&part).ok_or_else(|| anyhow!("`{name}` is no source file"))?);
            step.arg("-c").arg(part).args(["-o", &object]);
            steps.push(step);
            link.arg(object);
        }
        link.arg("-o").arg(executable).arg("-lm");

        let (mut status, mut said) = (Default::default(), String::new());
        for mut step in steps.into_iter().chain([link]) {
            let Finished { status: latest, stdout, stderr } = run(&mut step)?;
            (status, said) = (latest, said + &stdout + &stderr);
            if !status.success() {
                break;
            }
        }
        built::check(expected, self.file_name(), status, &said)
    }

    fn run(&self, expected: &Expectations, executable: &Path, device: Device) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let mut command = device.command(executable);
        command.current_dir(&scratch).envs(expected.environment.clone());
        command.env("GANGWAY_NOTIFY", if expected.logs.is_empty() { "1" } else { "3" });
        let checked = run(&mut command).and_then(|done| ran::check(expected, self.file_name(), device, &done));
        checked.with_context(|| format!("on {device}"))
    }
}
