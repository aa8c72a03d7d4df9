//! Mistakes planted in the benchmarks, one at a time. The emulator must name each one at its line.

use std::fs;

use gangway_harness::repository;

use crate::project::Project;

/// A benchmark, and the arguments of a run that takes no time.
type Benchmark = (&'static str, &'static str);

const TRIAD: Benchmark = ("triad/triad.c", "307 1");
const STENCIL: Benchmark = ("stencil/stencil.c", "19 1");
const MASS_SUM: Benchmark = ("mass_sum/mass_sum.c", "307 1");
const SMALL_STEPS: Benchmark = ("small_steps/small_steps.c", "31 1");
const TRANSFERS: Benchmark = ("transfers/transfers.c", "1 1");
const FLUX_SPLIT: Benchmark = ("flux_split/flux_split.f90", "9 3 1");
const SIX_LOOPS: Benchmark = ("six_loops/six_loops.f90", "3 1");
const SPH_FORCES: Benchmark = ("sph_forces/sph_forces.f90", "41 7 1");
const ICON_EDGES: Benchmark = ("icon_edges/icon_edges.f90", "9 2 3 1");

/// Changes the first `right` to `wrong`. The first message must be for the first line that holds `line`, and have
/// each of the `words`.
fn plant((path, arguments): Benchmark, [right, wrong]: [&str; 2], line: &str, words: &[&str]) {
    let (bench, name) = (repository().join("bench"), path.rsplit('/').next().unwrap());
    let read = |path: &str| fs::read_to_string(bench.join(path)).unwrap();
    assert!(read(path).contains(right), "no `{right}` in {path}");
    let source = read(path).replacen(right, wrong, 1);
    let (compiler, common) =
        if name.ends_with(".c") { ("gwcc", "yardstick.h") } else { ("gwfc yardstick.F90", "yardstick.F90") };
    let project = Project::new(&[(name, &source), (common, &read(&format!("common/{common}")))]);
    project.run(&format!("{compiler} -acc=emu {name}")).succeeds();
    let messages = project.run(&format!("GANGWAY_CHECK=all ./a.out {arguments}")).stderr;
    let first = messages.split("gangway: ").nth(1).unwrap_or_default();
    let number = 1 + source.lines().position(|text| text.contains(line)).unwrap();
    assert!(first.contains(&format!(": {name}:{number}: ")), "not first at line {number}:\n{messages}");
    words.iter().for_each(|word| assert!(first.contains(word), "no `{word}` in:\n{first}"));
}

macro_rules! mistakes {
    ($($name:ident: $benchmark:ident, $right:literal => $wrong:literal, at $line:literal, $words:expr;)*) => {$(
        #[test]
        fn $name() {
            plant($benchmark, [$right, $wrong], $line, &$words);
        }
    )*};
}

mistakes! {
    a_loop_runs_one_too_far: TRIAD, "i < n; i++) c[i]" => "i <= n; i++) c[i]",
        at "c[i] =", ["error", "outside its device memory", "offset 307", "0 to 306"];
    an_input_is_only_created: TRIAD, "copyin(a[0:n], b[0:n])" => "copyin(a[0:n]) create(b[0:n])",
        at "c[i] =", ["`b`", "never written", "copyin"];
    a_result_is_never_fetched: TRIAD, "copyout(c[0:n])" => "create(c[0:n])",
        at "acc data", ["`c[0:n]`", "never used", "copyout"];
    a_section_is_too_short: TRIAD, "copyin(a[0:n], b[0:n])" => "copyin(a[0:n], b[0:n - 1])",
        at "acc parallel", ["error", "`b[0:n]`", "partly present"];
    the_host_changes_an_input: TRIAD, "double start = now_ms();" => "double start = now_ms(); a[5] += batch;",
        at "c[i] =", ["old value of `a`", "update device(a)"];
    a_stencil_works_in_place: STENCIL, "next[j][i] = 0.2" => "next[j][i] = x[j][i] = 0.2",
        at "= 0.2", ["race on `x`", "depend on each other"];
    a_stencil_reads_above_the_first_row: STENCIL, "int j = 1;" => "int j = 0;",
        at "= 0.2", ["error", "`x`", "offset -1"];
    a_table_points_to_the_host: STENCIL, "create(rows[0:n])" => "copyin(rows[0:n])\n  return rows;",
        at "= 0.2", ["error", "not device memory"];
    a_sum_goes_through_memory: MASS_SUM, "if (wet[i]) mass +=" => "if (wet[i]) ((double *)dy)[n - 1] += 1, mass +=",
        at "mass +=", ["race on `dy`", "`reduction`", "`atomic update`"];
    a_mask_is_left_behind: MASS_SUM, "copyin(wet[0:n], " => "copyin(",
        at "acc parallel", ["error", "`wet[0:n]`", "not present"];
    a_kernel_takes_another_queue: SMALL_STEPS, "KERNEL for (int i = 0; i < m; i++) flow" => "_Pragma(\"acc parallel loop default(present) async(2)\") for (int i = 0; i < m; i++) flow",
        at "dh[i] = flow", ["`flow`", "`wait`"];
    a_queue_is_not_awaited: SMALL_STEPS, "KERNEL for (int i = 1; i <= n; i++) work[i] +=" => "_Pragma(\"acc update self(u[0:m]) async(3)\") KERNEL for (int i = 1; i <= n; i++) u[i] += 1, work[i] +=",
        at "async(3)", ["a wait is missing", "`u[0:m]`", "wait(3)"];
    an_output_is_read_first: TRANSFERS, "out[i] = 0.99 * in[i]" => "out[i] += 0.99 * in[i]",
        at "out[i] +=", ["`out`", "never written", "`copy`"];
    data_is_never_deleted: TRANSFERS, "  report(" => "#pragma acc enter data create(in[0:n])\n  report(",
        at "enter data", ["`in[0:n]`", "still on the device", "exit data"];
    a_work_array_is_shared: FLUX_SPLIT, "private(jump, total)" => "private(total) create(jump) vector",
        at "jump(v) =", ["race on `jump`", "private(jump)"];
    a_halo_is_too_thin: FLUX_SPLIT, "state(i-1, j, v)" => "state(i-2, j, v)",
        at "jump(v) =", ["error", "subscript 1 of `state` is -1", "0 to 10"];
    gangs_share_a_table: SIX_LOOPS, "private(table, middle) red" => "private(middle) create(table) red",
        at "table(px, py) =", ["race on `table`", "private(table)"];
    a_private_table_is_half_set: SIX_LOOPS, "table(px, py) = inner" => "if (px <= py) table(px, py) = inner",
        at "middle = middle +", ["`table`", "never written", "private"];
    a_force_is_scattered: SPH_FORCES, "accel(:, i) = accel(:, i) -" => "accel(:, j) = accel(:, j) -",
        at "accel(:, j) =", ["`accel`", "help"];
    a_list_counts_from_zero: SPH_FORCES, "list(k, i) = 1 + modulo" => "list(k, i) = modulo",
        at "push = (", ["error", "subscript 1 of `", "is 0", "1 to 41"];
    a_member_is_left_behind: ICON_EDGES, "copyin(state%wind, state%density, state%energy)" => "copyin(state%wind, state%density) create(state%energy)",
        at "gradient(je, jk, jb) =", ["energy`", "never written"];
}
