//! The profile's files, `-gpu=lineinfo`, and the walk through the tools in docs/porting.md.

use serde_json::Value;

use crate::project::Project;

const STEPS: &str = "\
static float heat[4096]; // <script>alert(1)</script>
int main(void) {
  for (int step = 0; step < 12; step++) {
#pragma acc parallel loop async(7)
    for (int i = 0; i < 4096; i++)
      heat[i] += i;
#pragma acc wait
  }
  return heat[1] != 12;
}
";

#[test]
fn a_run_leaves_a_trace_and_a_page() {
    let project = Project::new(&[("a\"<b>.c", STEPS)]);
    project.run("gwcc -acc=emu a\"<b>.c").succeeds_quietly();
    project.run("GANGWAY_TRACE=run.json PMI_RANK=2 ./a.out").succeeds_quietly();
    let events: Vec<Value> = serde_json::from_str(&project.read("run.2.json")).unwrap();
    let of = |category: &str| events.iter().filter(|event| event["cat"] == category).collect::<Vec<_>>();
    assert_eq!(["region", "upload", "kernel", "download"].map(|category| of(category).len()), [12; 4]);
    let (upload, kernel) = (of("upload")[0], of("kernel")[0]);
    assert_eq!((&kernel["name"], &upload["args"]["bytes"]), (&"a\"<b>.c:4".into(), &16384.into()));
    assert!(upload["ts"].as_f64() < kernel["ts"].as_f64());
    assert!(events.iter().any(|event| event["tid"] == kernel["tid"] && event["args"]["name"] == "queue 7"));
    project.run("GANGWAY_TRACE=nowhere/run.json ./a.out").succeeds().says("cannot write the trace nowhere/run.json");

    project.run("gangway profile ./a.out").succeeds().says("wrote profile.html");
    let page = project.read("profile.html");
    for text in
        ["&lt;script&gt;alert(1)", "emu 0, queue 7", "upload heat (12 ×", "<code>heat</code> crossed the bus 24 times"]
    {
        assert!(page.contains(text), "no `{text}` in:\n{page}");
    }
    assert!(!page.contains("<script") && !page.contains("<b>"));
    project.run("gangway profile -o other.html true").exits(1).says("ran nothing on a device");
    assert!(!project.path("other.html").exists());
}

#[test]
fn profilers_that_the_environment_names_see_each_construct() {
    let project = Project::new(&[("steps.c", STEPS), ("tool.c", include_str!("sources/tool.c"))]);
    project.run("gwcc -acc=host -shared -fPIC tool.c -o tool.so").succeeds_quietly();
    project.run("gwcc -acc=host -gpu=autocompare steps.c").succeeds().says("`-gpu=autocompare` is ignored");
    project
        .run("ACC_PROFLIB=./tool.so NVTX_INJECTION64_PATH=./tool.so ./a.out")
        .prints(&"[steps.c:4 queue 7]".repeat(12));
    project.run("ACC_PROFLIB=./absent.so ./a.out").exits(1).says("ACC_PROFLIB");
}

#[test]
fn the_gpus_code_names_the_users_lines() {
    let project = Project::new(&[("steps.c", STEPS)]);
    project.run("gwcc -acc=gpu -gpu=cc90,lineinfo,keep -c steps.c").succeeds_quietly();
    let ptx = project.read("steps.gw.sm_90.ptx");
    let lines = || ptx.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let file = lines().find(|words| words.first() == Some(&".file") && words[2].contains("steps.c")).unwrap()[1];
    assert!(lines().any(|words| words.starts_with(&[".loc", file, "6"])), "{ptx}");
    assert!(ptx.contains(".entry main_line4_"), "{ptx}");
}

/// Applies a block of a diff, whose old lines must be in the text.
fn patched(text: &str, diff: &str) -> String {
    let without = |sign| {
        diff.lines().filter(|line| !line.starts_with(sign)).map(|line| format!("{}\n", &line[1..])).collect::<String>()
    };
    assert!(text.contains(&without('+')), "this does not apply:\n{diff}");
    text.replacen(&without('+'), &without('-'), 1)
}

/// Times are the only numbers with a decimal point.
fn words_but_times(text: &str) -> Vec<&str> {
    text.split_whitespace()
        .filter(|word| !(word.contains('.') && word.trim_end_matches('%').parse::<f64>().is_ok()))
        .collect()
}

#[test]
fn the_porting_page_shows_what_the_tools_print() {
    let (project, path) = (Project::new(&[]), gangway_harness::repository().join("docs/porting.md"));
    let page = std::fs::read_to_string(&path).unwrap();
    let mut parts: Vec<String> = page.split("```").map(str::to_owned).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("c", source) => project.write("plate.c", source),
            ("diff", diff) => project.write("plate.c", patched(&project.read("plate.c"), diff)),
            (_, session) => {
                let step = |command| {
                    let outcome = project.run(command);
                    format!("$ {command}\n{}{}", outcome.succeeds().stderr, outcome.stdout)
                };
                let steps: String = session.lines().filter_map(|line| line.strip_prefix("$ ")).map(step).collect();
                *block = format!("console\n{steps}");
            }
        }
    }
    let true_page = parts.join("```");
    if words_but_times(&true_page) != words_but_times(&page) {
        assert!(std::env::var_os("GANGWAY_TEST_REWRITE").is_some(), "set GANGWAY_TEST_REWRITE=1 to get:\n{true_page}");
        std::fs::write(path, true_page).unwrap();
    }
}
