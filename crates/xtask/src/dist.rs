//! The release archive: the four commands, the manual, the examples and the licences.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use gangway_harness::{repository, run};

const COMMANDS: [&str; 4] = ["gangway", "gwcc", "gwcxx", "gwfc"];
const DOCUMENTS: [&str; 6] = ["README.md", "CONTRIBUTING.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];

/// Packs the commands of the folder `built`, and gives the archive's path in `folder`.
pub fn pack(built: &Path, folder: &Path) -> Result<PathBuf> {
    let name = format!("gangway-{}-{}-linux", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH);
    fs::create_dir_all(folder)?;
    let staging = tempfile::tempdir_in(folder)?;
    let root = staging.path().join(&name);
    fs::create_dir_all(root.join("bin"))?;
    for command in COMMANDS {
        run(Command::new("strip").arg("-o").arg(root.join("bin").join(command)).arg(built.join(command)))?
            .successful()?;
    }
    run(Command::new("cp").current_dir(repository()).arg("-R").args(DOCUMENTS).arg(&root))?.successful()?;

    let archive = format!("{name}.tar.gz");
    let anonymous = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner"];
    run(Command::new("tar").current_dir(&staging).args(anonymous).args(["-czf", &archive, &name]))?.successful()?;
    fs::rename(staging.path().join(&archive), folder.join(&archive))?;
    Ok(folder.join(archive))
}
