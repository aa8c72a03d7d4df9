//! Cuts a directive into clauses, holds them to the table, and picks those that apply to NVIDIA devices.

use crate::parse::{Parser, nearest};
use crate::table::{Clause, Rules};
use crate::*;

#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub clause: Clause,
    pub keyword: Text<'a>,
    pub argument: Option<Text<'a>>,
}

impl Written<'_> {
    fn repeats(&self, other: &Written) -> bool {
        self.clause == other.clause && self.argument.map(compact) == other.argument.map(compact)
    }
}

/// For telling whether two pieces say the same.
pub(crate) fn compact(text: Text) -> String {
    text.spelling().split_whitespace().collect()
}

fn quoted(clauses: impl Iterator<Item = Clause>) -> String {
    let mut names: Vec<String> = clauses.map(|clause| format!("`{clause}`")).collect();
    names.sort();
    names.dedup();
    names.join(", ")
}

impl<L: Language> Parser<'_, L> {
    /// The argument in parentheses at the start, if there is one, and the rest. `None` after an error.
    pub(crate) fn argument<'t>(&mut self, text: Text<'t>) -> Option<(Option<Text<'t>>, Text<'t>)> {
        if !text.bytes().starts_with(b"(") {
            return Some((None, text));
        }
        let parts = text.bracketed().map(|(argument, rest)| (Some(argument), rest));
        if parts.is_none() {
            self.expected(text, "a `)` to close this `(`");
        }
        parts
    }

    /// The clauses that the directive allows, and whether those were all.
    pub(crate) fn split_clauses<'t>(&mut self, name: Name, mut text: Text<'t>) -> (Vec<Written<'t>>, bool) {
        let (mut clauses, mut is_whole) = (Vec::new(), true);
        while !text.is_empty() {
            if text.bytes().starts_with(b",") {
                text = text.after(1);
                continue;
            }
            let (keyword, rest) = text.word();
            if keyword.is_empty() {
                self.expected(text, "the name of a clause");
                return (clauses, false);
            }
            let Some((argument, rest)) = self.argument(rest) else { return (clauses, false) };
            match self.recognize(name, keyword) {
                Some(clause) => clauses.push(Written { clause, keyword, argument }),
                None => is_whole = false,
            }
            text = rest;
        }
        (clauses, is_whole)
    }

    fn recognize(&mut self, directive: Name, keyword: Text) -> Option<Clause> {
        let (rules, span, written) = (Rules::of(directive), self.span(keyword), keyword.spelling());
        match written.parse() {
            Ok(clause) if rules.allowed().any(|allowed| allowed == clause) => return Some(clause),
            Ok(_) => {
                let (section, allowed) = (rules.section, quoted(rules.allowed()));
                self.diagnostics.emit(ClauseNotAllowed { span, written, directive, section, allowed });
            }
            Err(_) => {
                let combines = matches!(directive, Name::Compute(_)).then(|| "loop".to_owned());
                let nearest = nearest(&written, rules.allowed().map(|clause| clause.to_string()).chain(combines));
                self.diagnostics.emit(UnknownClause { span, written, directive, nearest });
            }
        }
        None
    }

    pub(crate) fn check_required(&mut self, directive: &Directive<L::Expr, L::Var>, clauses: &[Written]) {
        let required = Rules::of(directive.name).required;
        if !required.is_empty() && !clauses.iter().any(|written| required.contains(&written.clause)) {
            let choices = quoted(required.iter().copied());
            self.diagnostics.emit(MissingClause { span: directive.span, directive: directive.name, choices });
        }
    }

    /// The clauses that apply (2.4), and those that are for other devices.
    pub(crate) fn resolve<'t>(&mut self, name: Name, clauses: Vec<Written<'t>>) -> [Vec<Written<'t>>; 2] {
        if matches!(name, Name::Init | Name::Shutdown | Name::Set) {
            return [self.consistent(name, clauses), Vec::new()];
        }
        let mut defaults = Vec::new();
        let mut groups: Vec<(Vec<String>, Vec<Written>)> = Vec::new();
        for written in clauses {
            match groups.last_mut() {
                _ if written.clause == Clause::DeviceType => {
                    groups.push((self.entries(written).into_iter().map(device_name).collect(), Vec::new()))
                }
                None => defaults.push(written),
                Some((_, group)) if written.clause.can_be_device_specific() => group.push(written),
                Some(_) => {
                    let (span, written) = (self.span(written.keyword), written.keyword.spelling());
                    self.diagnostics.emit(NotDeviceSpecific { span, written });
                }
            }
        }
        let mut devices: Vec<&str> = groups.iter().flat_map(|(names, _)| names).map(String::as_str).collect();
        let ours = if devices.contains(&"nvidia") { "nvidia" } else { "*" };
        devices.retain(|device| *device != ours);
        let mut for_device = |device: &str| {
            let named = groups.iter().filter(|(names, _)| names.iter().any(|name| name == device));
            let specific: Vec<Written> = named.flat_map(|(_, group)| group).copied().collect();
            let kept = defaults.iter().filter(|default| specific.iter().all(|own| own.clause != default.clause));
            self.consistent(name, kept.chain(&specific).copied().collect())
        };
        let applied = for_device(ours);
        let is_ours = |other: &Written| applied.iter().any(|own| own.keyword.range() == other.keyword.range());
        let others = devices.into_iter().flat_map(for_device).filter(|other| !is_ours(other)).collect();
        [applied, others]
    }

    /// Drops exact repeats of once-only clauses, and reports contradictions.
    fn consistent<'t>(&mut self, name: Name, clauses: Vec<Written<'t>>) -> Vec<Written<'t>> {
        let mut kept: Vec<Written> = Vec::new();
        for written in clauses {
            let clause = written.clause;
            let clashes = |earlier: &&Written| {
                (earlier.clause == clause && clause.is_once_only(name)) || earlier.clause.excludes(clause, name)
            };
            match kept.iter().find(clashes) {
                None => kept.push(written),
                Some(earlier) if earlier.repeats(&written) => {}
                Some(earlier) => self.diagnostics.emit(ConflictingClauses {
                    span: self.span(written.keyword),
                    written: written.keyword.spelling(),
                    earlier_span: self.span(earlier.keyword),
                    earlier: earlier.keyword.spelling(),
                }),
            }
        }
        kept
    }
}

/// `nvidia` for that and for `acc_device_nvidia`, in any case.
pub(crate) fn device_name(text: Text) -> String {
    text.spelling().to_ascii_lowercase().trim_start_matches("acc_device_").to_owned()
}
