//! Each expectation is shown to pass and to fail, on made-up output.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::*;

const WIDE: &str = "gangway: launch my dir/a.c:2 device=emu gangs=8 workers=1 vector=128\n";
const NARROW: &str = "gangway: launch a.c:9 device=emu gangs=1 workers=1 vector=1\n";
const ERROR: &str = "error[bad-clause]: no such clause\n --> /x/a.c:2:13\n  |\n\
    2 | #pragma acc loop gnag  // error: itself\n  |                  ^^^^\n  = help: write `gang`\n";

fn status(code: i32) -> ExitStatus {
    ExitStatus::from_raw(code << 8)
}

fn build(source: &str, code: i32, said: &str) -> Result<()> {
    built::check(&Expectations::read(source, Language::C)?, "a.c", status(code), said)
}

fn emulate(source: &str, code: i32, stdout: &str, stderr: &str) -> Result<()> {
    let done = Finished { status: status(code), stdout: stdout.into(), stderr: stderr.into() };
    ran::check(&Expectations::read(source, Language::C)?, "a.c", Device::Emu, &done)
}

#[track_caller]
fn fails(result: Result<()>, reason: &str) {
    let error = format!("{:#}", result.unwrap_err());
    assert!(error.contains(reason), "{error}");
}

#[test]
fn a_misspelled_expectation_fails() {
    fails(build("// Prose: fine\n// paralel: all", 0, ""), "line 2: there is no header key `paralel`");
    fails(build("// parallel: most", 0, ""), "does not take `most`");
    fails(build("// devices: gpu", 0, ""), "does not take `gpu`");
    fails(build("x;  // remrak: a", 0, ""), "no key `remrak`");
    fails(build("x;  // launch: gangs~1", 0, ""), "no shape");
    fails(build("// says:", 0, ""), "empty pattern");
}

#[test]
fn a_fortran_directive_is_code_and_carries_markers() {
    let source = "! devices: emu\r\n!$acc parallel  ! remark: a ;; launch: gangs=2\n! Prose\n  !^ warning: b";
    let expected = Expectations::read(source, Language::Fortran).unwrap();
    let marked: Vec<_> = expected.messages.iter().map(|(line, kind, text)| format!("{line} {kind} {text}")).collect();
    assert_eq!(marked, ["2 remark /a/", "2 warning /b/"]);
    assert_eq!(expected.shapes[0].0, 2);
    assert_eq!(expected.targets().collect::<Vec<_>>(), [Device::Emu, Device::Nvidia]);
    assert!(expected.runs_on(Device::Emu) && !expected.runs_on(Device::Nvidia));
}

#[test]
fn a_remark_must_be_on_its_line_of_its_file() {
    let source = "\nfor (;;)  // remark: ^GANG loop$";
    build(source, 0, "/x/a.c:2: gang loop\n").unwrap();
    fails(build(source, 0, "/x/a.c:3: gang loop\n"), "line 2 has no remark");
    fails(build(source, 0, "/x/data.c:2: gang loop\n"), "line 2 has no remark");
    fails(build(source, 0, "/x/a.c:2: seq loop\n"), "a.c:2: seq loop");
}

#[test]
fn errors_and_markers_must_pair_up() {
    build("\nx  // error: (?s)bad-clause.*write `gang`", 1, ERROR).unwrap();
    build("// refused: (?s)(?=.*a\\.c:2)(?=.*clause)", 1, ERROR).unwrap();
    fails(build("\nx  // error: itself", 1, ERROR), "line 2 has no error");
    fails(build("\nx  // error: clause", 70, ERROR), "status 1");
    fails(build("\nx  // error: clause", 1, &format!("{ERROR}{}", ERROR.replace(":2:", ":5:"))), "no comment expects");
    fails(build("", 1, ERROR), "does not build");
    fails(build("", 0, &ERROR.replacen("error", "warning", 1)), "no comment expects this warning");
    fails(build("// says: shared", 0, "a.c:1: registers"), "nothing matches /shared/");
}

#[test]
fn a_missing_nvrtc_fails_with_the_advice() {
    fails(build("", 0, "gwcc: warning: no NVRTC was found\n  help: install it\n"), "help: install it");
}

#[test]
fn a_plain_program_launches_passes_and_does_not_warn() {
    emulate("", 0, "1 2\nPASS\n", WIDE).unwrap();
    fails(emulate("", 0, "PASS\nFAIL\n", WIDE), "does not pass");
    fails(emulate("", 2, "PASS\n", WIDE), "does not pass");
    fails(emulate("", 0, "PASS\n", ""), "no kernel was launched");
    fails(emulate("", 0, "PASS\n", &WIDE.replace("emu", "multicore")), "wrong device");
    let warned = format!("{WIDE}gangway: warning: stale\n");
    fails(emulate("", 0, "PASS\n", &warned), "false alarm");
    emulate("// warns: stale\n// result: any", 3, "", &warned).unwrap();
    fails(emulate("// warns: stale", 0, "PASS\n", WIDE), "nothing matches");
}

#[test]
fn output_is_exact_and_a_stop_has_a_message() {
    emulate("// stdout:  1\n// stdout:\n// stdout: 2", 0, " 1\n\n2\n", WIDE).unwrap();
    fails(emulate("// stdout: 1", 0, " 1\n", WIDE), "the output should be");
    emulate("// stops: not present", 1, "", "gangway: error: not present\n").unwrap();
    fails(emulate("// stops: not present", 0, "", "not present\n"), "should stop");
    fails(emulate("// stops: a.c:2", 1, "", WIDE), "nothing matches");
}

#[test]
fn the_schedule_is_checked() {
    let check = |source| emulate(source, 0, "PASS", &format!("{WIDE}{NARROW}"));
    check("// parallel: first\nx  // launch: gangs>1 workers<2 threads=1024\n// launches: 2\n// logs: a.c:9").unwrap();
    fails(check("// parallel: all"), "one thread");
    fails(check("// launches: 1"), "there are 2");
    fails(check("// logs: upload"), "nothing matches");
    fails(check("\nx  // launch: gangs>1 vector=32"), "should launch");
    fails(check("x  // launch: gangs>1"), "line 1 launches nothing");
}
