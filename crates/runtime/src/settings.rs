//! The environment variables, read once.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;

use crate::device::{Instructions, Kind};
use crate::error::{Error, Result};
use crate::findings::Findings;
use crate::report;

const DEFAULT_EMU_MEMORY: usize = 8 << 30;
const MAX_EMU_DEVICES: usize = 64;
/// Set by Open MPI, MPICH, MVAPICH, Cray's launcher and Slurm. Slurm's is last, since `mpirun` inherits it.
const LOCAL_RANK: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "MPI_LOCALRANKID",
    "MV2_COMM_WORLD_LOCAL_RANK",
    "PALS_LOCAL_RANKID",
    "SLURM_LOCALID",
];

const WORLD_RANK: [&str; 5] = ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PALS_RANKID", "SLURM_PROCID"];

#[derive(Debug, PartialEq)]
pub struct Settings {
    pub device_kind: Option<Kind>,
    pub device_number: Option<usize>,
    /// Among the MPI ranks on this machine.
    pub local_rank: usize,
    pub cores: Option<u32>,
    pub instructions: Instructions,
    pub logs_launches: bool,
    pub logs_transfers: bool,
    pub synchronous: bool,
    pub emu_devices: usize,
    pub emu_memory: usize,
    /// For each thread of a real GPU.
    pub gpu_stack: Option<usize>,
    pub findings: Findings,
    /// For `-gpu=autocompare`, in place of each type's own.
    pub tolerance: Option<f64>,
    pub prints_profile: bool,
    /// With the MPI rank, if there is one.
    pub trace_file: Option<PathBuf>,
}

#[inline]
pub fn settings() -> &'static Settings {
    static SETTINGS: OnceLock<Result<Settings>> = OnceLock::new();
    let environment = |name: &str| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
    SETTINGS.get_or_init(|| Variables(environment).read()).as_ref().unwrap_or_else(|error| report::stop(None, error))
}

struct Variables<F>(F);

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    fn read(&self) -> Result<Settings> {
        const NUMBER: &str = "a whole number";
        const FINDINGS: &str = "a list of all, none, or [no-]races, unset, stale, discarded, waits, leaks and slow";
        let notify: u32 = self.with_vendor_prefixes("NOTIFY")?;
        let emu_devices = |text: &str| parse(text).filter(|count| (1..=MAX_EMU_DEVICES).contains(count));
        let is_disabled =
            |text: &str| ["default", "mandatory", "disabled"].contains(&text).then_some(text == "disabled");
        let is_disabled = self.get("OMP_TARGET_OFFLOAD", "default, mandatory or disabled", is_disabled)? == Some(true);
        let device_kind = self.get("ACC_DEVICE_TYPE", "nvidia, multicore, host or emu", parse)?;
        Ok(Settings {
            device_kind: if is_disabled { Some(Kind::Host) } else { device_kind },
            device_number: self.get("ACC_DEVICE_NUM", NUMBER, parse)?.or(self.get(
                "OMP_DEFAULT_DEVICE",
                NUMBER,
                parse,
            )?),
            local_rank: LOCAL_RANK.iter().find_map(|name| parse(&self.0(name)?)).unwrap_or(0),
            cores: self.get("ACC_NUM_CORES", "a number from 1 up", |text| parse(text).filter(|&cores| cores > 0))?,
            instructions: self.get("GANGWAY_CPU", "baseline, avx2 or avx512", parse)?.unwrap_or(Instructions::Avx512),
            logs_launches: notify & 1 != 0,
            logs_transfers: notify & 2 != 0,
            synchronous: self.with_vendor_prefixes("SYNCHRONOUS")? != 0,
            emu_devices: self.get("GANGWAY_EMU_DEVICES", "a number from 1 to 64", emu_devices)?.unwrap_or(1),
            emu_memory: self.get("GANGWAY_EMU_MEMORY", "a size such as 256M", size)?.unwrap_or(DEFAULT_EMU_MEMORY),
            gpu_stack: self.of_any_vendor("CUDA_STACKSIZE", "a size such as 8K", size)?,
            findings: self.get("GANGWAY_CHECK", FINDINGS, Findings::parse)?.unwrap_or(Findings::DEFAULT),
            tolerance: self
                .get("GANGWAY_TOLERANCE", "a number such as 1e-6", |text| parse(text).filter(|&it| it >= 0.0))?,
            prints_profile: self.with_vendor_prefixes("TIME")? != 0,
            trace_file: self.trace_file(),
        })
    }

    /// `run.json` becomes `run.3.json` for rank 3.
    fn trace_file(&self) -> Option<PathBuf> {
        let path = PathBuf::from(self.0("GANGWAY_TRACE").filter(|path| !path.is_empty())?);
        let Some(rank) = WORLD_RANK.iter().find_map(|name| parse::<usize>(&self.0(name)?)) else { return Some(path) };
        let extension = path.extension().map_or_else(String::new, |extension| format!(".{}", extension.display()));
        Some(path.with_extension(format!("{rank}{extension}")))
    }

    fn with_vendor_prefixes(&self, suffix: &str) -> Result<u32> {
        Ok(self.of_any_vendor(suffix, "a whole number", parse)?.unwrap_or(0))
    }

    fn of_any_vendor<T>(
        &self,
        suffix: &str,
        expected: &'static str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let names = ["GANGWAY_", "NV_ACC_", "NVCOMPILER_ACC_", "PGI_ACC_"].map(|prefix| format!("{prefix}{suffix}"));
        names.iter().find_map(|name| self.get(name, expected, parse).transpose()).transpose()
    }

    /// As OpenACC asks, case and the blanks around a value do not matter.
    fn get<T>(&self, name: &str, expected: &'static str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.0(name).filter(|value| !value.trim().is_empty()) else { return Ok(None) };
        let parsed = parse(&value.trim().to_ascii_lowercase());
        parsed.map(Some).ok_or_else(|| Error::BadVariable { name: name.to_owned(), value, expected })
    }
}

fn parse<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn size(text: &str) -> Option<usize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit = match unit {
        "" => 1,
        "k" => 1 << 10,
        "m" => 1 << 20,
        "g" => 1 << 30,
        _ => return None,
    };
    parse::<usize>(digits)?.checked_mul(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pairs: &[(&str, &str)]) -> Result<Settings> {
        Variables(|name: &str| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())).read()
    }

    #[test]
    fn values_ignore_case_and_blanks_and_take_vendor_prefixes() {
        let pairs = [("ACC_DEVICE_TYPE", " NVIDIA "), ("PGI_ACC_NOTIFY", "2"), ("GANGWAY_EMU_MEMORY", "256M")];
        let expected = Settings {
            device_kind: Some(Kind::Nvidia),
            logs_transfers: true,
            emu_memory: 256 << 20,
            ..read(&[("ACC_DEVICE_NUM", "")]).unwrap()
        };
        assert_eq!(read(&pairs).unwrap(), expected);
    }

    #[test]
    fn each_rank_has_its_own_trace() {
        let trace = |path| read(&[("GANGWAY_TRACE", path), ("PMI_RANK", "3")]).unwrap().trace_file.unwrap();
        assert_eq!([trace("Out/run.json"), trace("run")], ["Out/run.3.json", "run.3"].map(PathBuf::from));
    }

    #[test]
    fn a_bad_value_names_its_variable() {
        for pair in [("ACC_DEVICE_TYPE", "tpu"), ("ACC_NUM_CORES", "0"), ("GANGWAY_EMU_MEMORY", "99999999999G")] {
            let message = read(&[pair]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{}={} is not understood", pair.0, pair.1)), "{message}");
        }
    }
}
