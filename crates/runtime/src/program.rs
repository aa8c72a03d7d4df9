//! The static records that generated code hands over, and the list of its modules.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fmt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering};

use gangway_abi as abi;

use crate::error::{Error, Result};
use crate::lock;

/// A static C string. It is measured only when printed, which keeps that off the launch path.
#[derive(Clone, Copy)]
pub struct Text(usize);

impl Text {
    /// # Safety
    /// The string is null, or terminated and static.
    pub unsafe fn from_ptr(text: *const c_char) -> Self {
        if text.is_null() { c"".into() } else { Self(text as usize) }
    }

    pub fn as_ptr(self) -> *const c_char {
        self.0 as *const c_char
    }

    pub fn as_c_str(self) -> &'static CStr {
        // SAFETY: each constructor gives a static string.
        unsafe { CStr::from_ptr(self.as_ptr()) }
    }
}

impl From<&'static CStr> for Text {
    fn from(text: &'static CStr) -> Self {
        Self(text.as_ptr() as usize)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.as_c_str().to_string_lossy())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_c_str().fmt(f)
    }
}

/// Where a directive stands.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub file: Text,
    pub line: u32,
}

impl Site {
    /// # Safety
    /// `site` is one of generated code's.
    pub unsafe fn from_ptr(site: *const abi::Site) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self { file: Text::from_ptr((*site).file), line: (*site).line } }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// What asked the runtime for something.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Directive(Site),
    Call(&'static str),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Directive(site) => site.fmt(f),
            Self::Call(routine) => f.write_str(routine),
        }
    }
}

/// The device code of one source file. Its `state` may change at any time, so fields are read one by one.
#[derive(Clone, Copy)]
pub struct Module(*mut abi::Module);

pub struct Image<'a> {
    pub capability: u32,
    pub is_ptx: bool,
    pub bytes: &'a [u8],
}

impl Module {
    /// # Safety
    /// `module` is one of generated code's.
    pub unsafe fn from_ptr(module: *mut abi::Module) -> Self {
        Self(module)
    }

    pub fn source(self) -> Text {
        // SAFETY: the record and its strings are static.
        unsafe { Text::from_ptr((*self.0).source) }
    }

    /// The CUDA text and its options.
    pub fn cuda(self) -> Option<(Text, Text)> {
        // SAFETY: the record and its strings are static.
        unsafe {
            let text = (*self.0).cuda_text;
            (!text.is_null()).then(|| (Text::from_ptr(text), Text::from_ptr((*self.0).cuda_options)))
        }
    }

    pub fn images(self) -> Vec<Image<'static>> {
        // SAFETY: the record, its images and their bytes are static.
        unsafe {
            let view = |image: &abi::Image| Image {
                capability: image.capability,
                is_ptx: image.is_ptx != 0,
                bytes: slice(image.bytes.cast(), image.length as usize),
            };
            slice((*self.0).images, (*self.0).image_count as usize).iter().map(view).collect()
        }
    }

    pub fn state(self) -> &'static AtomicPtr<c_void> {
        // SAFETY: the record is static, and only the runtime touches this field.
        unsafe { AtomicPtr::from_ptr(&raw mut (*self.0).state) }
    }
}

#[derive(Clone, Copy)]
pub struct Kernel(*mut abi::Kernel);

impl Kernel {
    /// # Safety
    /// `kernel` is one of generated code's.
    pub unsafe fn from_ptr(kernel: *mut abi::Kernel) -> Self {
        Self(kernel)
    }

    pub fn name(self) -> Text {
        // SAFETY: the record and its name are static.
        unsafe { Text::from_ptr((*self.0).name) }
    }

    pub fn synchronizes(self) -> bool {
        // SAFETY: the record is static.
        unsafe { (*self.0).flags & abi::KernelFlag::Synchronizes as u32 != 0 }
    }

    pub fn emu_entry(self) -> Option<abi::EmuEntry> {
        // SAFETY: the field is null or an entry.
        unsafe { std::mem::transmute((*self.0).emu) }
    }

    /// For any processor, for AVX2 and for AVX-512.
    pub fn cpu_entries(self) -> [Option<abi::CpuEntry>; 3] {
        // SAFETY: each field is null or an entry.
        unsafe { std::mem::transmute([(*self.0).cpu, (*self.0).cpu_avx2, (*self.0).cpu_avx512]) }
    }

    pub fn state(self) -> &'static AtomicPtr<c_void> {
        // SAFETY: the record is static, and only the runtime touches this field.
        unsafe { AtomicPtr::from_ptr(&raw mut (*self.0).state) }
    }
}

/// A C array, which may be null if it is empty.
///
/// # Safety
/// `count` elements stay readable at `start` for `'a`.
pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

struct Registered {
    targets: u32,
    startup: Option<abi::StartupEntry>,
}

static MODULES: Mutex<Vec<Registered>> = Mutex::new(Vec::new());
static MODULE_COUNT: AtomicUsize = AtomicUsize::new(0);
static FLAGS: AtomicU32 = AtomicU32::new(0);

pub fn register(module: Module) -> Result<()> {
    // SAFETY: the record is static, and every version starts with these fields.
    let (version, targets) = unsafe { ((*module.0).version, (*module.0).targets) };
    if version > abi::VERSION {
        return Err(Error::NewerProgram { file: module.source(), version });
    }
    // SAFETY: the field is null or an entry.
    let startup = unsafe { std::mem::transmute::<*const c_void, Option<abi::StartupEntry>>((*module.0).startup) };
    // SAFETY: the record is static.
    FLAGS.fetch_or(unsafe { (*module.0).flags }, Ordering::Relaxed);
    let mut modules = lock(&MODULES);
    modules.push(Registered { targets, startup });
    MODULE_COUNT.store(modules.len(), Ordering::Release);
    Ok(())
}

#[inline]
pub fn module_count() -> usize {
    MODULE_COUNT.load(Ordering::Acquire)
}

/// Whether any module was built with it.
#[inline]
pub fn has_flag(flag: abi::ModuleFlag) -> bool {
    FLAGS.load(Ordering::Relaxed) & flag as u32 != 0
}

/// Maps one module's `declare` data on the current device.
pub fn run_startup(index: usize) {
    let startup = lock(&MODULES)[index].startup;
    if let Some(startup) = startup {
        // SAFETY: generated code asks nothing of its caller.
        unsafe { startup() }
    }
}

/// The `Target` bits that all modules share. If they share none, those that any has, so that the error comes at
/// a construct that cannot run, and names it.
pub fn targets() -> u32 {
    let (all, any) =
        lock(&MODULES).iter().fold((!0, 0), |(all, any), module| (all & module.targets, any | module.targets));
    if all == 0 { any } else { all }
}

/// Handlers run last first, so one that is added after a device has started runs before its driver ends.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler takes nothing and cannot unwind.
    unsafe { libc::atexit(handler) };
}

pub fn is_main_thread() -> bool {
    // SAFETY: both calls only read.
    unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() }
}
