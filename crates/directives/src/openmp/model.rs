//! The clauses that only OpenMP has.

use gangway_diagnostics::Report;
use gangway_ir::Action;

use super::{Category, Construct, DEFAULT_MAPPER, Leaf, Mapper, Variant};
use crate::{Directive, Syntax};

/// `private`, `firstprivate`, `reduction`, `collapse`, the data clauses and the `if` of a device are in the
/// [`Directive`] that holds this.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenMp<E, V> {
    pub construct: Construct,
    /// The mistakes of a directive that the host compiler may have to judge.
    pub mistakes: Vec<Report>,
    pub device: Option<E>,
    pub num_teams: Option<E>,
    pub thread_limit: Option<E>,
    pub num_threads: Option<E>,
    pub parallel_if: Option<E>,
    /// The `if` clause of `target` has no modifier, so it is that of `parallel` too.
    pub shares_condition: bool,
    pub filter: Option<E>,
    /// `dist_schedule(static)` and `schedule(static)`, with their chunks.
    pub team_schedule: Option<Option<E>>,
    pub thread_schedule: Option<Option<E>>,
    /// `ordered`, or a scan.
    pub is_in_order: bool,
    pub is_inclusive: bool,
    /// `safelen` or `if`: not all iterations of a `simd` loop may run in step.
    pub limits_lanes: bool,
    /// `Teams`, `Parallel`, or `Simd` for one thread.
    pub bind: Option<Leaf>,
    pub default: Option<Sharing>,
    pub shared: Vec<V>,
    pub lastprivate: Vec<V>,
    pub linear: Vec<(V, Option<E>)>,
    /// A task updates the variables of a reduction around it.
    pub is_in_reduction: bool,
    /// With no category, for all.
    pub defaultmap: Vec<(Option<Category>, Unlisted)>,
    pub is_nowait: bool,
    /// An `atomic` that orders other accesses, or a `requires` that makes all do so.
    pub is_fenced: bool,
    /// `requires unified_shared_memory`
    pub shares_memory: bool,
    /// The arguments of the `depend` clauses, as they are written.
    pub depends: Vec<String>,
    /// The `host_data` construct that stands for `use_device_ptr` and `use_device_addr`.
    pub use_device: Option<Directive<E, V>>,
    pub mapper: Option<Mapper<V>>,
    /// By index in the directive's `data`.
    pub named_mappers: Vec<(usize, String)>,
    pub variant: Option<Variant>,
}

/// The `default` clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Sharing {
    Shared,
    None,
    Private,
    Firstprivate,
}

/// What `defaultmap` does with a variable that no clause names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlisted {
    Default,
    Refused,
    Mapped(Action),
}

impl<E, V> OpenMp<E, V> {
    pub(crate) fn new(construct: Construct) -> Self {
        Self {
            construct,
            mistakes: Vec::new(),
            device: None,
            num_teams: None,
            thread_limit: None,
            num_threads: None,
            parallel_if: None,
            shares_condition: false,
            filter: None,
            team_schedule: None,
            thread_schedule: None,
            is_in_order: false,
            is_inclusive: false,
            limits_lanes: false,
            bind: None,
            default: None,
            shared: Vec::new(),
            lastprivate: Vec::new(),
            linear: Vec::new(),
            is_in_reduction: false,
            defaultmap: Vec::new(),
            is_nowait: false,
            is_fenced: false,
            shares_memory: false,
            depends: Vec::new(),
            use_device: None,
            mapper: None,
            named_mappers: Vec::new(),
            variant: None,
        }
    }
}

impl<E, V> Directive<E, V> {
    /// Whether it is this OpenMP directive, or combines it with others.
    pub fn has_leaf(&self, leaf: Leaf) -> bool {
        self.openmp.as_ref().is_some_and(|openmp| openmp.construct.has(leaf))
    }

    /// Whether it may join the queue of the default device's tasks. The host may change what it copies at any time.
    pub fn is_deferrable(&self) -> bool {
        let is_plain = self.condition.is_none() && self.firstprivate.is_empty();
        is_plain
            && self.openmp.as_ref().is_some_and(|it| it.is_nowait && it.device.is_none() && it.defaultmap.is_empty())
    }

    /// The name of the mapper for `data[index]`.
    pub fn mapper_of(&self, index: usize) -> &str {
        let named = self.openmp.iter().flat_map(|openmp| &openmp.named_mappers).find(|(at, _)| *at == index);
        named.map_or(DEFAULT_MAPPER, |(_, name)| name)
    }

    /// For the host compiler, an empty task that waits for the tasks on which this directive depends.
    /// One that is deferred needs none.
    pub fn awaited_tasks(&self) -> Option<String> {
        let openmp = self.openmp.as_ref().filter(|openmp| !openmp.depends.is_empty())?;
        let never = if openmp.construct.syntax == Syntax::C { "0" } else { ".false." };
        let clauses: String = openmp.depends.iter().map(|argument| format!(" depend({argument})")).collect();
        Some(format!("task if({never}){clauses}"))
    }

    /// Fails for a `metadirective`, in the host's code.
    pub fn check_for_host(&self) -> crate::Lowered<()> {
        match self.openmp.as_ref().is_some_and(|openmp| openmp.construct.is_chosen) {
            true => {
                Err(super::UnsupportedOpenMp { span: self.span, what: "`metadirective` outside `target`".into() }
                    .into())
            }
            false => Ok(()),
        }
    }

    /// Whether it is the host compiler's, wherever it stands outside device code.
    pub fn is_host_openmp(&self) -> bool {
        self.openmp.as_ref().is_some_and(|openmp| !openmp.construct.is_offload() && !openmp.construct.is_chosen)
    }
}
