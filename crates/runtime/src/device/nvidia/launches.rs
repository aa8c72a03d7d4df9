//! Launches that the host does not wait for at once. Each kernel leaves a mark, so that a fault can be traced to it.
#![allow(unsafe_code)]

use gangway_cuda::{Call, CallError, Context, Function, Graph};

use super::replay::Launcher;
use crate::device::{Launch, Stream};

/// A kernel's second parameter: unless the address is null, the kernel first stores the value there.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub struct Mark {
    pub address: usize,
    pub value: usize,
}

/// A launch with a copy of its arguments.
#[derive(Clone, Default, PartialEq, Hash)]
pub struct Kept {
    pub stream: Stream,
    function: Function,
    grid: [u32; 3],
    block: [u32; 3],
    mark: Mark,
    arguments: Vec<u8>,
}

impl Kept {
    pub fn keep(&mut self, launch: &Launch, function: Function, mark: Mark, stream: Stream) {
        let mut arguments = std::mem::take(&mut self.arguments);
        // An empty struct has one byte in CUDA, and the driver reads it.
        arguments.resize(launch.argument_bytes.max(1), 0);
        crate::host_memory::copy(arguments.as_mut_ptr() as usize, launch.arguments as usize, launch.argument_bytes);
        *self = Self { stream, function, grid: launch.grid(), block: launch.block(), mark, arguments };
    }

    fn call(&self) -> Call {
        let parameters = [self.arguments.as_ptr().cast(), std::ptr::from_ref(&self.mark).cast()];
        Call { function: self.function, grid: self.grid, block: self.block, parameters }
    }
}

impl Launcher<Kept> for Context {
    type Graph = Graph;
    type Error = CallError;

    fn launch(&self, launch: &Kept) -> Result<(), CallError> {
        // SAFETY: the stream is live, and the launcher made the arguments for this kernel.
        unsafe { Context::launch(self, launch.call(), launch.stream) }
    }

    fn record(&self, launches: &[Kept]) -> Result<Graph, CallError> {
        // SAFETY: the launchers made the arguments for these kernels.
        unsafe { self.chain(launches.iter().map(Kept::call)) }
    }

    fn replay(&self, graph: &Graph, launches: &[Kept]) -> Result<(), CallError> {
        // SAFETY: launchers have just asked for the same kernels with the same arguments, on one live stream.
        unsafe { Context::replay(self, *graph, launches[0].stream) }
    }
}
