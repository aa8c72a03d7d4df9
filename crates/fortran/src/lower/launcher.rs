//! The words that the host source hands to a launcher.

use std::collections::{HashMap, HashSet};

use gangway_diagnostics::Report;
use gangway_ir::{self as ir, Capture, Expr, FunctionKind, Passing};

use super::Body;
use super::value::{Part, Value, is_nonzero};
use crate::host::{Call, Named, Word};
use crate::model::{Shape, Storage, Symbol, Type};
use crate::names::{Fate, ScopeId, Var};
use crate::refusals::{Result, unsupported};
use crate::syntax::Statement;

#[derive(Default)]
pub struct Captures {
    pub list: Vec<Capture>,
    words: Vec<Word>,
    names: HashMap<Var, Named>,
    /// Where in the list each variable has its address.
    addresses: HashMap<Var, usize>,
    existence: HashMap<Var, Expr>,
    /// Bounds that one scope spells alike had one value on entry, so their arrays share a word and a stride.
    /// The flag tells a lower bound from an extent.
    bounds: HashMap<(ScopeId, bool, String), Expr>,
    /// What an enclosing `data` construct names.
    pub declared: HashSet<Var>,
    /// What the host checks before the construct.
    pub checks: ir::Block,
}

impl Body<'_, '_> {
    pub(super) fn capture(&mut self, var: &Var, name: &str, site: ScopeId) -> Result<Value> {
        let named = self.named_at(var, name, site)?;
        self.captures.names.insert(var.clone(), named.clone());
        let is_scalar = var.shape == Shape::Scalar && !matches!(var.ty, Type::Character(_));
        // An allocatable or pointer scalar is data, as an array is: it is never firstprivate.
        let is_declared =
            self.captures.declared.contains(var) || self.program.is_declared(var) || is_scalar && var.is_indirect();
        let index = self.captures.list.len();
        let value = self.described(var, |body, part, ty| {
            let word = match part {
                Part::Address => {
                    let own = if is_scalar { ty.pointee().cloned().unwrap_or(ty) } else { ty };
                    let passing = if is_scalar { Passing::Address } else { Passing::Array(None) };
                    let captured = body.add_word(&named.name, own, passing, Word::Address(named.clone()));
                    return Ok(if is_scalar { captured.address() } else { captured });
                }
                Part::Lower(dimension) => Word::Lower(named.clone(), dimension),
                Part::Extent(dimension) => Word::Extent(named.clone(), dimension),
                Part::Stride(dimension) => Word::Stride(named.clone(), dimension),
                Part::Length => Word::Length(named.clone()),
            };
            Ok(body.bound_word(var, part, word))
        })?;
        self.captures.list[index].is_declared = is_declared;
        self.captures.addresses.insert(var.clone(), index);
        if !is_scalar {
            self.captures.list[index].passing =
                Passing::Array(self.section_of(&value).ok().map(|(_, section)| section));
        }
        Ok(value)
    }

    /// Tells the passes what the language and the rest of the unit say of the variables of a compute construct.
    /// Around `target`, tasks may run in another order than the text's, so no variable is known to be dead.
    pub(super) fn note_fates(&mut self, construct: &Statement, compute: &ir::Compute, is_target: bool) {
        let has_calls = ir::any_stmt(&compute.body, |stmt| matches!(stmt.kind, ir::StmtKind::Call { .. }));
        let captured: Vec<Var> = self.captures.addresses.keys().cloned().collect();
        for var in &captured {
            let (fate, is_scalar) = (self.program.fate_after(construct, self.scope, var), var.shape == Shape::Scalar);
            let is_callers = var.storage == Storage::Dummy && !var.attributes.value;
            let capture = &mut self.captures.list[self.captures.addresses[var]];
            capture.is_read_after = is_scalar && (is_callers || matches!(fate, Fate::Read(_)));
            // A final procedure may read a record.
            capture.is_dead_after = !is_target && !matches!(var.ty, Type::Derived(_)) && fate == Fate::Dead;
            capture.is_alias = is_scalar && self.program.entry_of(var).is_some_and(|(_, it)| it.selector.is_some());
            capture.global = match &var.storage {
                Storage::Module { symbol, .. } | Storage::Common { symbol, .. } if has_calls => Some(symbol.clone()),
                _ => None,
            };
            capture.is_unaliased =
                !is_scalar && capture.global.is_none() && self.program.is_unaliased(var, self.scope, &captured);
        }
    }

    /// The name by which the host source knows the variable at the directive.
    fn named_at(&mut self, var: &Var, written: &str, site: ScopeId) -> Result<Named> {
        for name in [written, &var.name] {
            if matches!(self.program.lookup(site, name, self.span), Ok(Some(Symbol::Variable(found))) if Var(found.clone()) == *var)
            {
                return Ok(Named::new(var, name));
            }
        }
        Err(unsupported(format!("`{written}`, which has no name at the directive,"), self.span))
    }

    /// With their names on the host, in the order of those.
    pub(super) fn captured_variables(&self) -> Vec<(Var, String)> {
        let mut all: Vec<_> =
            self.captures.names.iter().map(|(var, named)| (var.clone(), named.name.clone())).collect();
        all.sort_by(|a, b| a.1.cmp(&b.1));
        all
    }

    fn add_word(&mut self, name: &str, ty: ir::Type, passing: Passing, word: Word) -> Expr {
        let var = self.add_var(name, ty);
        self.captures.list.push(Capture::new(var, passing));
        self.captures.words.push(word);
        self.function.read(var)
    }

    /// An `i64` that the host source evaluates.
    pub(super) fn value_word(&mut self, word: Word) -> Expr {
        self.add_word("", ir::Type::I64, Passing::Value, word)
    }

    fn bound_word(&mut self, var: &Var, part: Part, word: Word) -> Expr {
        let key = self.program.entry_of(var).filter(|_| !var.attributes.optional).and_then(|(home, entry)| {
            let (lower, upper) = entry.bounds(part)?;
            let lower = lower.map(ToString::to_string).unwrap_or_default();
            Some((home, matches!(part, Part::Lower(_)), format!("{lower}:{}", upper?)))
        });
        if let Some(shared) = key.as_ref().and_then(|key| self.captures.bounds.get(key)) {
            return shared.clone();
        }
        let value = self.value_word(word);
        self.captures.bounds.extend(key.map(|key| (key, value.clone())));
        value
    }

    /// Whether a captured variable exists is asked on the host, so that asking moves no data.
    pub(super) fn captured_existence(&mut self, var: &Var) -> Option<Expr> {
        let named = self.captured_name(var)?;
        if !self.captures.existence.contains_key(var) {
            let exists = is_nonzero(self.value_word(Word::Address(named)));
            self.captures.existence.insert(var.clone(), exists);
        }
        self.captures.existence.get(var).cloned()
    }

    /// Its name on the host, if the variable stands for the host's here.
    pub(super) fn captured_name(&self, var: &Var) -> Option<Named> {
        let is_rebound = self.frames[1..].iter().any(|frame| frame.values.contains_key(var));
        self.captures.names.get(var).filter(|_| !is_rebound).cloned()
    }

    /// Adds the launcher to the module. Gives the call of it, and all that was wrong.
    pub(super) fn finish_launcher(mut self, host_loop: Option<u32>) -> (Call, Vec<Report>) {
        let Captures { list: captures, words, .. } = std::mem::take(&mut self.captures);
        let symbol = format!("gangway_{}_{}", self.program.unit, self.program.output.launchers);
        self.program.output.launchers += 1;
        let (function, errors) = self.finish(FunctionKind::Launcher { symbol: symbol.clone(), captures, host_loop });
        self.program.output.module.functions.add(function);
        (Call { symbol, words, guard: None }, errors)
    }
}
