use gangway_abi::Target;

use super::*;

fn parse(line: &str) -> Result<Options> {
    Options::parse(line.split(' ').map(OsString::from))
}

fn words(line: &str, roles: &[Role]) -> String {
    let options = parse(line).unwrap();
    options.words(roles).map(|word| word.to_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_value_of_a_flag_is_never_an_input() {
    let options = parse("-I inc -include a.h -o out -x c a -x none -MF a.d -Xlinker b.c -module m b.o -").unwrap();
    let inputs: Vec<_> = options.inputs().map(|input| (input.path.to_str().unwrap(), input.forced.is_some())).collect();
    assert_eq!(inputs, [("a", true), ("b.o", false), ("-", false)]);
    assert_eq!(options.output, Some("out".into()));
    assert_eq!(options.values("-J").collect::<Vec<_>>(), ["m"]);
}

#[test]
fn flags_that_only_look_like_ours_go_to_gcc() {
    let line = "-mpopcnt -fopenmp-simd -ffast-math -undef -traditional -Wall -MM";
    assert_eq!(words(line, &[Role::General]), line);
    assert_eq!(words("-g3 -gpu=keep -O2", &[Role::Everywhere]), "-g3");
}

#[test]
fn the_earliest_stop_wins() {
    assert_eq!(parse("-c -E").unwrap().goal, Goal::Preprocess);
    assert_eq!(parse("-S -c").unwrap().goal, Goal::Assemble);
    assert_eq!(parse("-M").unwrap().goal, Goal::Preprocess);
    assert_eq!(parse("-MD").unwrap().goal, Goal::Link);
}

#[test]
fn every_spelling_of_the_targets() {
    let (gpu, multicore, host, emu) =
        (Target::Gpu as u32, Target::Multicore as u32, Target::Host as u32, Target::Emu as u32);
    for (line, targets) in [
        ("-O2", 0),
        ("-acc", gpu | multicore),
        ("-fopenacc -foffload=nvptx-none", gpu | multicore),
        ("-acc=emu,gpu,multicore", emu | gpu | multicore),
        ("-acc=emu -fopenacc", emu),
        ("-acc=gpu -acc=host", host),
        ("-acc -noacc", 0),
        ("-acc -ta=tesla:cc80,fastmath,host", gpu | host),
        ("-ta=multicore -acc", multicore),
        ("-acc -Mcuda=emu", emu),
        ("-mp", 0),
        ("-mp=gpu -nomp", 0),
        ("-acc=gpu -mp=multicore", gpu | multicore),
        ("-foffload=nvptx-none -fopenmp", gpu | multicore),
        ("-fopenacc -foffload=disable", multicore),
        ("-stdpar=emu -stdpar", emu),
    ] {
        assert_eq!(parse(line).unwrap().targets.bits(), targets, "{line}");
    }
}

#[test]
fn each_model_has_its_own_flag() {
    let models = |line| parse(line).map(|it| [it.models.openacc, it.models.openmp_target, it.models.stdpar]).unwrap();
    assert_eq!(models("-acc -mp"), [true, false, false]);
    assert_eq!(models("-mp=emu"), [false, true, false]);
    assert_eq!(models("-stdpar -fopenmp -foffload=disable"), [false, false, true]);
}

#[test]
fn gpu_options_add_up() {
    let gpu = parse("-ta=nvidia,cc80,maxregcount:64 -gpu=cc90,nofma,lineinfo,keep -Mflushz -Ofast").unwrap().gpu;
    let (capabilities, most_registers) = ([80, 90].into(), Some(64));
    let expected = GpuOptions {
        heap: None,
        capabilities,
        most_registers,
        fast_math: true,
        no_fma: true,
        flush_to_zero: true,
        probes: gangway_codegen::Probes { lines: true, ..Default::default() },
        deep_copy: false,
        keep: true,
    };
    assert_eq!(gpu, expected);
}

#[test]
fn the_link_gets_the_options_that_a_file_was_compiled_with() {
    let first = parse("-ta=tesla:cc80,maxregcount:64,host -Ofast -gpu=nofma,keep -Minfo=all -Werror -g -Iinc").unwrap();
    let again = Options::parse(first.back_end_words()).unwrap();
    assert_eq!((again.targets, &again.gpu, again.remarks), (first.targets, &first.gpu, Remarks::Text));
    assert_eq!(again.words(&[Role::General, Role::Everywhere]).collect::<Vec<_>>(), ["-Werror", "-g"]);
}

#[test]
fn vendor_flags_become_those_of_gcc() {
    assert_eq!(
        words("-fast -r8 -tp zen3 -Ktrap=fp -Mpreprocess -mp -Mlarge_arrays", &[Role::General]),
        "-O3 -fdefault-real-8 -fdefault-double-8 -march=znver3 -ffpe-trap=invalid,zero,overflow -cpp -fopenmp"
    );
    for (flag, count) in [("-foffload=nvptx-none", 0), ("-foffload=nvptx-none=-O1", 1), ("-foffload=-lm", 1)] {
        assert_eq!(parse(flag).unwrap().warnings.len(), count, "{flag}");
    }
    assert_eq!(parse("-Mfprelaxed -Mfprelaxed").unwrap().warnings.len(), 1);
}

#[test]
fn what_gangway_cannot_do_is_refused() {
    for (line, reason) in [
        ("-gpu=cc90,unified", "`unified` is not supported yet"),
        ("-ta=tesla:zeroinit", "`zeroinit` is not supported yet"),
        ("-gpu=mem:unified", "not supported yet"),
        ("-gpu=cc", "not known"),
        ("-gpu=maxregcount:1000", "from 16 to 255"),
        ("-acc=gpus", "`gpus` is no target"),
        ("-cudalib", "name the libraries"),
        ("-Mnosuch", "no equivalent"),
        ("-c -o", "`-o` needs an argument"),
    ] {
        let message = parse(line).unwrap_err().to_string();
        assert!(message.contains(reason), "{line}: {message}");
    }
}
