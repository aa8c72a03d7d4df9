//! The benchmark table, from shell scripts that stand for programs and print made-up times.
//!
//! It is one test, because a script that one thread writes while another starts a process may be busy.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use gangway_harness::Folder;
use gangway_harness::bench::{Request, measure, select};

const CASES: &str = "# Made up
good a/a.c small=1 gpu=7 plain=sync
rounded a/a.c small=1
wrong a/a.c small=1
nan a/a.c small=1
host a/a.c small=1
elsewhere a/a.c small=1
crash a/a.c small=1
refused a/a.c small=1
unpacked a/a.c small=1
";

fn script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn made_up(root: &Path) -> Folder {
    let folder = Folder::at(root);
    for (name, device, side, checksum) in [
        ("good", "$ACC_DEVICE_TYPE", "device", "${1:-1}.0E+08"),
        ("rounded", "nvidia", "device", "1.000000000002E+08"),
        ("wrong", "nvidia", "device", "1.000000010000E+08"),
        ("nan", "nvidia", "device", "NAN"),
        ("host", "nvidia", "host", "1.0E+08"),
        ("elsewhere", "emu", "device", "1.0E+08"),
    ] {
        let log = format!("echo gangway: launch a.c:1 device={device} gangs=1 workers=1 vector=1 >&2");
        script(&folder.program(name), &format!("{log}; echo ran on the {side}; echo a ms=3.0 checksum={checksum}"));
    }
    script(&folder.program("crash"), "echo out of memory >&2; exit 3");
    script(&folder.program("good.gcc"), "echo a ms=12.0 checksum=1.0E+08");
    fs::write(folder.program("refused.refused"), "exit status: 1\nerror[unsupported]: a call\n --> a.c:3\n").unwrap();
    let versions = "for v in sync:6 plain:2 tuned:1.5; do echo a/${v%:*} ms=${v#*:} checksum=${1:-1}.0E+08; done";
    script(&folder.sources().join("a/baseline.cu"), versions);
    script(&root.join("nvcc"), r#"cp "$4" "$6""#);
    fs::write(folder.sources().join("cases.txt"), CASES).unwrap();
    folder
}

/// The rows with single spaces, and the failure if there is one.
fn table(folder: &Folder, device: &str, cases: &[&str]) -> (Vec<String>, String) {
    table_of_rounds(folder, device, cases, 1)
}

fn table_of_rounds(folder: &Folder, device: &str, cases: &[&str], rounds: usize) -> (Vec<String>, String) {
    fs::write(folder.root().join("device"), device).unwrap();
    let cases: Vec<_> = cases.iter().map(|case| case.to_string()).collect();
    let (nvcc, mut out) = (folder.root().join("nvcc"), Vec::new());
    let result = measure(
        folder,
        &Request { cases: &cases, small: false, rounds: rounds.try_into().unwrap(), nvcc: nvcc.as_ref() },
        &mut out,
    );
    let rows = str::from_utf8(&out).unwrap().lines().skip(3);
    let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    (rows, result.err().map(|error| format!("{error:#}")).unwrap_or_default())
}

#[test]
fn the_table_shows_ratios_and_fails_on_what_is_wrong() {
    let root = tempfile::tempdir().unwrap();
    let folder = made_up(root.path());
    let (rows, faults) = table(&folder, "nvidia", &[]);
    let expected = [
        "good 7 3.0000 6.0000 0.50 1.5000 2.00 right",
        "rounded 3.0000 2.0000 1.50 1.5000 2.00 right",
        "wrong 3.0000 2.0000 1.50 1.5000 2.00 WRONG",
        "nan 3.0000 2.0000 1.50 1.5000 2.00 WRONG",
        "host FAILED",
        "elsewhere FAILED",
        "crash FAILED",
        "refused does not build: error[unsupported]: a call",
    ];
    assert_eq!(rows, expected);
    for fault in
        ["wrong: the checksum is 1.00000001e8, not 1e8", "host: it ran on the host", "wrong device", "of memory"]
    {
        assert!(faults.contains(fault), "{faults}");
    }

    let (rows, faults) = table(&folder, "nvidia", &["refused", "good:5,2"]);
    assert_eq!((rows[1].as_str(), faults.as_str()), ("good 5 2 3.0000 6.0000 0.50 1.5000 2.00 right", ""));
    assert_eq!(table(&folder, "multicore", &["good"]), (vec!["good 3.0000 12.0000 0.25 right".into()], String::new()));
    assert_eq!(table(&folder, "nvidia", &["refused"]).1, "no case ran");
    assert_eq!(table(&folder, "nvidia", &["unpacked"]).1, "unpacked: it was not packed");
    assert!(table(&folder, "nvidia", &["god"]).1.starts_with("there is no case `god`, only good, "));

    for (second_checksum, row) in [(1, "good 3.0000 6.0000 0.50 right"), (2, "good 3.0000 1.0000 3.00 WRONG")] {
        let results = format!("a ms=12 checksum=1e8\na ms=1 checksum={second_checksum}e8\na ms=6 checksum=1e8\n");
        fs::write(folder.program("good.gcc.left"), results).unwrap();
        script(&folder.program("good.gcc"), r#"head -1 "$0.left"; sed -i 1d "$0.left""#);
        assert_eq!(table_of_rounds(&folder, "multicore", &["good"], 3).0, [row]);
    }
    assert!(select(&gangway_harness::repository().join("bench"), &["triad".into()]).is_ok());
}
