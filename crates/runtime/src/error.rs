//! What stops a program. Each message says what is wrong, then the mend.

use std::fmt;

use gangway_cuda::CallError;

use crate::device::Kind;
use crate::program::{Origin, Site, Text};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0} is not present on the device\n  help: send it first, with `enter data copyin` or an enclosing `data` \
         construct"
    )]
    NotPresent(Variable),
    #[error(
        "{0} points to host memory that is not present on the device\n  help: give its extent in a data clause, as \
         in `copy({name}[0:n])`", name = .0.name
    )]
    TargetNotPresent(Variable),
    #[error(
        "{wanted} is only partly present on the device: it overlaps {present}\n  help: send the whole array first, \
         or name a section inside the present one. If that data was freed, it lacks an `exit data`"
    )]
    PartlyPresent { wanted: Variable, present: Holding },
    #[error(
        "{wanted} is on the device in separate pieces, one of them {present}\n  help: send it in one piece, or name \
         the piece that this construct uses in a `present` clause"
    )]
    InPieces { wanted: Variable, present: Holding },
    #[error("the data is already present on the device, as {0}")]
    AlreadyPresent(Holding),
    #[error("a `data` or compute construct still uses {0}")]
    StillInUse(Holding),
    #[error(
        "`{name}` holds the host address {address:#x}, where a device address is needed\n  help: get one from \
         `acc_malloc` or `host_data use_device`, or name the data in `copy` or `present`"
    )]
    HostAddress { name: Text, address: usize },
    #[error(
        "out of device memory: {wanted} does not fit in the {} that are free of {}{holders}\n  help: delete data \
         that is no longer needed, or work on it in pieces", Bytes(*.free), Bytes(*.total)
    )]
    OutOfMemory { wanted: Variable, free: usize, total: usize, holders: String },
    #[error("cannot pin {0} of host memory for a transfer")]
    OutOfPinnedMemory(Bytes),
    #[error("the section of `{name}` {fault}")]
    InvalidSection { name: Text, fault: &'static str },
    #[error("`{0}` is a null pointer")]
    NullPointer(&'static str),
    #[error("{0}")]
    InvalidArgument(String),
    #[error("{0} is not a queue: use a number from 0 up, `acc_async_noval` or `acc_async_sync`")]
    InvalidQueue(i64),
    #[error("there is no {kind} device number {number}: there are {count}, numbered from 0")]
    NoSuchDevice { kind: Kind, number: i64, count: usize },
    #[error("no device of type {0} is available")]
    NoSuchType(i32),
    #[error(
        "no GPU can be used: {0}\n  help: to run on the CPU, build with `-acc` or `-acc=multicore`, or set \
         ACC_DEVICE_TYPE=host"
    )]
    NoGpu(String),
    #[error("{what} was not built for the {kind} device\n  help: build it with `-acc={}`", .kind.flag())]
    NotBuiltFor { what: String, kind: Kind },
    #[error(
        "{file} has no code for this GPU (compute capability {}.{}): {reason}\n  help: rebuild it with \
         `-gpu=cc{capability}`, or install NVRTC here (`gangway info` says how)", .capability / 10, .capability % 10
    )]
    NoImage { file: Text, capability: u32, reason: String },
    #[error("{file} was built for version {version} of Gangway's runtime, newer than this one")]
    NewerProgram { file: Text, version: u32 },
    #[error("CUDA's {call}{}", CudaHelp(call, *.queued))]
    Cuda {
        call: CallError,
        queued: Option<Site>,
        /// The construct that failed, if the host had gone on from it.
        culprit: Option<Site>,
    },
    #[error("{name}={value} is not understood: it must be {expected}")]
    BadVariable { name: String, value: String, expected: &'static str },
    #[error("{0}")]
    System(String),
    #[error("{0}")]
    Execution(String),
    #[error("internal error: {0}\n  help: this is a fault in Gangway; please report it")]
    Internal(String),
}

/// The values of `acc_error_t`.
#[derive(Clone, Copy)]
pub enum Code {
    Other = 1,
    System = 2,
    Execution = 3,
    DeviceUnavailable = 6,
    DeviceTypeUnavailable = 7,
    WrongDeviceType = 8,
    OutOfMemory = 9,
    NotPresent = 10,
    PartlyPresent = 11,
    Present = 12,
    InvalidArgument = 13,
    InvalidAsync = 14,
    InvalidNullPointer = 15,
    InvalidDataSection = 16,
}

impl Error {
    pub fn code(&self) -> Code {
        match self {
            Self::NotPresent(_) | Self::TargetNotPresent(_) => Code::NotPresent,
            Self::PartlyPresent { .. } | Self::InPieces { .. } => Code::PartlyPresent,
            Self::AlreadyPresent(_) | Self::StillInUse(_) => Code::Present,
            Self::OutOfMemory { .. } => Code::OutOfMemory,
            Self::InvalidSection { .. } => Code::InvalidDataSection,
            Self::NullPointer(_) => Code::InvalidNullPointer,
            Self::HostAddress { .. } | Self::InvalidArgument(_) => Code::InvalidArgument,
            Self::InvalidQueue(_) => Code::InvalidAsync,
            Self::NoSuchDevice { .. } => Code::DeviceUnavailable,
            Self::NoSuchType(_) | Self::NoGpu(_) => Code::DeviceTypeUnavailable,
            Self::NotBuiltFor { .. } | Self::NoImage { .. } => Code::WrongDeviceType,
            Self::Cuda { .. } | Self::Execution(_) => Code::Execution,
            Self::OutOfPinnedMemory(_) | Self::System(_) => Code::System,
            Self::NewerProgram { .. } | Self::BadVariable { .. } | Self::Internal(_) => Code::Other,
        }
    }
}

/// Host data that a directive or a call names.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Text,
    pub address: usize,
    pub bytes: usize,
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { name, address, bytes } = *self;
        match (address, bytes) {
            (_, 0) => write!(f, "`{name}` ({address:#x})"),
            (0, _) => write!(f, "`{name}` ({})", Bytes(bytes)),
            _ => write!(f, "`{name}` ({} at {address:#x})", Bytes(bytes)),
        }
    }
}

/// Data that is on the device, and what put it there.
#[derive(Clone, Copy, Debug)]
pub struct Holding {
    pub variable: Variable,
    pub origin: Origin,
}

impl fmt::Display for Holding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} from {}", self.variable, self.origin)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            bytes if bytes < 1 << 20 => write!(f, "{bytes} bytes"),
            bytes if bytes < 1 << 30 => write!(f, "{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
            bytes => write!(f, "{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
        }
    }
}

struct CudaHelp<'a>(&'a CallError, Option<Site>);

impl fmt::Display for CudaHelp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.lacks_resources() {
            return write!(f, "\n  help: lower `vector_length` or `num_workers`, or use `-gpu=maxregcount:N`");
        }
        if self.0.is_stop() {
            return write!(f, "\n  note: a kernel stopped the program, at the line and for the reason printed above");
        }
        if !self.0.is_kernel_fault() {
            return Ok(());
        }
        if let Some(site) = self.1 {
            write!(f, "\n  note: the fault may lie in an asynchronous kernel; the last was launched at {site}")?;
            write!(f, "\n  help: set GANGWAY_SYNCHRONOUS=1 to stop at the construct that fails")?;
        }
        write!(f, "\n  help: a deeply recursive routine needs a larger GANGWAY_CUDA_STACKSIZE")?;
        write!(f, "\n  help: check the subscripts against the data clauses, or try the emulator (`-acc=emu`)")
    }
}
