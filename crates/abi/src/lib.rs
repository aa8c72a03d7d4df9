//! What generated code and the runtime share, defined once. [`c_header`] gives the same definitions to C.
//!
//! Programs built against a released [`VERSION`] keep running, so released items never change: add new ones.

mod calls;
mod codes;
mod declare;
mod records;

pub use calls::*;
pub use codes::*;
pub use records::*;

/// Stamped on every [`Module`].
pub const VERSION: u32 = 1;

/// The queue of a directive with no `async` clause, which is `acc_async_sync`.
pub const QUEUE_SYNC: i64 = -2;
/// The queue of `async` with no argument, which is `acc_async_noval`.
pub const QUEUE_DEFAULT: i64 = -1;
/// The queue of OpenMP's `nowait`.
pub const QUEUE_TASKS: i64 = -4;

/// The values of `acc_device_t`.
pub mod device_type {
    pub const NONE: i32 = 0;
    pub const DEFAULT: i32 = 1;
    pub const HOST: i32 = 2;
    pub const NOT_HOST: i32 = 4;
    pub const NVIDIA: i32 = 5;
    pub const RADEON: i32 = 8;
    pub const MULTICORE: i32 = 16;
    pub const EMU: i32 = 17;
    pub const CURRENT: i32 = -1;
}

/// The declarations that launchers and emulated kernels are compiled against. Valid as C and as C++.
pub fn c_header() -> String {
    let (enums, structs, prototypes) = (codes::c_enums(), records::c_structs(), calls::c_prototypes());
    format!(
        "#ifdef __cplusplus\nextern \"C\" {{\n#endif\nenum {{ gw_abi_version = {VERSION} }};\n\
         {enums}{structs}{prototypes}#ifdef __cplusplus\n}}\n#endif\n"
    )
}
