//! Kernel launches, one at a time or as a recorded chain.
#![allow(unsafe_code)]

use std::ffi::{c_uint, c_void};
use std::ptr::{null, null_mut};

use crate::context::{Context, Function, Stream};
use crate::driver::{CallError, call};

/// A `CUgraphExec`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Graph(usize);

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
pub(crate) struct KernelNode {
    function: Function,
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
}

pub struct Call {
    pub function: Function,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Where the values are. The driver reads as many as the kernel has.
    pub parameters: [*const c_void; 2],
}

impl Context {
    /// # Safety
    /// The stream is live, and the parameters are fit for the kernel.
    #[inline]
    pub unsafe fn launch(&self, call: Call, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        let Call { function, grid: [gx, gy, gz], block: [bx, by, bz], mut parameters } = call;
        let parameters = parameters.as_mut_ptr().cast();
        // SAFETY: the caller's promise. The driver copies the parameters before it returns.
        unsafe {
            call!(self.driver, cuLaunchKernel(function, gx, gy, gz, bx, by, bz, 0, stream, parameters, null_mut()))
        }
    }

    /// A graph that makes the calls in turn. It is never destroyed.
    ///
    /// # Safety
    /// The parameters are fit for the kernels.
    pub unsafe fn chain(&self, calls: impl Iterator<Item = Call>) -> Result<Graph, CallError> {
        self.make_current()?;
        let (mut plan, mut graph, mut previous) = (0, Graph(0), None);
        // SAFETY: each call writes one handle, and copies what it is given. The rest is the caller's promise.
        unsafe {
            call!(self.driver, cuGraphCreate(&mut plan, 0))?;
            for Call { function, grid, block, mut parameters } in calls {
                let parameters = parameters.as_mut_ptr().cast();
                let kernel = KernelNode { function, grid, block, shared_bytes: 0, parameters, extra: null_mut() };
                let (mut node, after) = (0, previous.as_ref().map_or(null(), std::ptr::from_ref));
                call!(self.driver, cuGraphAddKernelNode(&mut node, plan, after, previous.iter().len(), &kernel))?;
                previous = Some(node);
            }
            call!(self.driver, cuGraphInstantiate_v2(&mut graph, plan, null_mut(), null_mut(), 0))?;
            call!(self.driver, cuGraphDestroy(plan))?;
        }
        Ok(graph)
    }

    /// # Safety
    /// The stream is live, and the calls' parameters are still fit for their kernels.
    pub unsafe fn replay(&self, graph: Graph, stream: Stream) -> Result<(), CallError> {
        self.make_current()?;
        // SAFETY: the caller's promise.
        unsafe { call!(self.driver, cuGraphLaunch(graph, stream)) }
    }
}
