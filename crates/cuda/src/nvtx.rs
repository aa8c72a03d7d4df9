//! NVTX ranges, which Nsight shows. NVTX has no library: a profiler names its own in the environment, and that fills
//! the tables of whoever asks. The layouts are those of NVTX 3's `nvtxTypes.h`.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{from_ref, null, null_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};

const EXPORT_CALLBACKS: u32 = 1;
const EXPORT_VERSION: u32 = 3;
const MODULE_CORE: usize = 1;
const MODULES: usize = 7;
/// As many as the largest module has.
const FUNCTIONS: usize = 16;
const RANGE_PUSH_ASCII: usize = 9;
const RANGE_POP: usize = 11;

type Slot = AtomicPtr<c_void>;

static SLOTS: [[Slot; FUNCTIONS]; MODULES] = [const { [const { Slot::new(null_mut()) }; FUNCTIONS] }; MODULES];

#[repr(C)]
struct Callbacks {
    bytes: usize,
    function_table: extern "C" fn(c_uint, Option<&mut *const Option<&Slot>>, Option<&mut c_uint>) -> c_int,
}

#[repr(C)]
struct Version {
    bytes: usize,
    version: u32,
    reserved: u32,
    set_tools_version: extern "C" fn(u32),
}

extern "C" fn export_table(which: u32) -> *const c_void {
    extern "C" fn set_tools_version(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { bytes: size_of::<Callbacks>(), function_table };
    static VERSION: Version = Version { bytes: size_of::<Version>(), version: 3, reserved: 0, set_tools_version };
    match which {
        EXPORT_CALLBACKS => from_ref(&CALLBACKS).cast(),
        EXPORT_VERSION => from_ref(&VERSION).cast(),
        _ => null(),
    }
}

/// A table holds the address of each slot, and then a null.
extern "C" fn function_table(
    module: c_uint,
    table: Option<&mut *const Option<&Slot>>,
    size: Option<&mut c_uint>,
) -> c_int {
    let Some(slots) = SLOTS.get(module as usize).filter(|_| module != 0) else { return 0 };
    if let Some(table) = table {
        *table = slots.iter().map(Some).chain([None]).collect::<Vec<_>>().leak().as_ptr();
    }
    if let Some(size) = size {
        *size = FUNCTIONS as c_uint;
    }
    1
}

/// The profiler that is watching this process.
#[repr(C)]
pub struct Nvtx {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
}

impl Nvtx {
    #[inline]
    pub fn attached() -> Option<&'static Self> {
        static ATTACHED: LazyLock<Option<Nvtx>> = LazyLock::new(Nvtx::attach);
        ATTACHED.as_ref()
    }

    fn attach() -> Option<Self> {
        type Initialize = unsafe extern "C" fn(extern "C" fn(u32) -> *const c_void) -> c_int;
        let path = std::env::var_os("NVTX_INJECTION64_PATH")?;
        // SAFETY: the user's profiler named the library, NVTX fixes the signatures, and it is never unloaded.
        unsafe {
            let library = std::mem::ManuallyDrop::new(libloading::Library::new(path).ok()?);
            let is_ready = library.get::<Initialize>(b"InitializeInjectionNvtx2").ok()?(export_table) != 0;
            let [push, pop] = [RANGE_PUSH_ASCII, RANGE_POP].map(|id| SLOTS[MODULE_CORE][id].load(Ordering::Acquire));
            (is_ready && !push.is_null() && !pop.is_null()).then(|| std::mem::transmute_copy(&[push, pop]))
        }
    }

    pub fn push(&self, name: &CStr) {
        // SAFETY: the name is terminated, and the tool copies it.
        unsafe { (self.push)(name.as_ptr()) };
    }

    /// Ends the calling thread's innermost range.
    pub fn pop(&self) {
        // SAFETY: it takes nothing.
        unsafe { (self.pop)() };
    }
}
