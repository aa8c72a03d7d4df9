//! Holds a build to the program's expectations.

use std::path::Path;
use std::process::ExitStatus;

use anyhow::{Result, ensure};

use super::expectations::{Expectations, MessageKind, Pattern};
use crate::process::abridged;
use crate::toolchain::require_nvrtc;

pub fn check(expected: &Expectations, file: &str, status: ExitStatus, said: &str) -> Result<()> {
    if expected.is_refused() {
        ensure!(status.code() == Some(1), "should be refused with status 1, but has {status}\n{}", abridged(said));
    } else {
        ensure!(status.success(), "does not build: {status}\n{}", abridged(said));
        require_nvrtc(said)?;
    }
    Pattern::all_in(&expected.refused, said)?;
    Pattern::all_in(&expected.says, said)?;

    let messages = messages_in(said);
    let answers = |message: &Message, (line, kind, pattern): &(usize, MessageKind, Pattern)| {
        message.is_at(file, *line) && message.kind == *kind && pattern.is_in(&message.text)
    };
    let mut faults = String::new();
    for marker @ (line, kind, pattern) in &expected.messages {
        if !messages.iter().any(|message| answers(message, marker)) {
            faults += &format!("line {line} has no {kind} that matches {pattern}\n");
            faults.extend(messages.iter().filter(|message| message.is_at(file, *line)).map(Message::shown));
        }
    }
    for message in messages.iter().filter(|message| needs_marker(expected, message.kind)) {
        if !expected.messages.iter().any(|marker| answers(message, marker)) {
            faults += &format!("no comment expects this {}\n{}", message.kind, message.shown());
        }
    }
    ensure!(faults.is_empty(), faults);
    Ok(())
}

/// A header that describes a mistake stands for all the messages about it.
fn needs_marker(expected: &Expectations, kind: MessageKind) -> bool {
    let Expectations { says, refused, warns, stops, may_warn, .. } = expected;
    match kind {
        MessageKind::Remark => false,
        MessageKind::Warning => !may_warn && [says, refused, warns, stops].iter().all(|patterns| patterns.is_empty()),
        MessageKind::Error => refused.is_empty(),
    }
}

struct Message<'a> {
    kind: MessageKind,
    place: Option<(&'a str, usize)>,
    /// Without the lines of source, where a pattern would find itself.
    text: String,
}

impl Message<'_> {
    fn is_at(&self, file: &str, line: usize) -> bool {
        self.place.is_some_and(|(path, number)| number == line && Path::new(path).ends_with(file))
    }

    fn shown(&self) -> String {
        let (path, line) = self.place.unwrap_or_default();
        format!("  {path}:{line}: {}\n", self.text.replace('\n', "\n  "))
    }
}

/// Gangway's own errors, warnings and remarks.
fn messages_in(said: &str) -> Vec<Message<'_>> {
    let mut messages: Vec<Message> = Vec::new();
    for line in said.lines() {
        let title = line.split_once('[').and_then(|(kind, _)| kind.parse().ok());
        let report = messages.last_mut().filter(|message| message.kind != MessageKind::Remark);
        match (title, report, line.trim_start().strip_prefix("--> ")) {
            (Some(kind), ..) => messages.push(Message { kind, place: None, text: line.into() }),
            (None, Some(report), Some(origin)) => {
                report.place = report.place.or(place_of(origin).map(|(place, _)| place));
            }
            (None, Some(report), None) if line.starts_with(' ') && line.trim_start().starts_with(['|', '=']) => {
                report.text += &format!("\n{line}");
            }
            _ if is_source_line(line) => {}
            _ => messages.extend(place_of(line).map(|(place, text)| Message {
                kind: MessageKind::Remark,
                place: Some(place),
                text: text.trim_start().into(),
            })),
        }
    }
    messages
}

fn is_source_line(line: &str) -> bool {
    line.split_once(" |").is_some_and(|(number, _)| number.trim_start().parse::<usize>().is_ok())
}

/// `file:line`, and what follows it.
fn place_of(text: &str) -> Option<((&str, usize), &str)> {
    let (path, rest) = text.split_once(':')?;
    let (line, rest) = rest.split_once(':').unwrap_or((rest, ""));
    Some(((path, line.parse().ok()?), rest))
}
