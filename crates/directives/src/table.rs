//! What may be written where. The section numbers are those of OpenACC 3.3.

use gangway_ir::ComputeKind::{Kernels, Parallel, Serial};

use crate::Name;

/// Each is known by its first spelling in messages, which is its `to_string`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Clause {
    Async,
    Attach,
    Auto,
    Bind,
    Cache,
    Capture,
    Collapse,
    #[strum(to_string = "copy", serialize = "pcopy", serialize = "present_or_copy")]
    Copy,
    #[strum(to_string = "copyin", serialize = "pcopyin", serialize = "present_or_copyin")]
    Copyin,
    #[strum(to_string = "copyout", serialize = "pcopyout", serialize = "present_or_copyout")]
    Copyout,
    #[strum(to_string = "create", serialize = "pcreate", serialize = "present_or_create", serialize = "local")]
    Create,
    Default,
    DefaultAsync,
    Delete,
    Detach,
    Device,
    DeviceNum,
    DeviceResident,
    #[strum(to_string = "device_type", serialize = "dtype")]
    DeviceType,
    Deviceptr,
    Finalize,
    Firstprivate,
    #[strum(to_string = "gang", serialize = "parallel")]
    Gang,
    Host,
    If,
    IfPresent,
    Independent,
    Kernel,
    Link,
    Mirror,
    NoCreate,
    Nohost,
    NumGangs,
    NumWorkers,
    Present,
    Private,
    Read,
    Reduction,
    #[strum(to_string = "self")]
    OnSelf,
    Seq,
    Shortloop,
    Tile,
    Unroll,
    Update,
    UseDevice,
    Vector,
    VectorLength,
    Wait,
    Worker,
    Write,
}

use Clause::*;

/// A directive's name as it may be written.
pub struct Spelling {
    pub words: &'static str,
    pub name: Name,
    pub is_pgi: bool,
    /// The clause whose argument directly follows the name.
    pub implied: Option<Clause>,
}

const fn acc(words: &'static str, name: Name) -> Spelling {
    Spelling { words, name, is_pgi: false, implied: None }
}

const fn pgi(words: &'static str, name: Name) -> Spelling {
    Spelling { is_pgi: true, ..acc(words, name) }
}

/// The first that matches counts.
pub const SPELLINGS: &[Spelling] = &[
    acc("parallel loop", Name::Combined(Parallel)),
    acc("serial loop", Name::Combined(Serial)),
    acc("kernels loop", Name::Combined(Kernels)),
    acc("parallel", Name::Compute(Parallel)),
    acc("serial", Name::Compute(Serial)),
    acc("kernels", Name::Compute(Kernels)),
    acc("loop", Name::Loop),
    pgi("data region", Name::Data),
    acc("data", Name::Data),
    acc("enter data", Name::EnterData),
    acc("exit data", Name::ExitData),
    acc("host_data", Name::HostData),
    acc("update", Name::Update),
    Spelling { implied: Some(Wait), ..acc("wait", Name::Wait) },
    acc("init", Name::Init),
    acc("shutdown", Name::Shutdown),
    acc("set", Name::Set),
    acc("declare", Name::Declare),
    acc("routine", Name::Routine),
    acc("atomic", Name::Atomic),
    Spelling { implied: Some(Cache), ..acc("cache", Name::Cache) },
    pgi("region do", Name::Combined(Kernels)),
    pgi("region for", Name::Combined(Kernels)),
    pgi("region", Name::Compute(Kernels)),
    pgi("do", Name::Loop),
    pgi("for", Name::Loop),
    Spelling { implied: Some(Create), ..pgi("mirror", Name::Declare) },
    Spelling { implied: Some(Present), ..pgi("reflected", Name::Declare) },
    Spelling { implied: Some(Device), ..pgi("updatein", Name::Update) },
    Spelling { implied: Some(Host), ..pgi("updateout", Name::Update) },
];

pub struct Rules {
    pub section: &'static str,
    allowed: &'static [&'static [Clause]],
    /// At least one of these must appear, if there are any.
    pub required: &'static [Clause],
}

const MAPPING: &[Clause] = &[Copy, Copyin, Copyout, Create, NoCreate, Present, Deviceptr, Attach, Default, Mirror];
const QUEUED: &[Clause] = &[If, Async, Wait];
const COMPUTE: &[Clause] = &[If, Async, Wait, OnSelf, DeviceType];
const SIZES: &[Clause] = &[NumGangs, NumWorkers, VectorLength];
const SHARING: &[Clause] = &[Private, Firstprivate, Reduction];
const LEVELS: &[Clause] = &[Gang, Worker, Vector, Seq];
const LOOP: &[Clause] = &[Collapse, Independent, Auto, Tile, DeviceType, Private, Reduction];
const PGI_LOOP: &[Clause] = &[Kernel, Host, Cache, Unroll, Shortloop];
const ENTER: &[Clause] = &[Copyin, Create, Attach];
const EXIT: &[Clause] = &[Copyout, Delete, Detach];
const UPDATE: &[Clause] = &[OnSelf, Host, Device];
const DECLARE: &[Clause] = &[Copy, Copyin, Copyout, Create, Present, Deviceptr, DeviceResident, Link];
const SETTINGS: &[Clause] = &[DefaultAsync, DeviceNum, DeviceType];
const ATOMIC: &[Clause] = &[Read, Write, Update, Capture];

impl Rules {
    pub fn of(name: Name) -> Self {
        let (section, allowed, required): (_, &'static [&'static [Clause]], &'static [Clause]) = match name {
            Name::Compute(Parallel) => ("2.5.1", &[COMPUTE, MAPPING, SIZES, SHARING], &[]),
            Name::Compute(Serial) => ("2.5.2", &[COMPUTE, MAPPING, SHARING], &[]),
            Name::Compute(Kernels) => ("2.5.3", &[COMPUTE, MAPPING, SIZES], &[]),
            Name::Data => ("2.6.5", &[QUEUED, MAPPING, &[DeviceType]], &[]),
            Name::EnterData => ("2.6.6", &[QUEUED, ENTER], ENTER),
            Name::ExitData => ("2.6.6", &[QUEUED, EXIT, &[Finalize]], EXIT),
            Name::HostData => ("2.8", &[&[UseDevice, If, IfPresent]], &[UseDevice]),
            Name::Loop => ("2.9", &[LEVELS, LOOP, PGI_LOOP], &[]),
            Name::Cache => ("2.10", &[], &[]),
            Name::Combined(Parallel) => ("2.11", &[COMPUTE, MAPPING, SIZES, SHARING, LEVELS, LOOP, PGI_LOOP], &[]),
            Name::Combined(Serial) => ("2.11", &[COMPUTE, MAPPING, SHARING, LEVELS, LOOP, PGI_LOOP], &[]),
            Name::Combined(Kernels) => ("2.11", &[COMPUTE, MAPPING, SIZES, LEVELS, LOOP, PGI_LOOP], &[]),
            Name::Atomic => ("2.12", &[ATOMIC], &[]),
            Name::Declare => ("2.13", &[DECLARE], DECLARE),
            Name::Init => ("2.14.1", &[&[DeviceType, DeviceNum, If]], &[]),
            Name::Shutdown => ("2.14.2", &[&[DeviceType, DeviceNum, If]], &[]),
            Name::Set => ("2.14.3", &[SETTINGS, &[If]], SETTINGS),
            Name::Update => ("2.14.4", &[QUEUED, UPDATE, &[DeviceType, IfPresent]], UPDATE),
            Name::Routine => ("2.15.1", &[LEVELS, &[Bind, Nohost, DeviceType]], &[]),
            Name::OpenMp(_) => ("", &[], &[]),
            Name::Wait => ("2.16.3", &[&[Async, If]], &[]),
        };
        Self { section, allowed, required }
    }

    pub fn allowed(&self) -> impl Iterator<Item = Clause> {
        self.allowed.iter().copied().flatten().copied()
    }
}

impl Clause {
    /// Whether it may follow `device_type` and so hold for those devices alone (2.4).
    pub fn can_be_device_specific(self) -> bool {
        SIZES.contains(&self)
            || LEVELS.contains(&self)
            || matches!(self, Async | Wait | Collapse | Independent | Auto | Tile | Bind)
    }

    /// Whether a second one would contradict the first.
    pub fn is_once_only(self, name: Name) -> bool {
        SIZES.contains(&self)
            || matches!(self, If | Async | Default | Collapse | Tile | Bind | DeviceNum | DefaultAsync)
            || matches!(self, Gang | Worker | Vector)
            || (self == OnSelf && name != Name::Update)
            || (self == DeviceType && name == Name::Set)
    }

    pub fn excludes(self, other: Clause, name: Name) -> bool {
        let groups: &[&[Clause]] = match name {
            Name::Atomic => &[ATOMIC],
            Name::Routine => &[LEVELS],
            _ => &[&[Seq, Independent, Auto], &[Tile, Collapse]],
        };
        self != other && groups.iter().any(|group| group.contains(&self) && group.contains(&other))
    }
}
