//! Builds the runtime library, for the commands to carry: `cargo install` installs binaries and nothing else.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    for input in ["../runtime", "../cuda", "../abi", "../../Cargo.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let built = build_runtime(&out)?;
    let (shared, archive) = (out.join("libgangway.so"), out.join("libgangway.a"));
    fs::copy(built.join("libgangway.so"), &shared)?;
    // Most of the archive is the standard library's debug information and bitcode.
    let slim = ["--strip-debug", "--remove-section=.llvmbc", "--remove-section=.llvmcmd"];
    run(Command::new("objcopy").args(slim).arg(built.join("libgangway.a")).arg(&archive))?;

    let folder = fs::read_dir(fs::canonicalize("../runtime/include")?)?;
    let mut headers = folder.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    headers.sort();
    let mut hasher = DefaultHasher::new();
    for file in headers.iter().chain([&shared]) {
        (file.file_name(), fs::read(file)?).hash(&mut hasher);
    }

    let mut text = format!("const RUNTIME_ID: &str = \"{:016x}\";\n", hasher.finish());
    writeln!(text, "static SHARED_LIBRARY: File = {};", embed(&shared))?;
    writeln!(text, "static STATIC_LIBRARY: File = {};", embed(&archive))?;
    let headers: Vec<String> = headers.iter().map(|header| embed(header)).collect();
    writeln!(text, "static HEADERS: &[File] = &[{}];", headers.join(", "))?;
    Ok(fs::write(out.join("embedded.rs"), text)?)
}

/// Gives the folder that holds the libraries.
fn build_runtime(out: &Path) -> Result<PathBuf> {
    let (target, profile) = (env::var("TARGET")?, env::var("PROFILE")?);
    // Beside the outer build's folders and not in `out`, so that `cargo build`, `test` and `clippy` share the work.
    let folder = out.ancestors().nth(3).unwrap_or(out).join("runtime");
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["rustc", "--package", "gangway-runtime", "--lib", "--crate-type", "cdylib,staticlib"]);
    cargo.args(["--profile", if profile == "release" { "release" } else { "dev" }, "--target", &target]);
    cargo.arg("--target-dir").arg(&folder).args(["--", "-Clink-arg=-Wl,-soname,libgangway.so"]);
    if profile != "release" {
        // The tests spend their time in the emulator.
        cargo.arg("-Copt-level=1");
    }
    run(cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_BUILD_BUILD_DIR"))?;
    Ok(folder.join(target).join(profile))
}

fn embed(path: &Path) -> String {
    format!("File {{ name: {:?}, bytes: include_bytes!({path:?}) }}", path.file_name().unwrap_or_default())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
