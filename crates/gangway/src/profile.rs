//! `gangway profile`: runs a program with a trace, and makes a page of that.

mod page;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::error::{Console, Error, OnPath, Result};
use crate::interrupt::{self, Scratch};
use crate::run;

/// Times are in microseconds.
#[derive(Default)]
struct Profile {
    advice: Vec<String>,
    /// By the trace's file, process and thread.
    tracks: BTreeMap<(usize, u64, u64), Track>,
    /// By file, line and what was done there.
    sources: BTreeMap<String, BTreeMap<u64, BTreeMap<String, Total>>>,
}

#[derive(Default)]
struct Track {
    name: String,
    spans: Vec<Span>,
}

struct Span {
    category: String,
    name: String,
    start: f64,
    time: f64,
}

#[derive(Default)]
struct Total {
    count: u64,
    time: f64,
    bytes: u64,
}

/// Gives the program's exit status. The program may be `mpirun`, whose ranks each leave a trace.
pub fn profile(console: Console, output: &Path, words: &[OsString]) -> Result<u8> {
    let scratch = Scratch::new()?;
    let mut command = Command::new(&words[0]);
    let status = run::execute(console, command.args(&words[1..]).env("GANGWAY_TRACE", scratch.path().join("rank")))?;
    let mut traces: Vec<_> =
        fs::read_dir(scratch.path()).on("read", scratch.path())?.flatten().map(|file| file.path()).collect();
    traces.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let mut profile = Profile::default();
    for (index, path) in traces.iter().enumerate() {
        let rank = path.extension().map_or_else(String::new, |rank| format!("rank {}, ", rank.display()));
        for line in BufReader::new(File::open(path).on("read", path)?).lines() {
            // The brackets are no events, and a program that crashed may leave half of one.
            if let Ok(event) = serde_json::from_str(line.on("read", path)?.trim_end_matches(',')) {
                profile.add(index, &rank, &event);
            }
        }
    }
    let title = words.join(" ".as_ref()).display().to_string();
    if profile.sources.is_empty() {
        return Err(Error::Message(format!(
            "`{title}` ran nothing on a device: build it with `-acc`, and let it end normally"
        )));
    }
    interrupt::writing(output, || fs::write(output, page::page(&title, &profile)).on("write", output))?;
    console.relay(format!("gangway: wrote {}\n", output.display()));
    Ok(status)
}

impl Profile {
    fn add(&mut self, trace: usize, rank: &str, event: &Value) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let whole = |value: &Value| value.as_u64().unwrap_or(0);
        let (details, name, category) = (&event["args"], text(&event["name"]), text(&event["cat"]));
        let track = self.tracks.entry((trace, whole(&event["pid"]), whole(&event["tid"]))).or_default();
        match (text(&event["ph"]).as_str(), name.as_str()) {
            ("M", "process_name") => track.name = format!("{rank}{}", text(&details["name"])),
            ("M", "thread_name") => track.name += &format!(", {}", text(&details["name"])),
            ("M", "advice") if trace == 0 => {
                self.advice.extend(details["advice"].as_array().into_iter().flatten().map(text))
            }
            ("X", _) => {
                let [start, time] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap_or(0.0));
                let [gangs, workers, vector] = ["gangs", "workers", "vector"].map(|key| whole(&details[key]));
                let what = match category.as_str() {
                    "region" => None,
                    "kernel" => Some(format!("kernel: gangs={gangs} workers={workers} vector={vector}")),
                    _ => Some(name.clone()),
                };
                if let Some(what) = what {
                    let lines = self.sources.entry(text(&details["file"])).or_default();
                    let total = lines.entry(whole(&details["line"])).or_default().entry(what).or_default();
                    *total = Total {
                        count: total.count + 1,
                        time: total.time + time,
                        bytes: total.bytes + whole(&details["bytes"]),
                    };
                }
                track.spans.push(Span { category, name, start, time });
            }
            _ => {}
        }
    }
}
