//! Mistakes that a program survives, and what makes it slow. Each is reported once for each place.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Mutex;

use strum::VariantArray;

use crate::program::Origin;
use crate::settings::settings;
use crate::{lock, report};

/// By their names in `GANGWAY_CHECK`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Finding {
    Races,
    Unset,
    Stale,
    Discarded,
    Waits,
    Leaks,
    Slow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Findings(u32);

impl Findings {
    const ALL: Self = Self((1 << Finding::VARIANTS.len()) - 1);
    pub const DEFAULT: Self = Self(Self::ALL.0 & !(1 << Finding::Leaks as u32));

    /// Each item changes what those before it chose, starting from the default.
    pub fn parse(list: &str) -> Option<Self> {
        let bit = |name: &str| name.parse().ok().map(|finding: Finding| 1 << finding as u32);
        list.split(',').map(str::trim).try_fold(Self::DEFAULT, |chosen, item| match (item, item.strip_prefix("no-")) {
            ("all", _) => Some(Self::ALL),
            ("none", _) => Some(Self(0)),
            (_, Some(name)) => Some(Self(chosen.0 & !bit(name)?)),
            (name, None) => Some(Self(chosen.0 | bit(name)?)),
        })
    }

    #[inline]
    pub fn has(self, finding: Finding) -> bool {
        self.0 & 1 << finding as u32 != 0
    }

    /// Whether the emulator must remember who touched each element.
    pub fn need_history(self) -> bool {
        self.0 & Self::DEFAULT.0 & !(1 << Finding::Slow as u32) != 0
    }
}

impl Finding {
    pub fn is_wanted(self) -> bool {
        settings().findings.has(self)
    }

    /// `subject` tells findings of one place apart.
    #[cold]
    pub fn report(self, place: Origin, subject: impl Display, message: impl Display) {
        if self.is_wanted() {
            warn_once(place, format_args!("{self} {subject}"), message);
        }
    }
}

fn is_new(place: Origin, subject: impl Display) -> bool {
    static REPORTED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    lock(&REPORTED).insert(format!("{place} {subject}"))
}

pub fn warn_once(place: Origin, subject: impl Display, message: impl Display) {
    if is_new(place, subject) {
        report::log(format_args!("warning: {place}: {message}"));
    }
}

/// For what is slow, but no mistake.
pub fn note_once(place: Origin, message: impl Display) {
    if Finding::Slow.is_wanted() && is_new(place, Finding::Slow) {
        report::log(format_args!("note: {place}: {message}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_changes_the_default_from_left_to_right() {
        let chosen = |list| {
            let findings = Findings::parse(list).unwrap();
            Finding::VARIANTS.iter().copied().filter(|&finding| findings.has(finding)).collect::<Vec<_>>()
        };
        assert_eq!(chosen("leaks"), Finding::VARIANTS);
        assert_eq!(chosen("none, races,stale,no-races"), [Finding::Stale]);
        assert_eq!(Findings::parse("all,no-leaks"), Some(Findings::DEFAULT));
        assert_eq!(Findings::parse("no-race"), None);
    }
}
