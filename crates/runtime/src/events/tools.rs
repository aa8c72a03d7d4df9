//! Profiling libraries: those linked with the program, and those that `ACC_PROFLIB` names.
#![allow(unsafe_code)]

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use libloading::Library;

use super::{Callback, Construct, Detail, Event, register, unregister};
use crate::accelerator::Cause;
use crate::error::{Error, Result};
use crate::program::{self, Origin};

type Register = extern "C" fn(i32, Option<Callback>, i32);
type Lookup = extern "C" fn(*const c_char) -> *const c_void;
type RegisterLibrary = unsafe extern "C" fn(Register, Register, Lookup);

const ENTRY: &[u8] = b"acc_register_library";

/// The stand-in for programs that link no tool. Defining it also makes the linker export a program's own.
#[unsafe(no_mangle)]
extern "C" fn acc_register_library(_: Register, _: Register, _: Lookup) {}

/// OpenACC defines no inquiry functions.
extern "C" fn look_up(_name: *const c_char) -> *const c_void {
    std::ptr::null()
}

/// Lets each tool register its callbacks, once.
pub fn load_tools() -> Result<()> {
    static LOADED: OnceLock<Result<()>> = OnceLock::new();
    LOADED.get_or_init(load).clone()
}

fn load() -> Result<()> {
    // SAFETY: OpenACC fixes the signature.
    if let Ok(entry) = unsafe { libloading::os::unix::Library::this().get::<RegisterLibrary>(ENTRY) } {
        // SAFETY: as above.
        unsafe { entry(register, unregister, look_up) };
    }
    let paths = std::env::var_os("ACC_PROFLIB").unwrap_or_default();
    let mut paths =
        paths.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii).filter(|path| !path.is_empty());
    paths
        .try_for_each(|path| load_library(OsStr::from_bytes(path)))
        .map_err(|error| Error::System(format!("cannot use a library that ACC_PROFLIB names: {error}")))
}

fn load_library(path: &OsStr) -> std::result::Result<(), libloading::Error> {
    // SAFETY: the user asked for this library, OpenACC fixes the signature, and it is never unloaded.
    unsafe {
        let library = std::mem::ManuallyDrop::new(Library::new(path)?);
        library.get::<RegisterLibrary>(ENTRY)?(register, unregister, look_up);
    }
    Ok(())
}

/// Arranges the last event, which tells tools to write what they have gathered.
pub fn announce_exit() {
    extern "C" fn announce() {
        let cause = Cause::synchronous(Origin::Call("exit"), Construct::RuntimeApi);
        super::call(Event::RuntimeShutdown as i32, None, &cause, Detail::IMPLICIT, 0);
        unregister(Event::None as i32, None, super::callbacks::TOGGLE);
    }
    program::at_exit(announce);
}
