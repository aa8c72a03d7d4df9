//! What a program's comments ask for.

use std::cmp::Ordering;
use std::fmt;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fancy_regex::Regex;

use crate::launch::Launch;
use crate::process::abridged;
use crate::{Device, Language};

#[derive(Debug, Default)]
pub struct Expectations {
    pub parts: Vec<String>,
    pub flags: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub devices: Vec<Device>,
    pub says: Vec<Pattern>,
    pub refused: Vec<Pattern>,
    pub messages: Vec<(usize, MessageKind, Pattern)>,
    pub warns: Vec<Pattern>,
    pub stops: Vec<Pattern>,
    pub logs: Vec<Pattern>,
    pub may_warn: bool,
    pub result: Option<Outcome>,
    pub stdout: Option<String>,
    pub parallel: Option<Parallel>,
    pub launches: Option<usize>,
    /// The lines whose constructs must run on the host.
    pub host_lines: Vec<usize>,
    pub shapes: Vec<(usize, Shape)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum MessageKind {
    Remark,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Outcome {
    Any,
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Parallel {
    All,
    First,
}

impl Expectations {
    pub fn read(source: &str, language: Language) -> Result<Self> {
        let leader = if language == Language::Fortran { "!" } else { "//" };
        let mut expected = Self::default();
        let mut last_code = 0;
        for (text, number) in source.trim_start_matches('\u{feff}').lines().zip(1..) {
            let is_comment = text.trim_start().strip_prefix(leader).is_some_and(|rest| !rest.starts_with('$'));
            if !is_comment && !text.trim().is_empty() {
                last_code = number;
            }
            let mut comments = text.match_indices(leader).map(|(at, _)| &text[at + leader.len()..]);
            let read = if let Some((key, value)) = text.strip_prefix(leader).and_then(entry) {
                expected.header(key, value)
            } else if let Some(comment) = text.trim_start().strip_prefix(leader).and_then(|rest| rest.strip_prefix('^'))
            {
                expected.markers(last_code, comment)
            } else {
                comments.find(|rest| entry(rest).is_some()).map_or(Ok(()), |comment| expected.markers(number, comment))
            };
            read.with_context(|| format!("line {number}"))?;
        }
        if expected.devices.is_empty() {
            expected.devices = Device::ALL.into();
        }
        Ok(expected)
    }

    fn header(&mut self, key: &str, value: &str) -> Result<()> {
        let words = value.split_whitespace();
        let wrong = || anyhow!("`{key}` does not take `{value}`");
        match key {
            "with" => self.parts.extend(words.map(String::from)),
            "flags" => self.flags.extend(words.map(String::from)),
            "env" => {
                let pairs = words.map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into())));
                self.environment.extend(pairs.collect::<Option<Vec<_>>>().ok_or_else(wrong)?);
            }
            "devices" => {
                let devices = words.map(|word| word.parse::<Device>().ok());
                self.devices.extend(devices.collect::<Option<Vec<_>>>().ok_or_else(wrong)?);
            }
            "says" => self.says.push(Pattern::new(value)?),
            "refused" => self.refused.push(Pattern::new(value)?),
            "warns" => self.warns.push(Pattern::new(value)?),
            "stops" => self.stops.push(Pattern::new(value)?),
            "logs" => self.logs.push(Pattern::new(value)?),
            "may-warn" => self.may_warn = (value == "yes").then_some(true).ok_or_else(wrong)?,
            "result" => self.result = Some(value.parse().ok().ok_or_else(wrong)?),
            "parallel" => self.parallel = Some(value.parse().ok().ok_or_else(wrong)?),
            "launches" => self.launches = Some(value.parse().ok().ok_or_else(wrong)?),
            "stdout" => *self.stdout.get_or_insert_default() += &format!("{value}\n"),
            _ => bail!("there is no header key `{key}`"),
        }
        Ok(())
    }

    fn markers(&mut self, line: usize, comment: &str) -> Result<()> {
        for marker in comment.split(" ;;") {
            let (key, value) = entry(marker).with_context(|| format!("expected `key: value`, found `{marker}`"))?;
            match key.parse() {
                Ok(kind) => self.messages.push((line, kind, Pattern::new(value.trim())?)),
                Err(_) if key == "launch" && value.trim() == "host" => self.host_lines.push(line),
                Err(_) if key == "launch" => self.shapes.push((line, Shape::new(value)?)),
                Err(_) => bail!("there is no key `{key}` for a line"),
            }
        }
        Ok(())
    }

    pub fn is_refused(&self) -> bool {
        !self.refused.is_empty() || self.messages.iter().any(|(_, kind, _)| *kind == MessageKind::Error)
    }

    pub fn runs_on(&self, device: Device) -> bool {
        self.devices.contains(&device) && !self.is_refused() && self.result != Some(Outcome::NotRun)
    }

    /// What runs on the emulator is also compiled for a GPU.
    pub fn targets(&self) -> impl Iterator<Item = Device> {
        let applies = |device| self.devices.contains(&device);
        Device::ALL
            .into_iter()
            .filter(move |&device| applies(device) || device == Device::Nvidia && applies(Device::Emu))
    }
}

/// ` key: value`, with a key in lower case.
fn entry(comment: &str) -> Option<(&str, &str)> {
    let (key, rest) = comment.strip_prefix(' ')?.split_once(':')?;
    let is_key = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    is_key.then_some((key, rest.strip_prefix(' ').unwrap_or(rest)))
}

/// A regular expression that ignores case.
#[derive(Debug)]
pub struct Pattern {
    text: String,
    regex: Regex,
}

impl Pattern {
    fn new(text: &str) -> Result<Self> {
        ensure!(!text.is_empty(), "an empty pattern matches anything");
        Ok(Self { text: text.into(), regex: Regex::new(&format!("(?i){text}"))? })
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex.is_match(text).unwrap_or(false)
    }

    pub fn all_in(patterns: &[Self], text: &str) -> Result<()> {
        match patterns.iter().find(|pattern| !pattern.is_in(text)) {
            Some(missing) => bail!("nothing matches {missing} in:\n{}", abridged(text)),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "/{}/", self.text)
    }
}

/// Comparisons such as `gangs>1 vector=128`.
#[derive(Debug)]
pub struct Shape {
    pub text: String,
    comparisons: Vec<(Size, Ordering, u64)>,
}

#[derive(Clone, Copy, Debug, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Size {
    Gangs,
    Workers,
    Vector,
    Threads,
}

impl Shape {
    fn new(text: &str) -> Result<Self> {
        let comparison = |word: &str| {
            [('<', Ordering::Less), ('=', Ordering::Equal), ('>', Ordering::Greater)].into_iter().find_map(
                |(sign, ordering)| {
                    let (size, number) = word.split_once(sign)?;
                    Some((size.parse().ok()?, ordering, number.parse().ok()?))
                },
            )
        };
        let comparisons = text.split_whitespace().map(comparison).collect::<Option<Vec<_>>>();
        let comparisons = comparisons.filter(|all| !all.is_empty());
        Ok(Self { text: text.into(), comparisons: comparisons.with_context(|| format!("`{text}` is no shape"))? })
    }

    pub fn fits(&self, launch: &Launch) -> bool {
        self.comparisons.iter().all(|(size, ordering, number)| {
            let actual = match size {
                Size::Gangs => launch.gangs,
                Size::Workers => launch.workers,
                Size::Vector => launch.vector,
                Size::Threads => launch.threads(),
            };
            actual.cmp(number) == *ordering
        })
    }
}
