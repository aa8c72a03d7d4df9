use std::path::{Path, PathBuf};
use std::process::Command;

/// Named as in `ACC_DEVICE_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Device {
    Emu,
    Multicore,
    Nvidia,
}

impl Device {
    pub const ALL: [Self; 3] = [Self::Emu, Self::Multicore, Self::Nvidia];
    pub const WITHOUT_GPU: [Self; 2] = [Self::Emu, Self::Multicore];

    /// Its name in `-acc=`.
    pub fn target(self) -> &'static str {
        match self {
            Self::Emu => "emu",
            Self::Multicore => "multicore",
            Self::Nvidia => "gpu",
        }
    }

    pub fn has_gpu_schedule(self) -> bool {
        self != Self::Multicore
    }

    /// A command that runs `program` on this device.
    pub fn command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env("ACC_DEVICE_TYPE", self.to_string()).env_remove("GANGWAY_NOTIFY");
        if std::env::var_os("CARGO").is_some() {
            // Cargo puts its own folders there, and one of them may hold an older runtime.
            command.env_remove("LD_LIBRARY_PATH");
        }
        command
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub fn of(source: &Path) -> Option<Self> {
        match source.extension()?.to_ascii_lowercase().to_str()? {
            "c" => Some(Self::C),
            "cpp" => Some(Self::Cxx),
            "f" | "f90" => Some(Self::Fortran),
            _ => None,
        }
    }

    /// GCC's compiler for it.
    pub fn gcc(self) -> Command {
        Command::new(match self {
            Self::C => "gcc",
            Self::Cxx => "g++",
            Self::Fortran => "gfortran",
        })
    }
}

/// Gangway's commands.
#[derive(Clone, Debug)]
pub struct Toolchain {
    folder: PathBuf,
    /// Given to every compilation.
    pub flags: Vec<String>,
}

impl Toolchain {
    /// The commands in the folder of `command`, which is an absolute path.
    pub fn beside(command: impl AsRef<Path>) -> Self {
        Self { folder: command.as_ref().with_file_name(""), flags: Vec::new() }
    }

    pub fn gangway(&self) -> Command {
        Command::new(self.folder.join("gangway"))
    }

    pub fn compiler(&self, language: Language) -> Command {
        let mut command = Command::new(self.folder.join(match language {
            Language::C => "gwcc",
            Language::Cxx => "gwcxx",
            Language::Fortran => "gwfc",
        }));
        command.args(&self.flags);
        command
    }
}

/// Gangway builds without NVRTC, and warns. Here that is a failure, whose message says how to install it.
pub(crate) fn require_nvrtc(said: &str) -> anyhow::Result<()> {
    let is_about_nvrtc = |line: &str| line.starts_with("gw") && line.contains(": warning: ") && line.contains("NVRTC");
    anyhow::ensure!(!said.lines().any(is_about_nvrtc), "NVRTC did not compile the GPU code:\n{said}");
    Ok(())
}
