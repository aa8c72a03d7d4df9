//! A folder to build in, and checks on what a command did there.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// Prints 5050, from one kernel at line 5.
pub const SUM_C: &str = r#"#include <stdio.h>
int main(void) {
  int total = 0;

#pragma acc parallel loop reduction(+:total)
  for (int i = 1; i <= 100; i++) total += i;
  printf("%d\n", total);
}
"#;

/// Its kernel is at line 8.
pub const SCALE_F90: &str = "module scaling
  implicit none
contains
  subroutine scale(a, n, factor)
    integer :: n, i
    real :: a(n), factor

    !$acc parallel loop copy(a)
    do i = 1, n
      a(i) = a(i) * factor
    end do
  end subroutine
end module
";

/// Prints 600.
pub const USE_SCALE_F90: &str = "program main
  use scaling
  real :: a(300) = 1
  call scale(a, 300, 2.0)
  print '(i0)', nint(sum(a))
end program
";

pub struct Project {
    root: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { root: TempDir::new().unwrap() };
        fs::create_dir(project.temporary_folder()).unwrap();
        fs::create_dir(project.path("")).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    fn temporary_folder(&self) -> PathBuf {
        self.root.path().join("tmp")
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn copy_example(&self, folder: &str) {
        for file in fs::read_dir(gangway_harness::repository().join("examples").join(folder)).unwrap().flatten() {
            fs::copy(file.path(), self.path("").join(file.file_name())).unwrap();
        }
    }

    /// Another process writes it, because a test thread's child could inherit our handle and keep the file busy.
    pub fn write_script(&self, name: &str, body: &str) -> PathBuf {
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        self.run(&format!("cp script.txt {name}")).succeeds();
        fs::remove_file(self.path("script.txt")).unwrap();
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn files(&self) -> Vec<String> {
        names_in(&self.path(""))
    }

    pub fn temporary_files(&self) -> Vec<String> {
        names_in(&self.temporary_folder())
    }

    /// The words are apart by spaces. Those before the command may set variables, as in a shell.
    pub fn command(&self, line: &str) -> Command {
        let words: Vec<&str> = line.split(' ').collect();
        let (settings, words) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let commands = Path::new(env!("CARGO_BIN_EXE_gwcc")).parent().unwrap();
        let search = std::env::var_os("PATH").unwrap();
        let search = std::env::join_paths([commands.into()].into_iter().chain(std::env::split_paths(&search))).unwrap();
        let mut command = Command::new(if words[0].starts_with("./") { self.path(words[0]) } else { words[0].into() });
        command.args(&words[1..]).current_dir(self.path("")).env("PATH", search).env("TMPDIR", self.temporary_folder());
        // Cargo puts its own folders there, and one of them may hold an older runtime.
        command.env_remove("LD_LIBRARY_PATH").env_remove("ACC_DEVICE_TYPE").env("LC_ALL", "C");
        command.env("GANGWAY_CACHE", self.root.path().join("cache"));
        command.envs(settings.iter().filter_map(|setting| setting.split_once('=')));
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.finish(&mut self.command(line))
    }

    /// Also checks that the command left no temporary file.
    pub fn finish(&self, command: &mut Command) -> Outcome {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(self.temporary_files(), [""; 0], "{command:?}");
        Outcome { status: status.code(), stdout, stderr }
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

#[derive(Debug)]
pub struct Outcome {
    status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn succeeds_quietly(&self) -> &Self {
        assert_eq!(self.succeeds().stderr, "");
        self
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert_eq!(self.succeeds().stdout, text);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "no `{text}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.stderr.contains(text), "`{text}` in:\n{}", self.stderr);
        self
    }
}
