//! The page: no script, and nothing that it must load.

use std::collections::BTreeMap;
use std::fs;

use super::{Profile, Span, Total};

/// Of the timeline. Spans of one kind that start within the same one are drawn as one.
const COLUMNS: f64 = 2000.0;
/// The lines shown before and after each one that took time.
const CONTEXT: (u64, u64) = (3, 12);
const NOTES_PER_LINE: usize = 8;

pub fn page(title: &str, profile: &Profile) -> String {
    let (title, style) = (escaped(title), include_str!("page.css"));
    let advice: String = profile.advice.iter().map(|line| format!("<li>{}</li>", with_code(line))).collect();
    let advice = if advice.is_empty() { advice } else { format!("<h2>Worth doing</h2><ol>{advice}</ol>") };
    let whole: f64 = profile.sources.values().flat_map(BTreeMap::values).map(time_of).sum();
    let sources: String = profile.sources.iter().map(|(file, lines)| source(file, lines, whole)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>Profile of {title}</title>\n\
         <style>\n{style}</style>\n<h1>Profile of <code>{title}</code></h1>\n\
         <p>Kernels and transfers took {}.</p>\n{advice}\n{}\n{sources}</html>\n",
        duration(whole),
        timeline(profile)
    )
}

fn timeline(profile: &Profile) -> String {
    let tracks = || profile.tracks.values().filter(|track| !track.spans.is_empty());
    let end = tracks().flat_map(|track| &track.spans).map(|span| span.start + span.time).fold(1.0, f64::max);
    let rows: String = tracks()
        .map(|track| {
            let view = format!("viewBox=\"0 0 {COLUMNS} 1\" preserveAspectRatio=\"none\"");
            format!("<span>{}</span><svg {view}>{}</svg>\n", escaped(&track.name), bars(&track.spans, end))
        })
        .collect();
    let ticks: String = (0..=4).map(|tick| format!("<span>{}</span>", duration(end * f64::from(tick) / 4.0))).collect();
    let key =
        ["region", "kernel", "upload", "download"].map(|kind| format!("<i class=\"{kind}\"></i>{kind}")).join(" ");
    format!(
        "<h2>Timeline</h2><div class=\"timeline\">\n{rows}<span></span><div class=\"ticks\">{ticks}</div></div><p>{key}</p>"
    )
}

fn bars(spans: &[Span], end: f64) -> String {
    let mut merged = BTreeMap::<_, (&Span, f64, usize)>::new();
    for span in spans {
        let (_, time, count) =
            merged.entry(((span.start / end * COLUMNS) as usize, &span.category)).or_insert((span, 0.0, 0));
        (*time, *count) = (*time + span.time, *count + 1);
    }
    let bar = |(first, time, count): &(&Span, f64, usize)| {
        let (x, width) = (first.start / end * COLUMNS, (time / end * COLUMNS).max(0.2));
        let more = if *count > 1 { format!(" and {} more", count - 1) } else { String::new() };
        format!(
            "<rect class=\"{}\" x=\"{x:.1}\" width=\"{width:.1}\" height=\"1\"><title>{}{more}: {}</title></rect>",
            escaped(&first.category),
            escaped(&first.name),
            duration(*time)
        )
    };
    merged.values().map(bar).collect()
}

fn time_of(activities: &BTreeMap<String, Total>) -> f64 {
    activities.values().map(|total| total.time).sum()
}

fn source(file: &str, timed: &BTreeMap<u64, BTreeMap<String, Total>>, whole: f64) -> String {
    let text = fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default();
    let is_near = |line: u64| timed.range(line.saturating_sub(CONTEXT.1)..=line + CONTEXT.0).next().is_some();
    let mut shown: BTreeMap<u64, &str> = timed.keys().map(|&line| (line, "")).collect();
    shown.extend((1..).zip(text.lines()).filter(|&(line, _)| is_near(line)));
    let row = |(&line, code): (&u64, &&str)| {
        let gap = if line > 1 && !shown.contains_key(&(line - 1)) { " gap" } else { "" };
        let (class, time, notes) = timed.get(&line).map_or_else(Default::default, |activities| {
            let time = time_of(activities);
            let share = 100.0 * time / whole.max(f64::MIN_POSITIVE);
            (
                "timed",
                format!("{} <meter max=\"100\" value=\"{share:.0}\"></meter> {share:.0}%", duration(time)),
                notes(activities),
            )
        });
        format!("<tr class=\"{class}{gap}\"><td>{time}<td>{line}<td><code>{}</code>{notes}\n", escaped(code))
    };
    let is_missing = text.is_empty() && !timed.contains_key(&0);
    let missing =
        if is_missing { "<p>The source was not found. Profile from the folder where it was compiled.</p>" } else { "" };
    format!("<h2>{}</h2>{missing}<table>\n{}</table>\n", escaped(file), shown.iter().map(row).collect::<String>())
}

fn notes(activities: &BTreeMap<String, Total>) -> String {
    let mut longest: Vec<_> = activities.iter().collect();
    longest.sort_by(|(_, one), (_, other)| other.time.total_cmp(&one.time));
    let note = |(what, total): &(&String, &Total)| {
        let size = if total.bytes == 0 { String::new() } else { format!(", {:.3} MB", total.bytes as f64 / 1e6) };
        format!("<small>{} ({} ×, {}{size})</small>", escaped(what), total.count, duration(total.time))
    };
    let more = longest.len().saturating_sub(NOTES_PER_LINE);
    longest
        .iter()
        .take(NOTES_PER_LINE)
        .map(note)
        .chain((more > 0).then(|| format!("<small>and {more} more</small>")))
        .collect()
}

fn duration(microseconds: f64) -> String {
    match microseconds {
        ..1e3 => format!("{microseconds:.0} µs"),
        ..1e6 => format!("{:.1} ms", microseconds / 1e3),
        _ => format!("{:.2} s", microseconds / 1e6),
    }
}

/// What stands between backquotes becomes code.
fn with_code(text: &str) -> String {
    let part = |(index, part)| if index % 2 == 1 { format!("<code>{}</code>", escaped(part)) } else { escaped(part) };
    text.split('`').enumerate().map(part).collect()
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
