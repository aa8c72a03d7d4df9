//! Prints the scheduled IR, and compiles the texts.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, thread};

use gangway_abi::Target;
use gangway_codegen::{Build, Cuda, EMULATOR_FLAGS, HOST_FLAGS};
use gangway_ir::Verified;

use super::{BackEnd, gpu, resources};
use crate::cache::Entry;
use crate::error::{Error, OnPath, Result};
use crate::gcc::Gcc;
use crate::options::{Goal, Role};
use crate::{Language, guard};

impl BackEnd<'_> {
    /// Gives the files to merge with the user's code.
    pub fn compile(&self, module: &Verified, unit: &str) -> Result<Vec<PathBuf>> {
        let (targets, probes) = (self.options.targets, self.options.gpu.probes);
        let emulator = targets.contains(Target::Emu).then(|| gangway_codegen::emulator_text(module, unit)).flatten();
        let cuda = targets.contains(Target::Gpu).then(|| gangway_codegen::cuda_text(module, unit, probes)).flatten();
        let build =
            Build { unit, source: &self.input.path, targets: targets.bits(), has_images: cuda.is_some(), probes };
        thread::scope(|scope| {
            let emulator = emulator
                .map(|text| scope.spawn(move || self.compile_text(Language::Cxx, "emu.cpp", &text, EMULATOR_FLAGS)));
            let images = cuda.map(|text| guard::spawn(scope, move || self.compile_images(module, unit, &text)));
            let host =
                self.compile_text(Language::C, "host.c", &gangway_codegen::host_text(module, &build), HOST_FLAGS);
            [host].into_iter().chain(images.into_iter().chain(emulator).map(guard::finish)).collect()
        })
    }

    /// Gives the part that holds the GPU's code as data.
    fn compile_images(&self, module: &Verified, unit: &str, text: &str) -> Result<PathBuf> {
        self.keep("cu", || text)?;
        let options = gpu::nvrtc_options(&self.options.gpu);
        let gpu::Compiled { images, log } = gpu::compile(self.console, &self.options.gpu, text, &options)
            .map_err(|why| Error::internal(&self.input.path, why))?;
        if let Some(newest) = images.last() {
            self.remark(&resources::remarks(module, newest.capability, &log), &module.sources);
        }
        for image in &images {
            let suffix = format!("sm_{}.{}", image.capability, if image.is_ptx { "ptx" } else { "cubin" });
            self.keep(&suffix, || image.bytes.strip_suffix(b"\0").filter(|_| image.is_ptx).unwrap_or(&image.bytes))?;
        }
        let cuda = Cuda { text, options: &options.join(" "), images: &images };
        self.compile_text(Language::C, "images.c", &gangway_codegen::images_text(&cuda, unit), &["-std=gnu11", "-w"])
    }

    /// Gives the part of the output that GCC makes of generated text.
    pub fn compile_text(&self, language: Language, name: &str, text: &str, flags: &[&'static str]) -> Result<PathBuf> {
        let (source, output) = (self.save(name, text.as_bytes())?, self.part(name));
        let ours = flags.iter().copied().chain(["-fPIC", self.stop_flag()]).chain(self.arithmetic_flags());
        let mut words: Vec<OsString> = ours.map(Into::into).collect();
        words.extend(self.options.words(&[Role::Everywhere]).cloned());
        // One assembly file can hold the debug information of only one source.
        words.extend((self.options.goal == Goal::Assemble).then(|| "-g0".into()));

        // Debug information names the current folder.
        let folder = words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-g")).then(std::env::current_dir);
        let version = Gcc::version(language)?;
        let context = [Gcc::program(language), version.into(), folder.and_then(Result::ok).unwrap_or_default().into()];
        let entry =
            Entry::of(context.iter().chain(&words).map(|word| word.as_encoded_bytes()).chain([text.as_bytes()]));
        if let Some(bytes) = entry.read() {
            return fs::write(&output, bytes).on("write", &output).map(|()| output);
        }
        Gcc::new(language)
            .args(words)
            .arg(self.hiding_scratch())
            .arg(source)
            .output(&output)
            .run_on_generated(&self.input.path)?;
        entry.write(&fs::read(&output).on("read", &output)?);
        Ok(output)
    }

    /// The flag that makes the same build give the same object, wherever the temporary folder is.
    pub fn hiding_scratch(&self) -> OsString {
        let mut flag = OsString::from("-ffile-prefix-map=");
        flag.extend([self.scratch.path().as_os_str(), "=gangway".as_ref()]);
        flag
    }

    /// The CPU's kernels round as the user lets the GPU's round.
    fn arithmetic_flags(&self) -> impl Iterator<Item = &'static str> {
        let gpu = &self.options.gpu;
        [gpu.fast_math.then_some("-ffast-math"), gpu.no_fma.then_some("-ffp-contract=off")].into_iter().flatten()
    }
}
