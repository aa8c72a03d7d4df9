//! The routines of openacc_lib.h that differ from C's: they take descriptors, or count from one.

use super::c_api::wait_any;
use super::descriptor::Descriptor;
use super::routines::{self, Call, Verb};
use crate::error::Result;
use crate::report::or_stop;
use crate::work::Direction;

/// Exports each `acc_NAME` as `gangway_f_NAME`. `|call|` names the routine's `Call` in its body.
macro_rules! routines {
    ($(fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $result:ty)? = |$call:pat_param| $body:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("gangway_f_", stringify!($name)))]
            extern "C" fn exported($($parameter: $ty),*) $(-> $result)? {
                let call = Call::new(concat!("acc_", stringify!($name)));
                let $call = call;
                or_stop(call.origin, || $body)
            }
        };
    )*};
}

/// Exports the three forms of each data routine: with an optional length, with a queue, and with both.
macro_rules! data_routines {
    ($($name:literal => $verb:expr,)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("gangway_f_", $name))]
            extern "C" fn at_once(data: &Descriptor, bytes: Option<&Descriptor>) {
                apply(Call::new(concat!("acc_", $name)), $verb, data, bytes);
            }

            #[unsafe(export_name = concat!("gangway_f_", $name, "_async"))]
            extern "C" fn queued(data: &Descriptor, queue: i32) {
                queued_bytes(data, None, queue);
            }

            #[unsafe(export_name = concat!("gangway_f_", $name, "_bytes_async"))]
            extern "C" fn queued_bytes(data: &Descriptor, bytes: Option<&Descriptor>, queue: i32) {
                apply(Call::new(concat!("acc_", $name, "_async")).on(queue), $verb, data, bytes);
            }
        };
    )*};
}

data_routines! {
    "copyin" => Verb::COPYIN,
    "create" => Verb::CREATE,
    "copyout" => Verb::COPYOUT,
    "copyout_finalize" => Verb::COPYOUT_FINALIZE,
    "delete" => Verb::DELETE,
    "delete_finalize" => Verb::DELETE_FINALIZE,
    "update_device" => Verb::UPDATE_DEVICE,
    "update_self" => Verb::UPDATE_SELF,
}

routines! {
    fn pcopyin(data: &Descriptor, bytes: Option<&Descriptor>) = |call| move_data(call, Verb::COPYIN, data, bytes);
    fn present_or_copyin(data: &Descriptor, bytes: Option<&Descriptor>) =
        |call| move_data(call, Verb::COPYIN, data, bytes);
    fn pcreate(data: &Descriptor, bytes: Option<&Descriptor>) = |call| move_data(call, Verb::CREATE, data, bytes);
    fn present_or_create(data: &Descriptor, bytes: Option<&Descriptor>) =
        |call| move_data(call, Verb::CREATE, data, bytes);
    fn is_present(data: &Descriptor, bytes: Option<&Descriptor>) -> i32 =
        |call| call.is_present(data.address(), length(data, bytes)?).map(i32::from);
    fn map_data(data: &Descriptor, device: usize, bytes: &Descriptor) =
        |call| call.map(data.address(), device, bytes.as_size()?);
    fn unmap_data(data: &Descriptor) = |call| call.unmap(data.address());
    fn deviceptr(data: &Descriptor) -> usize = |call| call.device_address(data.address());
    fn malloc(bytes: &Descriptor) -> usize = |call| call.allocate(bytes.as_size()?);
    fn memcpy_to_device(to: usize, from: &Descriptor, bytes: &Descriptor) =
        |call| call.transfer(Direction::Upload, from.address(), to, bytes.as_size()?);
    fn memcpy_to_device_async(to: usize, from: &Descriptor, bytes: &Descriptor, queue: i32) =
        |call| call.on(queue).transfer(Direction::Upload, from.address(), to, bytes.as_size()?);
    fn memcpy_from_device(to: &Descriptor, from: usize, bytes: &Descriptor) =
        |call| call.transfer(Direction::Download, to.address(), from, bytes.as_size()?);
    fn memcpy_from_device_async(to: &Descriptor, from: usize, bytes: &Descriptor, queue: i32) =
        |call| call.on(queue).transfer(Direction::Download, to.address(), from, bytes.as_size()?);
    fn memcpy_device(to: usize, from: usize, bytes: &Descriptor) =
        |call| call.copy_on_device(to, from, bytes.as_size()?);
    fn memcpy_device_async(to: usize, from: usize, bytes: &Descriptor, queue: i32) =
        |call| call.on(queue).copy_on_device(to, from, bytes.as_size()?);
    fn memcpy_d2d(to: &Descriptor, from: &Descriptor, bytes: &Descriptor, into: i32, out_of: i32) =
        |call| call.copy_between_devices((to.address(), into), (from.address(), out_of), bytes.as_size()?);
    fn memcpy_d2d_async(to: &Descriptor, from: &Descriptor, bytes: &Descriptor, into: i32, out_of: i32, queue: i32) =
        |call| call.on(queue).copy_between_devices((to.address(), into), (from.address(), out_of), bytes.as_size()?);
    fn wait_any(count: i32, queues: *const i32) -> i32 = |call| wait_any(call, None, count, queues, 1);
    fn wait_any_device(count: i32, queues: *const i32, device: i32) -> i32 =
        |call| wait_any(call, Some(device), count, queues, 1);
    fn get_property_string(number: i32, kind: i32, property: i32, string: &Descriptor) = |_| {
        string.assign_text(routines::text_property(number, kind, property).unwrap_or_default().to_bytes());
        Ok(())
    };
}

fn apply(call: Call, verb: Verb, data: &Descriptor, bytes: Option<&Descriptor>) {
    or_stop(call.origin, || move_data(call, verb, data, bytes));
}

fn move_data(call: Call, verb: Verb, data: &Descriptor, bytes: Option<&Descriptor>) -> Result<()> {
    call.data(verb, data.address(), length(data, bytes)?).map(drop)
}

fn length(data: &Descriptor, bytes: Option<&Descriptor>) -> Result<usize> {
    bytes.map_or_else(|| data.contiguous_bytes(), Descriptor::as_size)
}
