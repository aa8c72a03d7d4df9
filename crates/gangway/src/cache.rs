//! Keeps what NVRTC and GCC made of generated text, by the content of all that went in.
//!
//! The cache can only save time: an entry that cannot be read, checked or written is made again.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use sha2::{Digest, Sha256};

use crate::interrupt::Scratch;

/// Entries are spread over 16 folders, so that making room means reading only one of them.
const FOLDER_BYTES: u64 = 1024 * 1024 * 1024 / 16;

/// The place of one result.
pub struct Entry(Option<PathBuf>);

impl Entry {
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let mut hasher = Sha256::new();
        for input in inputs {
            hasher.update(input.as_ref().len().to_le_bytes());
            hasher.update(input);
        }
        let name = format!("{:x}", hasher.finalize());
        Self(folder().map(|folder| folder.join(&name[..1]).join(&name[1..])))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let path = self.0.as_ref()?;
        let mut bytes = fs::read(path).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(Sha256::output_size())?);
        // Those that were used longest ago are dropped first.
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        (checksum == Sha256::digest(&bytes)[..]).then_some(bytes)
    }

    pub fn write(&self, bytes: &[u8]) {
        if let Some(path) = &self.0 {
            let _ = store(path, bytes, FOLDER_BYTES);
        }
    }
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    match variable("GANGWAY_CACHE") {
        Some(chosen) => (chosen != Path::new("off")).then_some(chosen),
        None => Some(variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")))?.join("gangway")),
    }
}

fn store(path: &Path, bytes: &[u8], most_bytes: u64) -> Result<(), Box<dyn std::error::Error>> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let staging = Scratch::within(folder)?;
    fs::rename(staging.write("entry", [bytes, &Sha256::digest(bytes)].concat())?, path)?;
    Ok(trim(folder, most_bytes)?)
}

fn trim(folder: &Path, most_bytes: u64) -> io::Result<()> {
    // The user may have named a folder that holds other things too.
    let is_entry = |name: &[u8]| name.len() == 2 * Sha256::output_size() - 1 && name.iter().all(u8::is_ascii_hexdigit);
    let files = fs::read_dir(folder)?.flatten().filter(|file| is_entry(file.file_name().as_encoded_bytes()));
    let mut entries: Vec<_> = files.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
    entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
    let mut total = 0;
    for (metadata, path) in entries {
        total += metadata.len();
        if total > most_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("entry");
        let entry = Entry(Some(path.clone()));
        entry.write(b"cubin");
        assert_eq!(entry.read().unwrap(), b"cubin");
        for damaged in [[b"C", &fs::read(&path).unwrap()[1..]].concat(), b"cu".to_vec()] {
            fs::write(&path, damaged).unwrap();
            assert_eq!(entry.read(), None);
        }
    }

    #[test]
    fn the_entry_that_was_used_longest_ago_makes_room() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second, third, foreign] = ["a", "b", "c", "x"].map(|name| folder.path().join(name.repeat(63)));
        for (seconds, path) in [&foreign, &first, &second].into_iter().enumerate() {
            store(path, &[0; 68], 250).unwrap();
            File::open(path)
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64))
                .unwrap();
        }
        Entry(Some(first.clone())).read().unwrap();
        store(&third, &[0; 68], 250).unwrap();
        assert_eq!([first, second, third, foreign].map(|path| path.exists()), [true, false, true, true]);
    }
}
