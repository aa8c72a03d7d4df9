//! Holds a run to the program's expectations.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::expectations::{Expectations, Outcome, Parallel, Pattern};
use crate::launch::Launch;
use crate::process::abridged;
use crate::{Device, Finished};

pub fn check(expected: &Expectations, file: &str, device: Device, done: &Finished) -> Result<()> {
    let Finished { status, stdout, stderr } = done;
    let messages: String = stderr.split_inclusive('\n').filter(|line| Launch::parse(line).is_none()).collect();
    let shown = format!("{status}\n{}{}", abridged(stdout), abridged(&messages));
    if let Some(exact) = &expected.stdout {
        ensure!(stdout == exact, "the output should be\n{exact}but there is {shown}");
    }
    if !expected.stops.is_empty() {
        ensure!(status.code().is_some_and(|code| code != 0), "should stop with a message, but has {shown}");
        return Pattern::all_in(&expected.stops, &messages);
    }
    if expected.result != Some(Outcome::Any) {
        let passes = expected.stdout.is_some() || stdout.split_whitespace().last() == Some("PASS");
        ensure!(status.success() && passes, "does not pass: {shown}");
    }
    Pattern::all_in(&expected.warns, &messages)?;
    let may_warn = expected.may_warn || !expected.warns.is_empty();
    ensure!(may_warn || !messages.contains("gangway: warning"), "false alarm:\n{}", abridged(&messages));
    let log = without_host_launches(expected, file, stderr)?;
    let launches = Launch::all_on(device, &log).context(shown)?;
    if device.has_gpu_schedule() {
        Pattern::all_in(&expected.logs, stderr)?;
        check_schedule(expected, file, &launches)?;
    }
    Ok(())
}

/// The log without the launches that the program expects on the host, all of which must be there.
fn without_host_launches(expected: &Expectations, file: &str, log: &str) -> Result<String> {
    let mut kept: Vec<&str> = log.split_inclusive('\n').collect();
    for line in &expected.host_lines {
        let is_it =
            |launch: Launch| launch.line == *line && Path::new(launch.file).ends_with(file) && launch.device == "host";
        let before = kept.len();
        kept.retain(|text| !Launch::parse(text).is_some_and(is_it));
        ensure!(kept.len() < before, "line {line} does not run on the host");
    }
    Ok(kept.concat())
}

fn check_schedule(expected: &Expectations, file: &str, launches: &[Launch]) -> Result<()> {
    if let Some(count) = expected.launches {
        ensure!(launches.len() == count, "there should be {count} launches, but there are {}", launches.len());
    }
    let must_be_wide = match expected.parallel {
        Some(Parallel::All) => launches.len(),
        Some(Parallel::First) => 1,
        None => 0,
    };
    for launch in launches.iter().take(must_be_wide) {
        ensure!(launch.threads() > 1, "a kernel ran on one thread: {}", launch.text);
    }
    for (line, shape) in &expected.shapes {
        let is_here = |launch: &&Launch| launch.line == *line && Path::new(launch.file).ends_with(file);
        ensure!(launches.iter().any(|launch| is_here(&launch)), "line {line} launches nothing");
        for launch in launches.iter().filter(is_here) {
            ensure!(shape.fits(launch), "line {line} should launch `{}`: {}", shape.text, launch.text);
        }
    }
    Ok(())
}
