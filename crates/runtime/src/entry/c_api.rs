//! The routines of openacc.h. Addresses are taken as numbers, which C passes as it does pointers.

use std::ffi::{CStr, c_char};

use gangway_abi::device_type;

use super::routines::{self, Call, Verb};
use crate::error::{Error, Result};
use crate::events::{self, Callback};
use crate::program::slice;
use crate::report::or_stop;
use crate::work::Direction;
use crate::{directive, selection};

/// Exports each routine under its standard name, and with the prefix `gangway_`, which the headers use because
/// libgomp has the standard names too. `|call|` names the routine's `Call` in its body.
macro_rules! routines {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)? = |$call:pat_param| $body:expr;)*) => {$(
        const _: () = {
            #[allow(clippy::too_many_arguments, reason = "the standards give the signatures")]
            fn run($($parameter: $ty),*) $(-> $result)? {
                let call = Call::new(stringify!($name));
                let $call = call;
                or_stop(call.origin, || $body)
            }

            #[unsafe(no_mangle)]
            extern "C" fn $name($($parameter: $ty),*) $(-> $result)? {
                run($($parameter),*)
            }

            #[unsafe(export_name = concat!("gangway_", stringify!($name)))]
            extern "C" fn prefixed($($parameter: $ty),*) $(-> $result)? {
                run($($parameter),*)
            }
        };
    )*};
}
pub(super) use routines as export;

// Devices.
routines! {
    fn acc_get_num_devices(kind: i32) -> i32 = |_| Ok(routines::device_count(kind));
    fn acc_set_device_type(kind: i32) = |call| directive::set_device(call.origin, kind, None);
    fn acc_get_device_type() -> i32 = |_| selection::current_kind().map(|kind| kind.device_type());
    fn acc_set_device_num(number: i32, kind: i32) =
        |call| directive::set_device(call.origin, kind, Some(number.into()));
    fn acc_get_device_num(kind: i32) -> i32 = |_| Ok(routines::device_number(kind));
    fn acc_get_property(number: i32, kind: i32, property: i32) -> usize =
        |_| routines::integer_property(number, kind, property);
    fn acc_get_property_string(number: i32, kind: i32, property: i32) -> *const c_char =
        |_| Ok(routines::text_property(number, kind, property).map_or(std::ptr::null(), CStr::as_ptr));
    fn acc_init(kind: i32) = |call| directive::init(call.origin, kind, None);
    fn acc_init_device(number: i32, kind: i32) = |call| directive::init(call.origin, kind, Some(number.into()));
    fn acc_shutdown(kind: i32) = |call| directive::shut_down(call.origin, kind, None);
    fn acc_shutdown_device(number: i32, kind: i32) =
        |call| directive::shut_down(call.origin, kind, Some(number.into()));
    fn acc_on_device(kind: i32) -> i32 = |_| Ok((kind == device_type::HOST).into());
}

// Queues.
routines! {
    fn acc_async_test(awaited: i32) -> i32 = |call| call.test(None, Some(awaited));
    fn acc_async_test_device(awaited: i32, device: i32) -> i32 = |call| call.test(Some(device), Some(awaited));
    fn acc_async_test_all() -> i32 = |call| call.test(None, None);
    fn acc_async_test_all_device(device: i32) -> i32 = |call| call.test(Some(device), None);
    fn acc_wait(awaited: i32) = |call| call.wait(None, Some(awaited));
    fn acc_async_wait(awaited: i32) = |call| call.wait(None, Some(awaited));
    fn acc_wait_device(awaited: i32, device: i32) = |call| call.wait(Some(device), Some(awaited));
    fn acc_wait_all() = |call| call.wait(None, None);
    fn acc_async_wait_all() = |call| call.wait(None, None);
    fn acc_wait_all_device(device: i32) = |call| call.wait(Some(device), None);
    fn acc_wait_async(awaited: i32, queue: i32) = |call| call.on(queue).wait(None, Some(awaited));
    fn acc_wait_device_async(awaited: i32, queue: i32, device: i32) =
        |call| call.on(queue).wait(Some(device), Some(awaited));
    fn acc_wait_all_async(queue: i32) = |call| call.on(queue).wait(None, None);
    fn acc_wait_all_device_async(queue: i32, device: i32) = |call| call.on(queue).wait(Some(device), None);
    fn acc_wait_any(count: i32, queues: *const i32) -> i32 = |call| wait_any(call, None, count, queues, 0);
    fn acc_wait_any_device(count: i32, queues: *const i32, device: i32) -> i32 =
        |call| wait_any(call, Some(device), count, queues, 0);
    fn acc_get_default_async() -> i32 = |_| Ok(selection::default_queue() as i32);
    fn acc_set_default_async(queue: i32) = |_| selection::set_default_queue(queue.into());
}

// Present data.
routines! {
    fn acc_copyin(data: usize, bytes: usize) -> usize = |call| call.data(Verb::COPYIN, data, bytes);
    fn acc_pcopyin(data: usize, bytes: usize) -> usize = |call| call.data(Verb::COPYIN, data, bytes);
    fn acc_present_or_copyin(data: usize, bytes: usize) -> usize = |call| call.data(Verb::COPYIN, data, bytes);
    fn acc_create(data: usize, bytes: usize) -> usize = |call| call.data(Verb::CREATE, data, bytes);
    fn acc_pcreate(data: usize, bytes: usize) -> usize = |call| call.data(Verb::CREATE, data, bytes);
    fn acc_present_or_create(data: usize, bytes: usize) -> usize = |call| call.data(Verb::CREATE, data, bytes);
    fn acc_copyout(data: usize, bytes: usize) = |call| call.data(Verb::COPYOUT, data, bytes).map(drop);
    fn acc_copyout_finalize(data: usize, bytes: usize) =
        |call| call.data(Verb::COPYOUT_FINALIZE, data, bytes).map(drop);
    fn acc_delete(data: usize, bytes: usize) = |call| call.data(Verb::DELETE, data, bytes).map(drop);
    fn acc_delete_finalize(data: usize, bytes: usize) = |call| call.data(Verb::DELETE_FINALIZE, data, bytes).map(drop);
    fn acc_update_device(data: usize, bytes: usize) = |call| call.data(Verb::UPDATE_DEVICE, data, bytes).map(drop);
    fn acc_update_self(data: usize, bytes: usize) = |call| call.data(Verb::UPDATE_SELF, data, bytes).map(drop);
    fn acc_copyin_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::COPYIN, data, bytes).map(drop);
    fn acc_create_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::CREATE, data, bytes).map(drop);
    fn acc_copyout_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::COPYOUT, data, bytes).map(drop);
    fn acc_copyout_finalize_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::COPYOUT_FINALIZE, data, bytes).map(drop);
    fn acc_delete_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::DELETE, data, bytes).map(drop);
    fn acc_delete_finalize_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::DELETE_FINALIZE, data, bytes).map(drop);
    fn acc_update_device_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::UPDATE_DEVICE, data, bytes).map(drop);
    fn acc_update_self_async(data: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).data(Verb::UPDATE_SELF, data, bytes).map(drop);
    fn acc_map_data(host: usize, device: usize, bytes: usize) = |call| call.map(host, device, bytes);
    fn acc_unmap_data(host: usize) = |call| call.unmap(host);
    fn acc_deviceptr(host: usize) -> usize = |call| call.device_address(host);
    fn acc_hostptr(device: usize) -> usize = |call| call.host_address(device);
    fn acc_is_present(data: usize, bytes: usize) -> i32 = |call| call.is_present(data, bytes).map(i32::from);
    fn acc_attach(holder: usize) = |call| call.pointer(Verb::ATTACH, holder);
    fn acc_attach_async(holder: usize, queue: i32) = |call| call.on(queue).pointer(Verb::ATTACH, holder);
    fn acc_detach(holder: usize) = |call| call.pointer(Verb::DETACH, holder);
    fn acc_detach_async(holder: usize, queue: i32) = |call| call.on(queue).pointer(Verb::DETACH, holder);
    fn acc_detach_finalize(holder: usize) = |call| call.pointer(Verb::DETACH_FINALIZE, holder);
    fn acc_detach_finalize_async(holder: usize, queue: i32) =
        |call| call.on(queue).pointer(Verb::DETACH_FINALIZE, holder);
}

// Device memory.
routines! {
    fn acc_malloc(bytes: usize) -> usize = |call| call.allocate(bytes);
    fn acc_free(address: usize) = |call| call.free(address);
    fn acc_memcpy_to_device(to: usize, from: usize, bytes: usize) =
        |call| call.transfer(Direction::Upload, from, to, bytes);
    fn acc_memcpy_to_device_async(to: usize, from: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).transfer(Direction::Upload, from, to, bytes);
    fn acc_memcpy_from_device(to: usize, from: usize, bytes: usize) =
        |call| call.transfer(Direction::Download, to, from, bytes);
    fn acc_memcpy_from_device_async(to: usize, from: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).transfer(Direction::Download, to, from, bytes);
    fn acc_memcpy_device(to: usize, from: usize, bytes: usize) = |call| call.copy_on_device(to, from, bytes);
    fn acc_memcpy_device_async(to: usize, from: usize, bytes: usize, queue: i32) =
        |call| call.on(queue).copy_on_device(to, from, bytes);
    fn acc_memcpy_d2d(to: usize, from: usize, bytes: usize, to_device: i32, from_device: i32) =
        |call| call.copy_between_devices((to, to_device), (from, from_device), bytes);
    fn acc_memcpy_d2d_async(to: usize, from: usize, bytes: usize, to_device: i32, from_device: i32, queue: i32) =
        |call| call.on(queue).copy_between_devices((to, to_device), (from, from_device), bytes);
}

/// For the layer that `-stage-mpi` links.
#[unsafe(no_mangle)]
extern "C" fn gangway_is_device_address(address: usize) -> i32 {
    or_stop(Call::new("MPI").origin, || routines::is_device_address(address)).into()
}

// CUDA's handles. A `CUdevice` is its ordinal.
routines! {
    fn acc_get_current_cuda_device() -> usize =
        |call| Ok(call.on_nvidia(|work| Ok(work.accelerator.number))?.unwrap_or(0));
    fn acc_get_current_cuda_context() -> usize =
        |call| Ok(call.on_nvidia(|work| work.device().cuda_context())?.flatten().unwrap_or(0));
    fn acc_get_cuda_stream(queue: i32) -> usize =
        |call| Ok(call.on(queue).on_nvidia(|work| work.expose_stream())?.map_or(0, |stream| stream.0));
    fn acc_set_cuda_stream(queue: i32, stream: usize) = |call| call.on(queue).set_stream(stream);
}

// The routines of acc_callback.h.
routines! {
    fn acc_callback_register(event: i32, callback: Option<Callback>, how: i32) = |_| {
        events::register(event, callback, how);
        Ok(())
    };
    fn acc_callback_unregister(event: i32, callback: Option<Callback>, how: i32) = |_| {
        events::unregister(event, callback, how);
        Ok(())
    };
    fn acc_prof_register(event: i32, callback: Option<Callback>, how: i32) = |_| {
        events::register(event, callback, how);
        Ok(())
    };
    fn acc_prof_unregister(event: i32, callback: Option<Callback>, how: i32) = |_| {
        events::unregister(event, callback, how);
        Ok(())
    };
}

/// Gives -1, or an index that counts from `first`.
pub fn wait_any(call: Call, device: Option<i32>, count: i32, queues: *const i32, first: i32) -> Result<i32> {
    let count = usize::try_from(count).map_err(|_| Error::InvalidArgument(format!("`count` is {count}")))?;
    // SAFETY: the routine's contract.
    let queues = unsafe { slice(queues, count) };
    Ok(call.wait_any(device, queues)?.map_or(-1, |index| first + index))
}
