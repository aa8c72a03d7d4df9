//! The names of directives, and the leaves that a combined one is made of.

use std::fmt;

use crate::{Name, Syntax, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Leaf {
    Target,
    Teams,
    Distribute,
    Parallel,
    For,
    Loop,
    Simd,
    Taskloop,
    Sections,
    Section,
    #[strum(serialize = "single", serialize = "workshare")]
    Single,
    #[strum(serialize = "master", serialize = "masked")]
    Masked,
    Critical,
    Ordered,
    Task,
    Taskgroup,
    Atomic,
    Barrier,
    Flush,
    Taskwait,
    Taskyield,
    Scan,
    Allocate,
    #[strum(serialize = "target data")]
    Data,
    #[strum(serialize = "target enter data")]
    EnterData,
    #[strum(serialize = "target exit data")]
    ExitData,
    #[strum(serialize = "target update")]
    Update,
    #[strum(serialize = "declare target", serialize = "begin declare target")]
    DeclareTarget,
    #[strum(serialize = "end declare target")]
    EndDeclareTarget,
    #[strum(serialize = "declare mapper")]
    Mapper,
    #[strum(serialize = "declare variant", serialize = "begin declare variant")]
    Variant,
    Requires,
    #[strum(serialize = "metadirective", serialize = "begin metadirective")]
    Metadirective,
    /// A declaration that only the host compiler needs.
    #[strum(serialize = "threadprivate", serialize = "declare", serialize = "assumes", serialize = "nothing")]
    HostDeclaration,
    /// Any other directive.
    Other,
}

/// In C's spelling, separated by commas.
const SPELLINGS: &str = "target,target data,target enter data,target exit data,target update,target parallel,\
    target parallel for,target parallel for simd,target parallel loop,target simd,target loop,target teams,\
    target teams loop,target teams distribute,target teams distribute simd,target teams distribute parallel for,\
    target teams distribute parallel for simd,teams,teams loop,teams distribute,teams distribute simd,\
    teams distribute parallel for,teams distribute parallel for simd,distribute,distribute simd,\
    distribute parallel for,distribute parallel for simd,parallel,parallel for,parallel for simd,parallel loop,\
    parallel sections,parallel workshare,parallel master,parallel master taskloop,parallel master taskloop simd,\
    parallel masked,parallel masked taskloop,parallel masked taskloop simd,master,master taskloop,\
    master taskloop simd,masked,masked taskloop,masked taskloop simd,for,for simd,loop,simd,taskloop,taskloop simd,\
    sections,section,single,workshare,critical,ordered,task,taskgroup,atomic,barrier,flush,taskwait,taskyield,scan,\
    allocate,declare target,begin declare target,end declare target,declare mapper,declare variant,\
    begin declare variant,requires,metadirective,begin metadirective,threadprivate,declare,assumes,nothing";

/// A directive's name, which may combine several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Construct {
    words: &'static str,
    pub(super) syntax: Syntax,
    /// A `metadirective` stands for it, in device code.
    pub is_chosen: bool,
}

impl Construct {
    /// The longest name at the start of `text`, and what follows it.
    pub(crate) fn read(text: Text, syntax: Syntax) -> (Self, Text) {
        let known = SPELLINGS.split(',').map(|words| Self { words, syntax, is_chosen: false });
        let found = known.filter_map(|construct| Some((construct, text.strip_keywords(&construct.to_string())?)));
        found
            .max_by_key(|(construct, _)| construct.words.len())
            .unwrap_or((Self { words: "other", syntax, is_chosen: false }, text))
    }

    /// Outermost first.
    pub fn leaves(self) -> Vec<Leaf> {
        match self.words.parse() {
            Ok(only) => vec![only],
            Err(_) => self.words.split(' ').filter_map(|word| word.parse().ok()).collect(),
        }
    }

    pub fn has(self, leaf: Leaf) -> bool {
        self.has_any(&[leaf])
    }

    pub fn has_any(self, leaves: &[Leaf]) -> bool {
        self.leaves().iter().any(|leaf| leaves.contains(leaf))
    }

    pub fn takes_loop(self) -> bool {
        self.has_any(&[Leaf::Distribute, Leaf::For, Leaf::Loop, Leaf::Simd, Leaf::Taskloop])
    }

    pub fn takes_block(self) -> bool {
        use Leaf::*;
        self.words == "begin metadirective"
            || !self.takes_loop()
                && self
                    .has_any(&[Target, Teams, Parallel, Sections, Single, Masked, Critical, Ordered, Task, Taskgroup])
    }

    /// Whether the host compiler must never see it.
    pub fn is_offload(self) -> bool {
        use Leaf::*;
        self.has_any(&[Target, Data, EnterData, ExitData, Update, DeclareTarget, EndDeclareTarget, Mapper])
            || self.has_any(&[Requires, Metadirective])
    }

    /// That of its OpenACC twin, if it has one.
    pub(crate) fn name(self) -> Name {
        match self.leaves()[..] {
            [Leaf::Data] => Name::Data,
            [Leaf::EnterData] => Name::EnterData,
            [Leaf::ExitData] => Name::ExitData,
            [Leaf::Update] => Name::Update,
            [Leaf::Atomic] => Name::Atomic,
            _ => Name::OpenMp(self),
        }
    }
}

impl fmt::Display for Construct {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.words.replace("for", if self.syntax == Syntax::Fortran { "do" } else { "for" }))
    }
}

/// Takes Fortran's `end` off a directive, and says whether it was there.
pub(crate) fn strip_end(text: Text, syntax: Syntax) -> (bool, Text) {
    let is_end = syntax == Syntax::Fortran && text.spelling().starts_with("end");
    (is_end, if is_end { text.after("end".len()) } else { text })
}

/// Whether such a directive only declares. A build that offloads no OpenMP loses nothing without it.
pub fn is_openmp_declaration(text: &[u8], syntax: Syntax) -> bool {
    let (_, named) = strip_end(Text::new(text, 0..text.len(), syntax), syntax);
    let construct = Construct::read(named, syntax).0;
    construct.has(Leaf::DeclareTarget) || construct.has(Leaf::EndDeclareTarget)
}

/// Whether the text after an `omp` sentinel is a directive for devices, which the host compiler must never see.
pub fn is_openmp_offload(text: &[u8], syntax: Syntax) -> bool {
    let (_, named) = strip_end(Text::new(text, 0..text.len(), syntax), syntax);
    let (construct, clauses) = Construct::read(named, syntax);
    construct.is_offload() && (!construct.has(Leaf::Requires) || clauses.spelling().contains("unified"))
}
