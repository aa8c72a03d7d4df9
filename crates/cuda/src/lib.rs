//! The CUDA driver and NVRTC, loaded at run time. A machine without them gets an error, never a panic.

mod context;
mod driver;
mod launch;
mod locate;
mod nvrtc;
mod nvtx;
mod symbols;

pub use context::{Context, Event, Function, Memory, Module, Rectangle, Stream};
pub use driver::{CallError, DeviceProperties, Driver, DriverMissing};
pub use launch::{Call, Graph};
pub use locate::data_folder;
pub use nvrtc::{CompileError, Compiled, Nvrtc, NvrtcMissing};
pub use nvtx::Nvtx;

/// A release of CUDA, such as 13.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
