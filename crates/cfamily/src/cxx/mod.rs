//! What the host source needs in C++: a launcher for each instantiation, and the same layouts as the device's.
//!
//! A directive in a template calls `launch<site, T...>`, where `T...` tell the instantiations apart. The end of the file,
//! where every type has been declared, says which launcher each list stands for. A lambda or a local class has no name
//! there, so it is given one where it is defined: its place, with the `T...` of the template around it.

pub mod closure;
mod keys;
mod layouts;
pub mod traits;

use std::collections::{BTreeMap, BTreeSet};

use gangway_directives::Lowered;

use crate::clang::{Cursor, Type};
use crate::host::HostSource;
use crate::program::Program;

#[derive(Default)]
pub struct Support<'a> {
    /// The launcher for each list of types.
    instances: BTreeMap<String, String>,
    /// The lambdas and local classes in those lists.
    unnamed: Vec<Cursor<'a>>,
}

impl<'a> Support<'a> {
    /// What the host calls for a directive in `function`, so that this instance of it reaches `symbol`.
    /// `None` if another instance has the same list of types.
    pub fn callee(&mut self, program: &Program<'a>, function: Cursor<'a>, site: &str, symbol: &str) -> Option<String> {
        let mut namer = keys::Namer { program, unnamed: &mut self.unnamed };
        let Some(key) = namer.key(function) else { return Some(symbol.into()) };
        let site = site.rsplit('_').next().unwrap_or_default();
        let list = |types: Vec<String>| [vec![format!("::{NAMESPACE}::value<{site}>")], types].concat().join(", ");
        let is_new = self.instances.insert(list(key.spelled), symbol.into()).is_none();
        is_new.then(|| format!("::{NAMESPACE}::launch<{} >", list(key.written)))
    }

    /// `shared` are the classes that device code uses.
    pub fn finish(mut self, program: &Program<'a>, shared: &[Type<'a>], host: &mut HostSource) -> Lowered<()> {
        let mut ending = BTreeSet::new();
        for (key, symbol) in &self.instances {
            let body = format!("static void launch(long *frame) {{ ::{symbol}(frame); }}");
            ending.insert(format!(
                "template <> struct {NAMESPACE}::instance<::{NAMESPACE}::list<{key} >> {{ {body} }};\n"
            ));
        }
        let closures = layouts::fix_closures(program, shared, host)?;
        let mut namer = keys::Namer { program, unnamed: &mut self.unnamed };
        for closure in &closures {
            let (origin, bytes) = (namer.origin(*closure).1, closure.ty().bytes().unwrap_or(0));
            ending.insert(format!(
                "template <> struct {NAMESPACE}::closure<{origin} > {{ enum {{ bytes = {bytes} }}; }};\n"
            ));
        }
        // Naming takes C++14, so it is left out where nothing needs it.
        let naming = match self.unnamed.is_empty() {
            true => "template <class T, class Origin> struct namer { typedef T type; };\n",
            false => include_str!("naming.ii"),
        };
        let mut tagged = BTreeSet::new();
        for class in closures.into_iter().chain(self.unnamed.clone()) {
            if tagged.insert(class.position()) {
                keys::Namer { program, unnamed: &mut self.unnamed }.tag(class, host);
            }
        }
        let ending: String = ending.into_iter().collect();
        let within = |text: &[&str]| format!("namespace {NAMESPACE} {{ inline namespace {{\n{}}} }}\n", text.concat());
        host.prepend(&within(&[include_str!("support.ii"), naming]));
        host.append(&(ending + &within(&[include_str!("ending.ii")])));
        host.append(&layouts::assertions(shared));
        Ok(())
    }
}

const NAMESPACE: &str = "gangway_support";
