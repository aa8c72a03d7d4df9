//! Joins assembly files into one, for `-S`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{self, OnPath, Result};

pub fn join(parts: &[PathBuf], output: &Path) -> Result<()> {
    let mut joined = vec![];
    for (index, part) in parts.iter().enumerate() {
        let text = fs::read(part).on("read", part)?;
        joined.extend(if index == 0 { text } else { with_own_labels(&String::from_utf8_lossy(&text), index).into() });
    }
    if output == Path::new("-") { error::print(joined) } else { fs::write(output, joined).on("write", output) }
}

/// GCC numbers its local labels from the start in every file.
fn with_own_labels(text: &str, index: usize) -> String {
    let prefix = format!(".Lgangway{index}_");
    let rename = |line: &str| if line.contains('"') { line.to_owned() } else { line.replace(".L", &prefix) };
    text.split_inclusive('\n').map(rename).collect()
}
