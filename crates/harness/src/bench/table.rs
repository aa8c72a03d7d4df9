use std::io::Write;

use anyhow::{Context, Result, ensure};

use crate::Device;

/// How far two checksums may differ, relative to the baseline's.
///
/// The cases add up to 7e7 doubles. Another order of adding, or fused multiplication, moves such a sum by about
/// √n · 1e-16 ≈ 1e-12. One lost element of the largest case moves its checksum by about 1e-8.
const TOLERANCE: f64 = 1e-10;

/// One `NAME ms=... checksum=...` line.
pub struct Measurement {
    ms: f64,
    checksum: f64,
}

impl Measurement {
    /// That of `CASE/version`, or with no version, the first.
    pub fn find(output: &str, version: Option<&str>) -> Result<Self> {
        let parse = |line: &str| {
            let (name, figures) = line.split_once(" ms=")?;
            let (ms, checksum) = figures.split_once(" checksum=")?;
            let is_wanted = name.split_once('/').map(|(_, version)| version) == version;
            is_wanted.then_some(Self { ms: ms.parse().ok()?, checksum: checksum.parse().ok()? })
        };
        output
            .lines()
            .find_map(parse)
            .with_context(|| format!("no result `{}` in:\n{output}", version.unwrap_or("ms=")))
    }

    /// A NaN agrees with nothing.
    fn agrees_with(&self, baseline: &Self) -> bool {
        baseline.checksum.is_finite()
            && (self.checksum - baseline.checksum).abs() <= TOLERANCE * baseline.checksum.abs()
    }
}

/// One run of a case, and one of its baselines right after it.
pub struct Round {
    pub ours: Measurement,
    pub baselines: Vec<Measurement>,
}

impl Round {
    /// One that went wrong, or else the one with the median ratio to the first baseline.
    fn telling(mut rounds: Vec<Self>) -> Self {
        let ratio = |round: &Self| round.ours.ms / round.baselines[0].ms;
        rounds.sort_by(|one, other| ratio(one).total_cmp(&ratio(other)));
        let wrong = rounds.iter().position(|round| round.contradiction().is_some());
        rounds.swap_remove(wrong.unwrap_or(rounds.len() / 2))
    }

    fn contradiction(&self) -> Option<&Measurement> {
        self.baselines.iter().find(|baseline| !self.ours.agrees_with(baseline))
    }
}

pub enum Row {
    /// At least one round.
    Measured(Vec<Round>),
    /// With what the compiler said.
    NotBuilt(String),
}

pub struct Table<'a> {
    out: &'a mut dyn Write,
    right: usize,
    faults: Vec<String>,
}

impl<'a> Table<'a> {
    pub fn start(device: Device, out: &'a mut dyn Write) -> Result<Self> {
        writeln!(out, "Milliseconds per step on {device}. A ratio is Gangway's time over the baseline's.\n")?;
        let baselines: &[&str] = match device {
            Device::Nvidia => &["CUDA plain", "CUDA tuned"],
            Device::Multicore => &["GCC OpenMP"],
            Device::Emu => &["GCC serial"],
        };
        let columns: String = baselines.iter().map(|name| format!(" {name:>11} {:>6}", "ratio")).collect();
        writeln!(out, "{:<26} {:>11}{columns}  checksum", "case", "Gangway")?;
        Ok(Self { out, right: 0, faults: Vec::new() })
    }

    pub fn add(&mut self, case: &str, row: Result<Row>) -> Result<()> {
        let cells = match row {
            Ok(Row::Measured(rounds)) => self.measured(case, &Round::telling(rounds)),
            Ok(Row::NotBuilt(said)) => {
                let reason = said.lines().find(|line| line.contains("error")).or(said.lines().next());
                format!("does not build: {}", reason.unwrap_or_default())
            }
            Err(fault) => {
                self.faults.push(format!("{case}: {fault:#}"));
                "FAILED".into()
            }
        };
        Ok(writeln!(self.out, "{case:<26} {cells}")?)
    }

    fn measured(&mut self, case: &str, round: &Round) -> String {
        let Round { ours, baselines } = round;
        let ratios = baselines.iter().map(|baseline| format!(" {:>11.4} {:>6.2}", baseline.ms, ours.ms / baseline.ms));
        let verdict = match round.contradiction() {
            Some(other) => {
                self.faults.push(format!("{case}: the checksum is {:e}, not {:e}", ours.checksum, other.checksum));
                "WRONG"
            }
            None => {
                self.right += 1;
                "right"
            }
        };
        format!("{:>11.4}{}  {verdict}", ours.ms, ratios.collect::<String>())
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.faults.is_empty(), self.faults.join("\n"));
        ensure!(self.right > 0, "no case ran");
        Ok(())
    }
}
