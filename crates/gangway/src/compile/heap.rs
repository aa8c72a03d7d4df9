//! `-gpu=managed` and `-gpu=pinned`: the allocations in the user's code go to the runtime.

use std::path::{Path, PathBuf};
use std::process::Command;

use gangway_abi::Heap;

use super::Job;
use crate::error::{Error, OnPath, Result};
use crate::link::carried;
use crate::options::Goal;
use crate::{Language, interrupt};

/// `heap.c` has a replacement for each. The last two are C++'s `new` and `new[]`.
const ALLOCATORS: [&str; 9] =
    ["malloc", "calloc", "realloc", "free", "aligned_alloc", "memalign", "posix_memalign", "_Znwm", "_Znam"];

impl Job<'_> {
    pub(super) fn heap(&self) -> Option<Heap> {
        self.options.gpu.heap.filter(|_| self.options.targets.has_gpu_schedule())
    }

    /// Changes the user's object, and gives the part that it then needs.
    pub(super) fn redirect_allocations(&self, object: &Path) -> Result<Option<PathBuf>> {
        let Some(heap) = self.heap() else { return Ok(None) };
        if self.options.goal == Goal::Assemble {
            return Err(Error::Message(format!("`-gpu={heap}` changes the object file, so it cannot go with `-S`")));
        }
        let defined = carried::global_definitions(object)?;
        let renamed = ALLOCATORS.into_iter().filter(|name| !defined.contains(*name));
        let mut objcopy = Command::new("objcopy");
        objcopy.args(renamed.map(|name| format!("--redefine-sym={name}=gangway_{heap}_{name}"))).arg(object);
        if !interrupt::run(&mut objcopy).on("run", "objcopy")?.status.success() {
            return Err(Error::internal(&self.input.path, "objcopy cannot rename its allocators"));
        }
        let names = format!("#define HEAP {}\n#define OURS(name) gangway_{heap}_##name\n", heap.c_name());
        let text = [&gangway_abi::c_header(), &names, include_str!("heap.c")].concat();
        self.back_end.compile_text(Language::C, "heap.c", &text, &["-std=gnu11", "-O2", "-fno-builtin", "-w"]).map(Some)
    }
}
