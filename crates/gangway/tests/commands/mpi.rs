//! Many ranks: MPI's compilers over Gangway's, a device for each rank, and `-stage-mpi`.

use crate::project::{Project, SUM_C};

/// Debian's names, since a machine may have both.
const OPEN_MPI: &str = "mpirun.openmpi --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1";
const MPICH: &str = "mpirun.mpich -launcher fork";
const HALO_EXCHANGE: &str = include_str!("../../../../examples/mpi/halo_exchange.f90");
/// The name that the runtime logs for a copy that the staging layer makes.
const STAGED: &str = "data_dev";

#[test]
fn the_halo_exchange_gives_one_answer_on_any_number_of_ranks() {
    let project = Project::new(&[("halo.f90", HALO_EXCHANGE)]);
    project.run("mpif90.openmpi -O2 halo.f90 -o serial").succeeds_quietly();
    let answer = project.run(&format!("{OPEN_MPI} -n 1 ./serial")).succeeds().stdout.clone();
    assert!(answer.starts_with("checksum: "), "{answer}");

    let compiler = "OMPI_FC=gwfc mpif90.openmpi -O2 -acc=emu,multicore,gpu -gpu=cc90";
    project.run(&format!("{compiler} -c halo.f90")).succeeds_quietly();
    project.run(&format!("{compiler} halo.o -o direct")).succeeds_quietly();
    project.run(&format!("{compiler} halo.o -stage-mpi=mpicc.openmpi -o staged")).succeeds_quietly();
    let run = |device: &str, ranks: u32, program: &str| {
        let settings = format!("ACC_DEVICE_TYPE={device} GANGWAY_EMU_DEVICES=2 GANGWAY_NOTIFY=3");
        project.run(&format!("{settings} {OPEN_MPI} -n {ranks} ./{program}"))
    };
    for ranks in [1, 2, 4] {
        run("emu", ranks, "staged").prints(&answer).says("device=emu").says(STAGED).never_says("warning");
    }
    // The emulator's memory can be read from the host, as a CUDA-aware MPI reads a GPU's.
    run("emu", 2, "direct").prints(&answer).never_says(STAGED);
    run("multicore", 2, "staged").prints(&answer).says("device=multicore").never_says(STAGED);
}

#[test]
fn mpich_builds_and_stages_fortran_too() {
    let project = Project::new(&[("halo.f90", HALO_EXCHANGE)]);
    project.run("mpif90.mpich -O2 halo.f90 -o serial").succeeds_quietly();
    let answer = project.run(&format!("{MPICH} -n 1 ./serial")).succeeds().stdout.clone();
    project.run("MPICH_FC=gwfc mpif90.mpich -acc=emu -stage-mpi=mpicc.mpich halo.f90").succeeds_quietly();
    project.run(&format!("GANGWAY_NOTIFY=2 {MPICH} -n 2 ./a.out")).prints(&answer).says(STAGED);
}

#[test]
fn each_staged_call_does_to_device_memory_what_it_does_to_the_hosts() {
    let project = Project::new(&[("calls.c", include_str!("sources/staged_calls.c"))]);
    for (variable, mpicc, mpirun) in [("OMPI_CC", "mpicc.openmpi", OPEN_MPI), ("MPICH_CC", "mpicc.mpich", MPICH)] {
        project.run(&format!("{variable}=gwcc {mpicc} -w -acc=emu -stage-mpi={mpicc} calls.c")).succeeds_quietly();
        let logging =
            project.write_script("logging", "GANGWAY_NOTIFY=2 exec ./a.out 2> log.$OMPI_COMM_WORLD_RANK$PMI_RANK");
        project.run(&format!("{mpirun} -n 2 {}", logging.display())).prints("27 calls, 0 faults\n");
        let log = project.read("log.1");
        let staged = log.split("call ").filter(|logged| logged.contains(STAGED));
        assert_eq!(staged.count(), 27, "{log}");
    }
}

#[test]
fn the_layer_of_another_mpi_or_of_none_is_refused() {
    let project = Project::new(&[("sum.c", SUM_C), ("init.c", "#include <mpi.h>\nint main() { MPI_Init(0, 0); }")]);
    project.run("gwcc -stage-mpi=absent sum.c").exits(1).says("cannot compile with `absent`").says("help: name the C");
    assert_eq!(project.files(), ["init.c", "sum.c"]);
    project.run("OMPI_CC=gwcc mpicc.openmpi -stage-mpi=mpicc.mpich init.c").succeeds();
    project.run("./a.out").exits(1).says("the program uses Open MPI");
}

#[test]
fn ranks_that_choose_by_their_own_numbers_share_the_gpus() {
    let source = "#include <omp.h>\n#include <openacc.h>\n#include <stdio.h>\n#include <stdlib.h>\n\
        int main(int count, char **words) {\n  int rank = atoi(words[1]);\n  if (count > 2) omp_set_default_device(rank);\n\
        #pragma acc set device_num(rank)\n\
        printf(\"%d %d\", acc_get_device_type() == acc_device_emu, omp_get_default_device());\n}\n";
    let project = Project::new(&[("choose.c", source)]);
    project.run("gwcc -acc=emu -mp=emu choose.c").succeeds_quietly();
    let run = |line: &str| project.run(&format!("GANGWAY_EMU_DEVICES=2 {line}"));
    run("SLURM_LOCALID=1 ./a.out 1 both").succeeds_quietly().prints("1 1");
    run("SLURM_LOCALID=2 ./a.out 2 both").prints("1 0").says("shares GPU 0");
    run("SLURM_LOCALID=3 ./a.out 3 both").prints("1 1").says("shares GPU 1");
    run("SLURM_LOCALID=3 ./a.out 3").prints("1 1").says("shares GPU 1");
    run("SLURM_LOCALID=1 ./a.out 3").exits(1).says("no emu device number 3");
}

#[test]
fn local_ranks_take_the_devices_in_turn_unless_told_otherwise() {
    let source = "#include <openacc.h>\n#include <stdio.h>\n\
        int main(void) { printf(\"%d\", acc_get_device_num(acc_device_current)); }";
    let project = Project::new(&[("which.c", source)]);
    project.run("gwcc -acc=emu which.c").succeeds_quietly();
    for mpirun in [OPEN_MPI, MPICH] {
        let mut numbers = project.run(&format!("GANGWAY_EMU_DEVICES=3 {mpirun} -n 4 ./a.out")).stdout.into_bytes();
        numbers.sort();
        assert_eq!(numbers, b"0012", "{mpirun}");
    }
    project.run("GANGWAY_EMU_DEVICES=3 SLURM_LOCALID=5 ./a.out").prints("2");
    project.run("GANGWAY_EMU_DEVICES=3 SLURM_LOCALID=5 ACC_DEVICE_NUM=1 ./a.out").prints("1");
    project.run("ACC_DEVICE_TYPE=host SLURM_LOCALID=5 ./a.out").prints("0");
}
