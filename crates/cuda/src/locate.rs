//! Where NVRTC may be.

use std::env;
use std::path::{Path, PathBuf};

/// Where a toolkit, or NVIDIA's wheel for CUDA 13 or 12, keeps libraries.
const LIBRARY_FOLDERS: [&str; 5] = ["", "lib64", "lib", "nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];
const LIBRARY_NAMES: [&str; 3] = ["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"];

/// Where Gangway keeps what it installs for one user: `$GANGWAY_HOME`, `$XDG_DATA_HOME/gangway` or
/// `~/.local/share/gangway`.
pub fn data_folder() -> Option<PathBuf> {
    let shared = || variable("XDG_DATA_HOME").or_else(|| Some(env::home_dir()?.join(".local/share")));
    variable("GANGWAY_HOME").or_else(|| Some(shared()?.join("gangway")))
}

/// What to give the loader, best first. `GANGWAY_NVRTC` names the library or a folder, and ends the search.
pub(crate) fn nvrtc_candidates() -> Vec<PathBuf> {
    if let Some(chosen) = variable("GANGWAY_NVRTC") {
        let inside = libraries_under(&chosen);
        return if inside.is_empty() { vec![chosen] } else { inside };
    }
    let installed = data_folder().map(|folder| folder.join("nvrtc"));
    let roots = [installed, variable("CUDA_HOME"), variable("CUDA_PATH"), Some("/usr/local/cuda".into())];
    let found = roots.iter().flatten().flat_map(|root| libraries_under(root));
    found.chain(LIBRARY_NAMES.map(PathBuf::from)).collect()
}

/// The library of built-ins that lies beside `nvrtc`, which does not look for it there.
pub(crate) fn builtins_beside(nvrtc: &Path) -> Option<PathBuf> {
    let files = nvrtc.parent()?.read_dir().ok()?.flatten();
    let builtins = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"libnvrtc-builtins.so."));
    builtins.map(|file| file.path()).max()
}

fn libraries_under(root: &Path) -> Vec<PathBuf> {
    let paths = LIBRARY_FOLDERS.iter().flat_map(|folder| LIBRARY_NAMES.map(|name| root.join(folder).join(name)));
    paths.filter(|path| path.is_file()).collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unpacked_wheel_is_found_with_its_builtins() {
        let root = tempfile::tempdir().unwrap();
        let lib = root.path().join("nvidia/cu13/lib");
        std::fs::create_dir_all(&lib).unwrap();
        for name in
            ["libnvrtc.so.13", "libnvrtc.alt.so.13", "libnvrtc-builtins.so.13.0", "libnvrtc-builtins.alt.so.13.0"]
        {
            std::fs::write(lib.join(name), "").unwrap();
        }
        assert_eq!(libraries_under(root.path()), [lib.join("libnvrtc.so.13")]);
        assert_eq!(builtins_beside(&lib.join("libnvrtc.so.13")), Some(lib.join("libnvrtc-builtins.so.13.0")));
        assert_eq!(builtins_beside(Path::new("libnvrtc.so.13")), None);
    }
}
