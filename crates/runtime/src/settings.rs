//! The environment variables, read once.

use std::str::FromStr;
use std::sync::OnceLock;

use crate::device::{Instructions, Kind};
use crate::error::{Error, Result};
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
        })
    }

    fn with_vendor_prefixes(&self, suffix: &str) -> Result<u32> {
        let names = ["GANGWAY_", "NV_ACC_", "NVCOMPILER_ACC_", "PGI_ACC_"].map(|prefix| format!("{prefix}{suffix}"));
        names.iter().find_map(|name| self.get(name, "a whole number", parse).transpose()).unwrap_or(Ok(0))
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
    fn a_bad_value_names_its_variable() {
        for pair in [("ACC_DEVICE_TYPE", "tpu"), ("ACC_NUM_CORES", "0"), ("GANGWAY_EMU_MEMORY", "99999999999G")] {
            let message = read(&[pair]).unwrap_err().to_string();
            assert!(message.starts_with(&format!("{}={} is not understood", pair.0, pair.1)), "{message}");
        }
    }
}
