//! Tables of a shared library's functions.

/// A struct with a field for each function, named as the library exports it, and `load` to fill it.
macro_rules! function_table {
    (struct $table:ident { $(fn $name:ident($($parameter:ty),* $(,)?) -> $result:ty;)* }) => {
        #[allow(non_snake_case)]
        pub(crate) struct $table {
            $(pub(crate) $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            /// The library stays loaded for good, since the table points into it.
            fn load(library: libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: each signature is that of the library's header.
                let table = unsafe { Self { $($name: *library.get(stringify!($name).as_bytes())?,)* } };
                std::mem::forget(library);
                Ok(table)
            }
        }
    };
}

pub(crate) use function_table;
