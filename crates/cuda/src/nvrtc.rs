//! NVRTC, NVIDIA's compiler as a library. It needs no GPU, and threads may use it at once.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, NulError, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use crate::symbols::function_table;
use crate::{Version, locate};

type Status = c_int;
type Handle = *mut c_void;

function_table! {
    struct Functions {
        fn nvrtcGetErrorString(Status) -> *const c_char;
        fn nvrtcVersion(*mut c_int, *mut c_int) -> Status;
        fn nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
        fn nvrtcGetSupportedArchs(*mut c_int) -> Status;
        fn nvrtcCreateProgram(
            *mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
        ) -> Status;
        fn nvrtcDestroyProgram(*mut Handle) -> Status;
        fn nvrtcCompileProgram(Handle, c_int, *const *const c_char) -> Status;
        fn nvrtcGetProgramLogSize(Handle, *mut usize) -> Status;
        fn nvrtcGetProgramLog(Handle, *mut c_char) -> Status;
        fn nvrtcGetPTXSize(Handle, *mut usize) -> Status;
        fn nvrtcGetPTX(Handle, *mut c_char) -> Status;
        fn nvrtcGetCUBINSize(Handle, *mut usize) -> Status;
        fn nvrtcGetCUBIN(Handle, *mut c_char) -> Status;
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("NVRTC was not found ({reason})")]
pub struct NvrtcMissing {
    /// What the loader said of the best candidate.
    pub reason: String,
}

#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    #[error("the text or an option for NVRTC holds a zero byte")]
    ZeroByte(#[from] NulError),
    #[error("NVRTC failed with {status}\n{log}")]
    Failed { status: String, log: String },
}

pub struct Compiled {
    pub cubin: Vec<u8>,
    /// It ends in a zero byte.
    pub ptx: Vec<u8>,
    /// Warnings, and what `--ptxas-options=-v` reports.
    pub log: String,
}

pub struct Nvrtc {
    functions: Functions,
    path: PathBuf,
}

impl Nvrtc {
    /// Looks in `GANGWAY_NVRTC` if that is set. Otherwise in `nvrtc` under [`crate::data_folder`], `CUDA_HOME`,
    /// `CUDA_PATH`, `/usr/local/cuda` and the loader's path, in that order.
    pub fn load() -> Result<&'static Self, NvrtcMissing> {
        static LOADED: OnceLock<Result<Nvrtc, NvrtcMissing>> = OnceLock::new();
        LOADED.get_or_init(Self::search).as_ref().map_err(Clone::clone)
    }

    fn search() -> Result<Self, NvrtcMissing> {
        let mut first_error = None;
        for path in locate::nvrtc_candidates() {
            match Self::open(path) {
                Ok(nvrtc) => return Ok(nvrtc),
                Err(error) => first_error.get_or_insert(error.to_string()),
            };
        }
        Err(NvrtcMissing { reason: first_error.unwrap_or_default() })
    }

    fn open(path: PathBuf) -> Result<Self, libloading::Error> {
        if let Some(builtins) = locate::builtins_beside(&path) {
            // SAFETY: NVIDIA's libraries ask nothing of the program that loads them.
            std::mem::forget(unsafe { Library::new(builtins) }?);
        }
        // SAFETY: as above.
        let library = unsafe { Library::new(&path) }?;
        Ok(Self { functions: Functions::load(library)?, path })
    }

    /// A bare name if the loader's path held it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn version(&self) -> Version {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers, and fails only for null pointers.
        unsafe { (self.functions.nvrtcVersion)(&mut major, &mut minor) };
        Version { major: major as u32, minor: minor as u32 }
    }

    /// The compute capabilities that it compiles for, in rising order: 90 for 9.0.
    pub fn capabilities(&self) -> Vec<u32> {
        let mut count = 0;
        // SAFETY: it writes one integer.
        unsafe { (self.functions.nvrtcGetNumSupportedArchs)(&mut count) };
        let mut capabilities = vec![0u32; count as usize];
        // SAFETY: it writes `count` integers.
        unsafe { (self.functions.nvrtcGetSupportedArchs)(capabilities.as_mut_ptr().cast()) };
        capabilities
    }

    /// Compiles CUDA C for one compute capability. `name` stands for the file in the log.
    pub fn compile(
        &self,
        text: &str,
        name: &str,
        capability: u32,
        options: &[impl AsRef<str>],
    ) -> Result<Compiled, CompileError> {
        let architecture = format!("--gpu-architecture=sm_{capability}");
        let options = options.iter().map(AsRef::as_ref).chain([architecture.as_str()]);
        let options = options.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let program = Program::new(&self.functions, &CString::new(text)?, &CString::new(name)?)?;
        let log = program.compile(&options)?;
        Ok(Compiled {
            cubin: program.output(self.functions.nvrtcGetCUBINSize, self.functions.nvrtcGetCUBIN)?,
            ptx: program.output(self.functions.nvrtcGetPTXSize, self.functions.nvrtcGetPTX)?,
            log,
        })
    }
}

struct Program<'a> {
    functions: &'a Functions,
    handle: Handle,
}

impl<'a> Program<'a> {
    fn new(functions: &'a Functions, text: &CStr, name: &CStr) -> Result<Self, CompileError> {
        let mut handle = null_mut();
        // SAFETY: the strings are terminated, and there are no headers.
        let status =
            unsafe { (functions.nvrtcCreateProgram)(&mut handle, text.as_ptr(), name.as_ptr(), 0, null(), null()) };
        check(functions, status, "")?;
        Ok(Self { functions, handle })
    }

    /// Gives the log.
    fn compile(&self, options: &[CString]) -> Result<String, CompileError> {
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        // SAFETY: the program is live, and the array holds that many terminated strings.
        let status =
            unsafe { (self.functions.nvrtcCompileProgram)(self.handle, options.len() as c_int, options.as_ptr()) };
        let log = self.output(self.functions.nvrtcGetProgramLogSize, self.functions.nvrtcGetProgramLog)?;
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned();
        check(self.functions, status, &log)?;
        Ok(log)
    }

    fn output(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> Status,
        fill: unsafe extern "C" fn(Handle, *mut c_char) -> Status,
    ) -> Result<Vec<u8>, CompileError> {
        let mut length = 0;
        // SAFETY: the program is live.
        check(self.functions, unsafe { measure(self.handle, &mut length) }, "")?;
        let mut bytes = vec![0u8; length];
        // SAFETY: the buffer is as long as NVRTC asked.
        check(self.functions, unsafe { fill(self.handle, bytes.as_mut_ptr().cast()) }, "")?;
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and not used again.
        unsafe { (self.functions.nvrtcDestroyProgram)(&mut self.handle) };
    }
}

fn check(functions: &Functions, status: Status, log: &str) -> Result<(), CompileError> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: every status has a static name.
    let name = unsafe { CStr::from_ptr((functions.nvrtcGetErrorString)(status)) };
    Err(CompileError::Failed { status: name.to_string_lossy().into_owned(), log: log.to_owned() })
}
