//! Every flag that Gangway must know: its own, and those of GCC's that take a value or matter to the job plan.
//! A flag that no table lists goes to GCC.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use Effect::{Forward, ForwardAndStop, Ignore, Means, Refuse, Set, Stop};
use Shape::{Alone, Joined, JoinedOrNext, Next, OptionalValue};

use super::{Goal, Options, Role, offload, vendor};

/// Where a flag's value stands.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// `-c`
    Alone,
    /// `-std=c11`
    Joined,
    /// `-include file`
    Next,
    /// `-Ifolder` or `-I folder`
    JoinedOrNext,
    /// `-acc` or `-acc=gpu`
    OptionalValue,
}

/// On a mistake, says what is wrong with the value.
pub type Setter = fn(&mut Options, &OsStr) -> Result<(), String>;

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Forward(Role),
    Stop(Goal),
    ForwardAndStop(Goal),
    Set(Setter),
    /// Stands for these flags.
    Means(&'static [&'static str]),
    /// Stands for this flag, with the same value.
    Renames(&'static str),
    /// Gets one warning. Only for flags that cannot make a result wrong.
    Ignore,
    Refuse(&'static str),
}

#[derive(Debug)]
pub struct Spec {
    pub name: &'static str,
    shape: Shape,
    pub effect: Effect,
}

pub const fn flag(name: &'static str, shape: Shape, effect: Effect) -> Spec {
    Spec { name, shape, effect }
}

const GENERAL: Effect = Forward(Role::General);
const EVERYWHERE: Effect = Forward(Role::Everywhere);
const PREPROCESSED_TEXT: Effect = Forward(Role::PreprocessedText);
const DEPENDENCY: Effect = Forward(Role::Dependency);
const LINK: Effect = Forward(Role::Link);
const UNLISTED: Spec = flag("", Joined, GENERAL);

const GANGWAY: &[Spec] = &[
    flag("--help", Alone, Stop(Goal::Help)),
    flag("--version", Alone, Stop(Goal::Version)),
    flag("-acc", OptionalValue, Set(offload::set_openacc)),
    flag("-fopenacc", Alone, Set(offload::set_openacc)),
    flag("-fno-openacc", Alone, Set(offload::clear_openacc)),
    flag("-fopenacc-dim=", Joined, Ignore),
    flag("-mp", OptionalValue, Set(offload::set_openmp)),
    flag("-foffload=", Joined, Set(offload::set_gcc_offload)),
    flag("-foffload-options=", Joined, Ignore),
    flag("-stdpar", OptionalValue, Set(offload::set_stdpar)),
    flag("-gpu=", Joined, Set(offload::set_gpu)),
    flag("-Minfo", OptionalValue, Set(offload::set_remarks)),
    flag("-fopt-info", Joined, Set(offload::set_gcc_remarks)),
    flag("-static-libgangway", Alone, Set(set_static_runtime)),
    flag("-stage-mpi", OptionalValue, Set(set_staged_mpi)),
];

const GCC: &[Spec] = &[
    flag("-o", JoinedOrNext, Set(set_output)),
    flag("--output", Next, Set(set_output)),
    flag("--output=", Joined, Set(set_output)),
    flag("-x", JoinedOrNext, Set(set_language)),
    flag("-c", Alone, Stop(Goal::Compile)),
    flag("--compile", Alone, Means(&["-c"])),
    flag("-S", Alone, Stop(Goal::Assemble)),
    flag("-fsyntax-only", Alone, Stop(Goal::CheckSyntax)),
    flag("-E", Alone, ForwardAndStop(Goal::Preprocess)),
    flag("-M", Alone, ForwardAndStop(Goal::Preprocess)),
    flag("-MM", Alone, ForwardAndStop(Goal::Preprocess)),
    flag("-###", Alone, ForwardAndStop(Goal::Preprocess)),
    // The preprocessor.
    flag("-I", JoinedOrNext, GENERAL),
    flag("-D", JoinedOrNext, GENERAL),
    flag("-U", JoinedOrNext, GENERAL),
    flag("-A", Next, GENERAL),
    flag("-include", Next, GENERAL),
    flag("-imacros", Next, GENERAL),
    flag("-isystem", JoinedOrNext, GENERAL),
    flag("-iquote", Next, GENERAL),
    flag("-idirafter", Next, GENERAL),
    flag("-iprefix", Next, GENERAL),
    flag("-iwithprefix", Next, GENERAL),
    flag("-iwithprefixbefore", Next, GENERAL),
    flag("-imultilib", Next, GENERAL),
    flag("-isysroot", Next, GENERAL),
    flag("-Xpreprocessor", Next, GENERAL),
    flag("-P", Alone, PREPROCESSED_TEXT),
    flag("-C", Alone, PREPROCESSED_TEXT),
    flag("-CC", Alone, PREPROCESSED_TEXT),
    flag("-fdirectives-only", Alone, PREPROCESSED_TEXT),
    flag("-MD", Alone, DEPENDENCY),
    flag("-MMD", Alone, DEPENDENCY),
    flag("-MP", Alone, DEPENDENCY),
    flag("-MG", Alone, DEPENDENCY),
    flag("-MF", JoinedOrNext, DEPENDENCY),
    flag("-MT", JoinedOrNext, DEPENDENCY),
    flag("-MQ", JoinedOrNext, DEPENDENCY),
    // Fortran.
    flag("-J", JoinedOrNext, GENERAL),
    flag("-fintrinsic-modules-path", Next, GENERAL),
    flag("-fintrinsic-modules-path=", Joined, GENERAL),
    flag("-ffixed-line-length-", Joined, GENERAL),
    flag("-ffree-line-length-", Joined, GENERAL),
    // Code generation.
    flag("-std=", Joined, GENERAL),
    flag("-g", Joined, EVERYWHERE),
    flag("-gsplit-dwarf", Alone, GENERAL),
    flag("-fsanitize=", Joined, EVERYWHERE),
    flag("-fno-sanitize=", Joined, EVERYWHERE),
    flag("-fno-omit-frame-pointer", Alone, EVERYWHERE),
    flag("-fwrapv", Alone, EVERYWHERE),
    flag("-mcmodel=", Joined, EVERYWHERE),
    flag("-ffile-prefix-map=", Joined, EVERYWHERE),
    flag("-fdebug-prefix-map=", Joined, EVERYWHERE),
    flag("-B", JoinedOrNext, EVERYWHERE),
    flag("--sysroot", Next, EVERYWHERE),
    flag("--sysroot=", Joined, EVERYWHERE),
    flag("-m32", Alone, Refuse("Gangway makes 64-bit programs only")),
    flag("--param", Next, GENERAL),
    flag("-Xassembler", Next, GENERAL),
    flag("-aux-info", Next, GENERAL),
    flag("-dumpbase", Next, GENERAL),
    flag("-dumpbase-ext", Next, GENERAL),
    flag("-dumpdir", Next, GENERAL),
    flag("-specs", Next, GENERAL),
    flag("-wrapper", Next, GENERAL),
    // The linker.
    flag("-l", JoinedOrNext, LINK),
    flag("-L", JoinedOrNext, LINK),
    flag("-Wl,", Joined, LINK),
    flag("-Xlinker", Next, LINK),
    flag("-T", Next, LINK),
    flag("-e", Next, LINK),
    flag("-u", Next, LINK),
    flag("-z", Next, LINK),
];

/// The flag with the longest name that fits the word, and its value: `None` if that is the next word.
pub fn find(word: &OsStr) -> (&'static Spec, Option<&OsStr>) {
    let fitting = [GANGWAY, GCC, vendor::FLAGS].into_iter().flatten().filter_map(|spec| {
        let value = match (spec.shape, word.as_bytes().strip_prefix(spec.name.as_bytes())?) {
            (Next | JoinedOrNext, []) => None,
            (OptionalValue, [b'=', value @ ..]) | (Joined | JoinedOrNext, value) => Some(value),
            (Alone | OptionalValue, value @ []) => Some(value),
            _ => return None,
        };
        Some((spec, value.map(OsStr::from_bytes)))
    });
    // Of two that are as long, the first is meant: `-M` itself is GCC's.
    fitting.rev().max_by_key(|(spec, _)| spec.name.len()).unwrap_or((&UNLISTED, Some(word)))
}

fn set_output(options: &mut Options, path: &OsStr) -> Result<(), String> {
    options.output = Some(path.into());
    Ok(())
}

fn set_language(options: &mut Options, name: &OsStr) -> Result<(), String> {
    options.forced_language = (name != "none").then(|| name.to_owned());
    Ok(())
}

fn set_staged_mpi(options: &mut Options, mpicc: &OsStr) -> Result<(), String> {
    options.staged_mpi = Some(if mpicc.is_empty() { "mpicc".into() } else { mpicc.into() });
    Ok(())
}

fn set_static_runtime(options: &mut Options, _: &OsStr) -> Result<(), String> {
    options.static_runtime = true;
    Ok(())
}
