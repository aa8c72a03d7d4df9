use std::ffi::{c_char, c_void};

use crate::declare::{CType, c_structs};

/// Runs one gang of a kernel's CPU version. Gangs never wait for each other.
pub type CpuEntry = unsafe extern "C" fn(arguments: *const c_void, gang: i64, gangs: i64);
/// Runs one thread of a kernel's CUDA text. `thread` stays valid until it returns.
pub type EmuEntry = unsafe extern "C" fn(arguments: *const c_void, thread: *const EmuThread);
/// Maps the data of `declare` directives on the calling thread's current device.
pub type StartupEntry = unsafe extern "C" fn();

c_structs! {
    /// Where a directive stands. It is static, so its address identifies the directive.
    struct Site = "gw_site" {
        file: *const c_char,
        line: u32,
    }

    struct Dimension = "gw_dimension" {
        count: i64,
        /// In bytes. It may be negative.
        stride: i64,
    }

    /// The elements at `base + offset + Σ kᵢ · strideᵢ`, for `0 <= kᵢ < countᵢ`. A count below 1 makes it empty.
    struct Section = "gw_section" {
        /// In bytes.
        offset: i64,
        element_bytes: i64,
        rank: u32,
        /// Fastest first.
        dimensions: *const Dimension,
        /// If not null, each element is a pointer, and is the base of this section: `x[0:n][0:m]`.
        rows: *const Section,
    }

    /// One variable of a data clause.
    struct Item = "gw_item" {
        /// As the user wrote it. Static.
        name: *const c_char,
        /// An `Action`.
        action: u32,
        /// `ItemFlag` bits.
        flags: u32,
        /// The host address of the whole array, which may lie outside the section. An item with a null base, such
        /// as an absent argument, is skipped.
        base: *mut c_void,
        section: Section,
        /// If not null, the member that holds `base` in its first word: a pointer or an array descriptor. If that is
        /// present, it is attached and detached with the item.
        holder: *mut c_void,
        holder_bytes: i64,
        /// An `Element`. Only `gw_region_pass` reads it.
        element: u32,
        /// Set by the runtime: what stands for `base` on the device.
        device_base: *mut c_void,
    }

    /// Machine code or PTX for one compute capability.
    struct Image = "gw_image" {
        /// 90 for 9.0.
        capability: u32,
        is_ptx: u32,
        /// PTX ends in a zero byte.
        bytes: *const c_void,
        length: u64,
    }

    struct Kernel = "gw_kernel" {
        /// Its name in the images. It takes a struct, and may take a second: an address, and a word that it first
        /// stores there, unless the address is null.
        name: *const c_char,
        /// `KernelFlag` bits.
        flags: u32,
        /// An `EmuEntry`, or null.
        emu: *const c_void,
        /// Each a `CpuEntry`, or null: for any processor, for AVX2 with FMA, and for AVX-512 F, DQ, BW and VL.
        cpu: *const c_void,
        cpu_avx2: *const c_void,
        cpu_avx512: *const c_void,
        /// Null at first. The runtime keeps here what it has loaded.
        state: *mut c_void,
    }

    /// The device code of one source file. It is static and writable.
    struct Module = "gw_module" {
        version: u32,
        /// `Target` bits: what the user built it for.
        targets: u32,
        /// `ModuleFlag` bits.
        flags: u32,
        source: *const c_char,
        /// For a GPU that no image suits. Null if there is no GPU code.
        cuda_text: *const c_char,
        /// For NVRTC, separated by spaces, less the architecture.
        cuda_options: *const c_char,
        images: *const Image,
        image_count: u32,
        kernels: *mut Kernel,
        kernel_count: u32,
        /// A `StartupEntry`, or null. It runs once for each device, before any other use of it.
        startup: *const c_void,
        /// Null at first. The runtime keeps here what it has loaded.
        state: *mut c_void,
    }

    /// A compute construct that is running. It lives on the launcher's stack, and `gw_region_begin` fills it.
    struct Region = "gw_region" {
        /// Whether to launch the GPU's schedule (true of the emulator too) or the CPU's.
        is_gpu: u32,
        /// On a GPU, its multiprocessors. On the CPU, the threads that run gangs.
        processors: u32,
        /// In bytes: the most that the launcher should ask of `gw_region_scratch`.
        scratch_budget: i64,
        /// A device counter of finished gangs. It is zero when a kernel starts, and the kernel leaves it zero.
        finished: *mut u32,
        state: *mut c_void,
    }

    /// On a GPU, gangs are the grid, and a block is `vector` by `workers` threads. On the CPU, only `gangs_x`
    /// exceeds 1. Every figure is at least 1.
    struct Shape = "gw_shape" {
        gangs_x: u32,
        gangs_y: u32,
        gangs_z: u32,
        workers: u32,
        vector: u32,
    }

    /// A place in an emulated kernel that reads or writes memory. It is static and writable.
    struct Access = "gw_access" {
        site: Site,
        /// The user's name for the array. Empty if the compiler made it.
        name: *const c_char,
        /// Zero at first. The runtime numbers it.
        number: u32,
    }

    struct Triple = "gw_triple" {
        x: u32,
        y: u32,
        z: u32,
    }

    /// CUDA's built-in variables, for one emulated thread.
    struct EmuThread = "gw_emu_thread" {
        thread: Triple,
        block: Triple,
        block_size: Triple,
        grid_size: Triple,
    }
}
