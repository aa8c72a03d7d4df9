//! `gangway info`, and the advice on how to get each tool.

use std::path::Path;

use gangway_cuda::{DeviceProperties, Driver, Nvrtc};

use crate::error::{self, Error, Result};
use crate::gcc::Gcc;
use crate::{Language, installation};

pub const GET_LIBCLANG: &str = "install version 20 or later; on Debian or Ubuntu, \
    `sudo apt-get install libclang1-N libclang-common-N-dev`, where `apt-cache search libclang1` tells N";

pub fn get_nvrtc() -> String {
    let folder = installation::data_folder().unwrap_or_default().join("nvrtc");
    format!("install the CUDA toolkit, or `pip install --target {} 'nvidia-cuda-nvrtc==13.0.*'`", folder.display())
}

/// None if there is no driver.
pub fn gpus() -> Vec<DeviceProperties> {
    Driver::load().ok().and_then(|driver| driver.devices().ok()).unwrap_or_default()
}

pub fn print_runtime() -> Result<()> {
    error::print([installation::shared_library()?.as_os_str().as_encoded_bytes(), b"\n"].concat())
}

pub fn print_all() -> Result<()> {
    let mut text = format!("Gangway {}\n", env!("CARGO_PKG_VERSION"));
    for (title, rows) in [("Devices", devices()), ("Tools", tools())] {
        text += &format!("\n{title}\n");
        for (name, description) in rows {
            text += &format!("  {name:<10} {}\n", description.replace('\n', &format!("\n{:13}", "")));
        }
    }
    error::print(text)
}

fn devices() -> Vec<(String, String)> {
    let mut rows = describe_gpus().unwrap_or_else(|why| vec![("nvidia".into(), format!("none: {why}"))]);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    rows.push(("multicore".into(), format!("{threads} threads of this processor")));
    rows.push(("host".into(), "one thread".into()));
    rows.push(("emu".into(), "an emulated GPU with its own memory, for programs built with -acc=emu".into()));
    rows
}

fn describe_gpus() -> Result<Vec<(String, String)>, Box<dyn std::error::Error>> {
    let driver = Driver::load()?;
    let version = driver.version()?;
    let describe =
        |(number, gpu)| (format!("nvidia {number}"), format!("{}\ndriver for CUDA {version}", describe_gpu(&gpu)));
    Ok(driver.devices()?.into_iter().enumerate().map(describe).collect())
}

fn describe_gpu(gpu: &DeviceProperties) -> String {
    format!(
        "{}, compute capability {}.{}\n{} MiB of memory, {} multiprocessors\n\
         at most {} threads in a gang and {} on a multiprocessor, in warps of {}\n{} KiB of shared memory for a gang",
        gpu.name,
        gpu.capability / 10,
        gpu.capability % 10,
        gpu.memory_bytes >> 20,
        gpu.multiprocessors,
        gpu.max_threads_per_block,
        gpu.max_threads_per_multiprocessor,
        gpu.warp_size,
        gpu.shared_bytes_per_block >> 10,
    )
}

fn tools() -> Vec<(String, String)> {
    let mut rows: Vec<_> =
        Language::ALL.map(|language| (language.compiler().into(), describe_compiler(language))).into();
    let libclang = match gangway_cfamily::find_libclang() {
        Ok(found) => located(&found.version, &found.path),
        Err(missing) => format!("missing, and needed for directives in C: {}\n{GET_LIBCLANG}", missing.reason),
    };
    let nvrtc = match Nvrtc::load() {
        Ok(nvrtc) => located(&nvrtc.version().to_string(), nvrtc.path()),
        Err(missing) => format!("missing, and needed for GPUs: {}\n{}", missing.reason, get_nvrtc()),
    };
    let runtime = installation::shared_library().map_or_else(|why| why.to_string(), |path| path.display().to_string());
    rows.extend([("libclang".into(), libclang), ("NVRTC".into(), nvrtc), ("runtime".into(), runtime)]);
    rows
}

fn describe_compiler(language: Language) -> String {
    Gcc::version(language).map(str::to_owned).unwrap_or_else(|error| match error {
        Error::MissingCompiler { .. } => format!("missing: {}", error.to_string().replace("  help: ", "")),
        _ => error.to_string(),
    })
}

fn located(version: &str, path: &Path) -> String {
    format!("{version} ({})", path.display())
}
