//! Printers for scheduled IR. They make no scheduling decision.
//!
//! One printer writes C for the host and CUDA C for the GPU. What differs between the two is mostly hidden by the
//! headers in `prelude/`, which are copied into each text, so that the texts need no include path.

mod atomic;
mod checks;
mod cuda;
mod definitions;
mod expr;
mod host;
mod images;
mod launcher;
mod math;
mod names;
mod printer;
mod stmt;

pub use cuda::{cuda_text, emulator_text, gpu_kernel_list};
pub use host::{Build, Probes, host_text};
pub use images::{Cuda, Image, images_text};

/// What gcc needs to compile [`host_text`]. The result needs `-lm`.
pub const HOST_FLAGS: &[&str] =
    &["-std=gnu11", "-O3", "-fopenmp-simd", "-fno-strict-aliasing", "-fno-math-errno", "-fno-trapping-math", "-w"];

/// What g++ needs to compile [`emulator_text`]. The result needs `-lm`, but not the C++ library.
pub const EMULATOR_FLAGS: &[&str] = &[
    "-std=gnu++17",
    "-O1",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fstack-clash-protection",
    "-w",
];
