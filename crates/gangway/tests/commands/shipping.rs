//! The commands work far from the checkout, with nothing but what they carry.

use std::path::Path;

use crate::project::Project;

#[test]
fn the_release_archive_is_a_whole_compiler() {
    let project = Project::new(&[]);
    let built = Path::new(env!("CARGO_BIN_EXE_gwcc")).parent().unwrap();
    let archive = xtask::dist::pack(built, &project.path("")).unwrap();
    project.finish(project.command("tar --strip-components=1 -xf").arg(archive)).succeeds_quietly();
    for command in ["gangway", "gwcc", "gwcxx", "gwfc"] {
        assert!(project.run(&format!("./bin/{command} --version")).stdout.contains(env!("CARGO_PKG_VERSION")));
        assert!(project.run(&format!("./bin/{command} --help")).stdout.contains(&format!("Usage: {command}")));
    }

    project.run("GANGWAY_HOME=home ./bin/gwfc -acc=multicore examples/jacobi.f90").succeeds_quietly();
    let checkout = gangway_harness::repository().to_str().unwrap();
    let libraries = project.run("ldd a.out").stdout;
    assert!(libraries.contains("/home/runtime/") && !libraries.contains(checkout), "{libraries}");
    project.run("rm -r bin").succeeds();
    project.run("GANGWAY_NOTIFY=1 ./a.out").succeeds().says("device=multicore");
}
