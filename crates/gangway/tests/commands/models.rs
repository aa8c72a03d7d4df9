//! The choice of model costs nothing.

use std::fs;

use crate::project::Project;

/// What `-Minfo` says of the loops of a benchmark, which has the directives of both models.
fn schedule(project: &Project, source: &str, model: &str) -> Vec<String> {
    let compiler = if source.ends_with(".c") { "gwcc" } else { "gwfc" };
    let outcome = project.run(&format!("{compiler} -{model}=emu -Minfo -fsyntax-only {source}"));
    outcome.succeeds().stderr.lines().filter(|line| line.contains(": loop ")).map(str::to_owned).collect()
}

#[test]
fn the_benchmarks_get_one_schedule_from_openacc_and_openmp() {
    let (project, bench) = (Project::new(&[]), gangway_harness::repository().join("bench"));
    for name in ["yardstick.h", "yardstick.F90"] {
        project.write(name, fs::read(bench.join("common").join(name)).unwrap());
    }
    project.run("gwfc -fsyntax-only yardstick.F90").succeeds();
    let cases =
        ["triad.c", "stencil.c", "mass_sum.c", "icon_edges.f90", "sph_forces.f90", "six_loops.f90", "flux_split.f90"];
    for source in cases {
        project.write(source, fs::read(bench.join(source.split('.').next().unwrap()).join(source)).unwrap());
        let openacc = schedule(&project, source, "acc");
        assert!(openacc.iter().any(|line| line.contains("gang")), "{source}: {openacc:?}");
        assert_eq!(schedule(&project, source, "mp"), openacc, "{source}");
    }
}
