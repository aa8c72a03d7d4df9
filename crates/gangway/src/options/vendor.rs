//! NVIDIA's and PGI's flags, in terms of Gangway's and GCC's.

use std::ffi::OsStr;

use super::Options;
use super::offload::{clear_stdpar, items, set_gpu_item, set_openacc};
use super::table::Effect::{self, Ignore, Means, Refuse, Renames, Set};
use super::table::Shape::{Alone, Joined, Next, OptionalValue};
use super::table::{Spec, flag};

/// For a flag that asks for what GCC does anyway.
const ALREADY_SO: Effect = Means(&[]);
/// GCC's start-up file for `-ffast-math` sets the processor's two modes for tiny numbers, and does nothing else.
const FLUSH_TO_ZERO: Effect = Means(&["-gpu=flushz", "-l:crtfastmath.o"]);

pub const FLAGS: &[Spec] = &[
    // Offloading.
    flag("-ta=", Joined, Set(set_accelerator)),
    flag("-target=", Joined, Renames("-acc=")),
    flag("-noacc", Alone, Means(&["-fno-openacc"])),
    flag("-nostdpar", Alone, Set(clear_stdpar)),
    flag("-nomp", Alone, Means(&["-fno-openmp"])),
    flag("-Mcuda=emu", Alone, Means(&["-acc=emu"])),
    flag("-Mcuda", OptionalValue, Set(set_cuda)),
    flag("-cuda", Alone, Set(set_cuda)),
    flag("-cudalib", OptionalValue, Set(set_cuda_libraries)),
    flag("-Mcudalib", OptionalValue, Renames("-cudalib=")),
    flag("-acclibs", Alone, ALREADY_SO),
    flag("-Mneginfo", OptionalValue, Renames("-Minfo=")),
    flag("-static-nvidia", Alone, Means(&["-static-libgangway"])),
    // Optimisation.
    flag("-fast", Alone, Means(&["-O3"])),
    flag("-fastsse", Alone, Means(&["-O3"])),
    flag("-tp", Next, Set(set_processor)),
    flag("-tp=", Joined, Set(set_processor)),
    flag("-Minline", OptionalValue, Means(&["-finline-functions"])),
    flag("-Mautoinline", OptionalValue, Means(&["-finline-functions"])),
    flag("-Munroll", OptionalValue, Means(&["-funroll-loops"])),
    flag("-Mnounroll", Alone, Means(&["-fno-unroll-loops"])),
    flag("-Mvect", OptionalValue, Means(&["-ftree-vectorize"])),
    flag("-Mnovect", Alone, Means(&["-fno-tree-vectorize"])),
    flag("-Mnoinline", Alone, Means(&["-fno-inline-functions"])),
    flag("-Mnoautoinline", Alone, Means(&["-fno-inline-functions"])),
    flag("-Mpre", OptionalValue, Ignore),
    flag("-Msmart", Alone, Ignore),
    flag("-Msmartalloc", OptionalValue, Ignore),
    flag("-Mscalarsse", Alone, ALREADY_SO),
    flag("-Mipa", OptionalValue, Ignore),
    flag("-Mnoipa", Alone, ALREADY_SO),
    flag("-Mlre", OptionalValue, Ignore),
    flag("-Mprefetch", OptionalValue, Ignore),
    flag("-Msafeptr", OptionalValue, Ignore),
    flag("-Mcache_align", Alone, Ignore),
    flag("-Mconcur", OptionalValue, Ignore),
    // Arithmetic.
    flag("-Kieee", Alone, Means(&["-fno-fast-math"])),
    flag("-Knoieee", Alone, Ignore),
    flag("-Mfprelaxed", OptionalValue, Ignore),
    flag("-Mfpapprox", OptionalValue, Ignore),
    flag("-Mnofpapprox", Alone, ALREADY_SO),
    flag("-Mnofprelaxed", Alone, ALREADY_SO),
    flag("-Mfma", Alone, Means(&["-ffp-contract=fast", "-gpu=fma"])),
    flag("-Mnofma", Alone, Means(&["-ffp-contract=off", "-gpu=nofma"])),
    flag("-Mflushz", Alone, FLUSH_TO_ZERO),
    flag("-Mdaz", Alone, FLUSH_TO_ZERO),
    flag("-Mnoflushz", Alone, ALREADY_SO),
    flag("-Mnodaz", Alone, ALREADY_SO),
    flag("-Ktrap=", Joined, Set(set_traps)),
    // Fortran.
    flag("-module", Next, Renames("-J")),
    flag("-r8", Alone, Means(&["-fdefault-real-8", "-fdefault-double-8"])),
    flag("-Mr8", Alone, Means(&["-r8"])),
    flag("-r4", Alone, Means(&["-fno-default-real-8", "-fno-default-double-8"])),
    flag("-i8", Alone, Means(&["-fdefault-integer-8"])),
    flag("-Mi8", Alone, Means(&["-i8"])),
    flag("-i4", Alone, Means(&["-fno-default-integer-8"])),
    flag("-Mpreprocess", Alone, Means(&["-cpp"])),
    flag("-Mfree", Alone, Means(&["-ffree-form", "-ffree-line-length-none"])),
    flag("-Mfreeform", Alone, Means(&["-Mfree"])),
    flag("-Mfixed", Alone, Means(&["-ffixed-form"])),
    flag("-Mnofree", Alone, Means(&["-ffixed-form"])),
    flag("-Mnofreeform", Alone, Means(&["-ffixed-form"])),
    flag("-Mextend", Alone, Means(&["-ffixed-line-length-132"])),
    // The two vendors give these opposite names.
    flag("-Mbackslash", Alone, Means(&["-fno-backslash"])),
    flag("-Mnobackslash", Alone, Means(&["-fbackslash"])),
    flag("-Mcray=pointer", Alone, Means(&["-fcray-pointer"])),
    flag("-Mnosave", Alone, Means(&["-fautomatic"])),
    flag("-Mnorecursive", Alone, Means(&["-fno-recursive"])),
    flag("-Mnostack_arrays", Alone, Means(&["-fno-stack-arrays"])),
    flag("-Mdlines", Alone, Means(&["-fd-lines-as-code"])),
    flag("-Msecond_underscore", Alone, Means(&["-fsecond-underscore"])),
    flag("-Mnosecond_underscore", Alone, ALREADY_SO),
    flag("-Munixlogical", Alone, ALREADY_SO),
    flag("-Mcontiguous", Alone, Ignore),
    flag("-Mdclchk", Alone, Means(&["-fimplicit-none"])),
    flag("-Mbounds", Alone, Means(&["-fcheck=bounds"])),
    flag("-Mnobounds", Alone, ALREADY_SO),
    flag("-Mchkptr", Alone, Means(&["-fcheck=pointer"])),
    flag("-Msave", Alone, Means(&["-fno-automatic"])),
    flag("-Mrecursive", Alone, Means(&["-frecursive"])),
    flag("-Mstack_arrays", Alone, Means(&["-fstack-arrays"])),
    flag("-Mallocatable=03", Alone, Means(&["-frealloc-lhs"])),
    flag("-Mallocatable=95", Alone, Means(&["-fno-realloc-lhs"])),
    flag("-Mbyteswapio", Alone, Means(&["-fconvert=swap"])),
    flag("-byteswapio", Alone, Means(&["-fconvert=swap"])),
    flag("-Mlarge_arrays", Alone, ALREADY_SO),
    flag("-Mnomain", Alone, ALREADY_SO),
    flag("-traceback", Alone, Means(&["-g1"])),
    // The rest.
    flag("-c99", Alone, Means(&["-std=gnu99"])),
    flag("-c11", Alone, Means(&["-std=gnu11"])),
    flag("-gopt", Alone, Means(&["-g"])),
    flag("-Mframe", Alone, Means(&["-fno-omit-frame-pointer"])),
    flag("-Minform=", Joined, Ignore),
    flag("-Mstandard", Alone, Ignore),
    flag("-Mchkstk", Alone, Ignore),
    flag("-Mchkfpstk", Alone, Ignore),
    flag("-Mlist", Alone, Ignore),
    flag("-Mnolist", Alone, ALREADY_SO),
    flag("-Mprof=", Joined, Ignore),
    flag("-Mdwarf", Joined, Ignore),
    flag("-Mnoopenmp", Alone, Means(&["-fno-openmp"])),
    flag("-notraceback", Alone, ALREADY_SO),
    flag("-Bstatic_pgi", Alone, Means(&["-static-libgangway"])),
    flag("-pgf90libs", Alone, Means(&["-lgfortran"])),
    flag("-pgc++libs", Alone, Means(&["-lstdc++"])),
    flag("--diag_suppress", Next, Ignore),
    flag("--diag_suppress=", Joined, Ignore),
    flag("-fortranlibs", Alone, Means(&["-lgfortran"])),
    flag("-c++libs", Alone, Means(&["-lstdc++"])),
    flag("-M", Joined, Refuse("Gangway knows no equivalent of this flag")),
];

/// `-ta=tesla:cc80,fastmath,multicore`. The GPU's options follow its name after `:` or `,`.
fn set_accelerator(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let mut targets = vec![];
    for item in items(list) {
        match item.split_once(':').unwrap_or((&item, "")) {
            ("tesla" | "nvidia", first_option) => {
                targets.push("gpu");
                if !first_option.is_empty() {
                    set_gpu_item(options, first_option)?;
                }
            }
            ("multicore", "") => targets.push("multicore"),
            ("host", "") => targets.push("host"),
            _ if targets.contains(&"gpu") => set_gpu_item(options, &item)?,
            _ => return Err(format!("`{item}` is no target; the targets are tesla, nvidia, multicore and host")),
        }
    }
    set_openacc(options, OsStr::new(&targets.join(",")))
}

/// Most builds give it only to link CUDA's libraries. gfortran refuses CUDA Fortran's declarations by itself.
fn set_cuda(options: &mut Options, _: &OsStr) -> Result<(), String> {
    options
        .warn("`-cuda` is ignored: Gangway compiles no CUDA Fortran or CUDA C; `-cudalib=cudart` links CUDA's runtime");
    Ok(())
}

fn set_cuda_libraries(options: &mut Options, list: &OsStr) -> Result<(), String> {
    let named = items(list);
    if named.is_empty() {
        return Err("name the libraries, as in `-cudalib=cublas,cufft`".into());
    }
    options.cuda_libraries.extend(named);
    Ok(())
}

fn set_processor(options: &mut Options, name: &OsStr) -> Result<(), String> {
    let name = name.to_string_lossy();
    let architecture = match name.trim_end_matches("-64") {
        "px" | "x64" => return Ok(()),
        "host" => "native",
        "skylake" => "skylake-avx512",
        "icelake" => "icelake-server",
        "zen" => "znver1",
        "zen2" => "znver2",
        "zen3" => "znver3",
        "zen4" => "znver4",
        same_in_gcc => same_in_gcc,
    };
    options.read([format!("-march={architecture}")]).map_err(|error| error.to_string())
}

fn set_traps(options: &mut Options, list: &OsStr) -> Result<(), String> {
    for item in items(list) {
        let traps = match item.as_str() {
            "none" => continue,
            "fp" => "invalid,zero,overflow",
            "inv" => "invalid",
            "divz" => "zero",
            "ovf" => "overflow",
            "unf" => "underflow",
            "denorm" => "denormal",
            "inexact" => "inexact",
            _ => return Err(format!("`{item}` is no floating-point exception")),
        };
        options.read([format!("-ffpe-trap={traps}")]).map_err(|error| error.to_string())?;
    }
    Ok(())
}
