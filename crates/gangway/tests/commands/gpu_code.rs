//! What NVIDIA's compiler makes of the kernels, where their speed or their results depend on it.

use crate::project::Project;

const FORCES: &str = "\
subroutine forces(n, pressure, density, slope, push)
  real(8) :: pressure(n), density(n), slope(2, n), push(2, n)
  !$acc parallel loop
  do i = 1, n
    push(1, i) = pressure(i) / density(i) * slope(1, i)
    push(2, i) = pressure(i) / density(i) * slope(2, i)
  end do
end subroutine
";

/// `compiler` has the model's flag too.
fn ptx_of(compiler: &str, file: &str, source: &str) -> String {
    let project = Project::new(&[(file, source)]);
    project.run(&format!("{compiler} -O2 -gpu=cc90,keep -c {file}")).succeeds_quietly();
    project.read(&format!("{}.gw.sm_90.ptx", file.split_once('.').unwrap().0))
}

#[test]
fn what_another_pointer_may_have_written_is_no_read_only_load() {
    let source = "void step(double *a, double *b, double *restrict c) {\n#pragma acc parallel loop\n\
        for (int i = 0; i < 99; i++) a[i] += 1, c[i] = b[i];\n}\n";
    let ptx = ptx_of("gwcc -acc=gpu", "step.c", source);
    assert!(ptx.contains("ld.global.f64") && !ptx.contains("ld.global.nc"), "{ptx}");
}

#[test]
fn a_threads_own_memory_gets_no_atomic_instruction() {
    let source = "void count(int *out) {\n#pragma acc parallel loop copyout(out[0:99])\n\
        for (int i = 0; i < 99; i++) {\n  int own[3] = {0};\n#pragma acc atomic\n  own[i % 3] += i;\n  out[i] = own[1];\n}\n}\n";
    let ptx = ptx_of("gwcc -acc=gpu", "own.c", source);
    assert!(ptx.contains("st.global") && !ptx.contains("atom."), "{ptx}");
}

#[test]
fn openmp_gets_the_read_only_loads_that_openacc_gets() {
    let source =
        FORCES.replace("!$acc parallel loop", "!$acc parallel loop\n!$omp target teams distribute parallel do");
    let loads =
        ["gwfc -acc=gpu", "gwfc -mp=gpu"].map(|it| ptx_of(it, "forces.f90", &source).matches("ld.global.nc").count());
    assert!(loads[0] > 0 && loads[1] == loads[0], "{loads:?}");
}

#[test]
fn early_loads_stay_ahead_of_a_division_that_is_done_once() {
    let ptx = ptx_of("gwfc -acc=gpu", "forces.f90", FORCES);
    let second_version = ptx.rsplit(".entry").next().unwrap();
    // Each letter is a load or a division, and a store ends a run of them.
    let letter = |line: &str| {
        [("ld.global", 'l'), ("div.rn.f64", 'd'), ("st.global", ' ')].into_iter().find(|it| line.contains(it.0))
    };
    let order: String = second_version.lines().filter_map(letter).map(|it| it.1).collect();
    assert!(order.contains("lllld") && !order.contains("dl"), "{order}");
    assert_eq!(order.matches('l').count(), 4 * order.matches('d').count(), "{order}");
}
