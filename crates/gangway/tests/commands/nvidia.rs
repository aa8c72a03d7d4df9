//! The runtime's calls to the CUDA driver, against a mock of it.

use crate::project::Project;

fn built_with(flags: &str) -> Project {
    let project = Project::new(&[
        ("mock.c", include_str!("sources/mock_cuda.c")),
        ("calls.c", include_str!("sources/driver_calls.c")),
    ]);
    project.run("gcc -shared -fPIC mock.c -o libcuda.so.1").succeeds_quietly();
    project.run(&format!("gwcc -acc -gpu=cc90,{flags} calls.c -pthread")).succeeds_quietly();
    project
}

#[test]
fn the_driver_is_called_as_its_manual_asks() {
    let project = built_with("check");
    let run = |line: &str| project.run(&format!("LD_LIBRARY_PATH=. MOCK_LOG=1 {line}"));
    run("./a.out small").succeeds().says("copy 4000 pageable on stream 0").never_says("context 1");
    run("./a.out face").succeeds().says("rows 2 of 4").says("rows 3 of 8");
    run("./a.out queues").succeeds().says("load cubin").says("launch on gpu 0 stream 1").never_says("pageable");
    run("./a.out threads").succeeds().says("launch on gpu 0").says("launch on gpu 1").never_says("gangway:");
    let is_staged = std::thread::available_parallelism().unwrap().get() > 1;
    run("./a.out large").succeeds().says(if is_staged { "copy 16777216 locked" } else { "copy 36000004 pageable" });
    run("OMPI_COMM_WORLD_LOCAL_RANK=3 NV_ACC_CUDA_STACKSIZE=8k ./a.out small")
        .succeeds()
        .says("stack 8192")
        .never_says("context 0");

    run("MOCK_REFUSES_CUBINS=1 ./a.out mended").succeeds().says("load ptx").never_says("gangway:");
    run("./a.out stale").succeeds().says("calls.c:18: the host has changed `values[0:n]`");
    run("GANGWAY_TIME=1 ./a.out mended")
        .succeeds()
        .says("profile of nvidia 0")
        .says("ms, and CUDA's allocator ")
        .says(" 2.000  33.3%        2  calls.c:18 compute");

    run("MOCK_FAULTS=line18 ./a.out mended")
        .exits(1)
        .says("calls.c:18: CUDA's cuStreamSynchronize failed with CUDA_ERROR_ILLEGAL");
    run("MOCK_FAULTS=line18 ./a.out queues").exits(1).says("the last was launched at calls.c:18");
    run("./a.out huge").exits(1).says("out of device memory").says("256.0 MiB");
    run("MOCK_INIT=100 GANGWAY_NOTIFY=1 ./a.out mended").succeeds().says("device=multicore").never_says("warning");
    run("MOCK_INIT=803 ./a.out mended").succeeds().says("warning: the NVIDIA driver does not start");
    run("MOCK_INIT=100 ACC_DEVICE_TYPE=nvidia ./a.out small").exits(1).says("no GPU can be used");
}

#[test]
fn a_large_copy_pins_two_buffers_at_most() {
    let run = built_with("lineinfo").run("LD_LIBRARY_PATH=. MOCK_LOG=1 ./a.out larger");
    let sizes = run.succeeds().stderr.lines().filter_map(|line| line.split_once("pin ")?.1.parse::<usize>().ok());
    let is_staged = std::thread::available_parallelism().unwrap().get() > 1;
    assert_eq!(sizes.filter(|bytes| *bytes > 2 << 20).count(), if is_staged { 2 } else { 0 }, "{}", run.stderr);
}

#[test]
fn small_downloads_wait_together() {
    let run = built_with("lineinfo").run("LD_LIBRARY_PATH=. MOCK_LOG=1 ./a.out rows");
    let (_, log) = run.succeeds().stderr.split_once("updating").unwrap();
    assert_eq!([log.matches("copy 36 locked").count(), log.matches("wait for").count()], [100, 4], "{log}");
}

#[test]
fn pinned_allocations_move_in_one_copy_and_managed_ones_in_none() {
    let line = "LD_LIBRARY_PATH=. MOCK_LOG=1 ./a.out";
    built_with("pinned").run(&format!("{line} large")).succeeds().says("copy 36000004 locked");
    built_with("managed").run(&format!("{line} mended")).succeeds().says("launch on gpu 0").never_says("copy");
}
