//! One source file to one object: the front end, the passes, and then the other compilers side by side.

mod assembly;
mod front_end;
mod heap;
mod host;
mod indented;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{io, thread};

use gangway_diagnostics::Diagnostics;
use gangway_ir::{Module, Stage};

use crate::back_end::BackEnd;
use crate::build::Session;
use crate::error::{Error, OnPath, Result};
use crate::gcc::Gcc;
use crate::language::{Input, SourceKind};
use crate::link::carried::{self, Carried};
use crate::options::{Goal, Options, Role};
use crate::relay::Baton;
use crate::{Language, guard, interrupt};

const PAST_THE_LIMITS: [&str; 4] =
    ["c-nested-too-deeply", "nested-too-deeply", "expression-too-large", "c-expression-too-large"];

/// The compilation of one source.
struct Job<'a> {
    session: &'a Session,
    options: &'a Options,
    /// As the user named it.
    input: &'a Input,
    kind: &'static SourceKind,
    /// The same, unless that is standard input or gfortran needs a copy.
    path: PathBuf,
    output: &'a Path,
    back_end: BackEnd<'a>,
}

/// Drops the `baton` once the modules are written, and all messages about the source are out.
pub fn compile(session: &Session, input: &Input, output: &Path, baton: Option<Baton>) -> Result<()> {
    let job = Job::new(session, input, output)?;
    let source = job.preprocess()?;
    let unit = job.unit(&source.text);
    let mut diagnostics = Diagnostics::default();
    let translation = job.translate(&source.text, &unit, &mut diagnostics)?;
    let (lowered, host_source) = (&translation.module, translation.host_source.as_deref());
    let mut scheduled = Module::default();
    if !diagnostics.has_errors() && host_source.is_some() {
        let is_closed = gangway_linker::needs(lowered).launchers.is_empty();
        scheduled = if is_closed { lowered.clone() } else { gangway_linker::closed_part(lowered) };
        job.back_end.schedule(&mut scheduled, &mut diagnostics)?;
    }
    // If the code is no valid C or Fortran, GCC says so better. On code past the limits it would take minutes.
    if diagnostics.has_errors() && !diagnostics.reports().iter().any(|it| PAST_THE_LIMITS.contains(&it.code)) {
        job.check_original()?;
    }
    job.back_end.report(&diagnostics, &lowered.sources)?;

    // A file that only calls the API has no kernels, but must tell the runtime what it was built for.
    let needs_runtime = host_source.is_some() || mentions_api(&source.text) || job.heap().is_some();
    if job.options.goal == Goal::CheckSyntax || (!needs_runtime && lowered.functions.is_empty()) {
        return job.compile_host(&source, host_source, output);
    }
    let scheduled = job.back_end.verify(&scheduled, Stage::Scheduled)?;
    let host = job.back_end.part("user");
    let parts = thread::scope(|scope| {
        let generated = needs_runtime.then(|| guard::spawn(scope, || job.back_end.compile(&scheduled, &unit)));
        let carrier = job.compile_host(&source, host_source, &host).and_then(|()| job.carry(lowered, &unit, &host));
        let added = carrier.and_then(|carrier| Ok(carrier.into_iter().chain(job.redirect_allocations(&host)?)));
        drop(baton);
        let generated = generated.map_or(Ok(vec![]), guard::finish);
        Ok([host.clone()].into_iter().chain(added?).chain(generated?).collect::<Vec<_>>())
    })?;
    job.merge(&parts)
}

fn mentions_api(text: &[u8]) -> bool {
    let mut underscores = memchr::memchr_iter(b'_', text).filter(|&at| at >= 3);
    underscores.any(|at| [b"acc", b"omp"].iter().any(|api| text[at - 3..at].eq_ignore_ascii_case(*api)))
}

impl<'a> Job<'a> {
    fn new(session: &'a Session, input: &'a Input, output: &'a Path) -> Result<Self> {
        let kind = input.kind(session.driver).ok_or_else(|| Error::internal(&input.path, "it is no source"))?;
        let back_end = BackEnd::new(session.console, &session.options, input, "gw")?;
        let mut path = input.path.clone();
        if input.is_stdin() {
            let mut text = vec![];
            io::stdin().read_to_end(&mut text).on("read", "standard input")?;
            path = back_end.scratch.write(if kind.is_fixed_form() { "stdin.f" } else { "stdin.f90" }, text)?;
        }
        let mut job = Self { session, options: &session.options, input, kind, path, output, back_end };
        job.unindent()?;
        Ok(job)
    }

    /// A name that no other object of the program has, and that the same build gives again.
    fn unit(&self, text: &[u8]) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.input.path, text).hash(&mut hasher);
        self.options.words(&[Role::General]).for_each(|word| word.hash(&mut hasher));
        format!("{:012x}", hasher.finish() >> 16)
    }

    /// The part that carries the IR to the link, if the file has routines to give or needs those of others.
    fn carry(&self, module: &Module, unit: &str, host: &Path) -> Result<Option<PathBuf>> {
        let needs = gangway_linker::needs(module);
        let mut exports: Vec<String> = gangway_linker::definitions(module).map(str::to_owned).collect();
        if !exports.is_empty() {
            // A static or weak routine is not the one that another file's call would reach.
            let globals = carried::global_definitions(&self.as_object(host)?)?;
            exports.retain(|symbol| globals.contains(symbol));
        }
        if exports.is_empty() && needs.launchers.is_empty() {
            return Ok(None);
        }
        let carried = Carried {
            source: self.input.path.clone(),
            unit: unit.to_owned(),
            flags: self.options.back_end_words(),
            is_open: !needs.launchers.is_empty(),
            exports,
            ir: self.back_end.verify(module, Stage::Lowered)?.to_string(),
        };
        self.back_end.compile_text(Language::C, "carrier.c", &carried.c_text(&needs), &[]).map(Some)
    }

    fn as_object(&self, part: &Path) -> Result<PathBuf> {
        let object = part.with_extension("o");
        if object != part {
            Gcc::new(Language::C).arg("-c").arg(part).output(&object).run()?;
        }
        Ok(object)
    }

    fn merge(&self, parts: &[PathBuf]) -> Result<()> {
        interrupt::writing(self.output, || match self.options.goal {
            Goal::Assemble => assembly::join(parts, self.output),
            _ => Gcc::merge(parts, self.output),
        })
    }
}
