//! Macros that define an item once, for Rust and as C text.

use std::ffi::{c_char, c_void};

/// A type that C can name.
pub trait CType {
    fn c_name() -> String;
}

macro_rules! c_names {
    ($($rust:ty => $c:literal),*) => {
        $(impl CType for $rust {
            fn c_name() -> String {
                $c.to_owned()
            }
        })*
    };
}
c_names!(() => "void", c_void => "void", c_char => "char", u32 => "unsigned", i32 => "int");
c_names!(u64 => "unsigned long", i64 => "long");

impl<T: CType> CType for *const T {
    fn c_name() -> String {
        format!("{} const *", T::c_name())
    }
}

impl<T: CType> CType for *mut T {
    fn c_name() -> String {
        format!("{} *", T::c_name())
    }
}

/// `#[repr(C)]` structs.
macro_rules! c_structs {
    ($($(#[$doc:meta])* struct $name:ident = $c:literal { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $ty,)*
            }

            impl CType for $name {
                fn c_name() -> String {
                    concat!("struct ", $c).to_owned()
                }
            }
        )*

        pub(crate) fn c_structs() -> String {
            let mut text = String::new();
            $(
                text += concat!("struct ", $c, " {\n");
                $(text += &format!("  {} {};\n", <$ty>::c_name(), stringify!($field));)*
                text += "};\n";
            )*
            text
        }
    };
}

/// Enumerations that travel as `unsigned`. Their numbers are part of the ABI.
macro_rules! c_enums {
    ($($(#[$doc:meta])* enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $value:literal,)* })*) => {
        $(
            $(#[$doc])*
            #[repr(u32)]
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::EnumString, strum::FromRepr)]
            #[strum(serialize_all = "snake_case")]
            pub enum $name {
                $($(#[$variant_doc])* $variant = $value,)*
            }

            impl $name {
                /// The name of the constant in C.
                pub fn c_name(self) -> String {
                    format!("gw_{self}")
                }
            }
        )*

        pub(crate) fn c_enums() -> String {
            let mut text = String::new();
            $(
                text += "enum {\n";
                $(text += &format!("  {} = {},\n", $name::$variant.c_name(), $value);)*
                text += "};\n";
            )*
            text
        }
    };
}

/// Function types. Each becomes a Rust alias, against which the runtime checks its definition, and a C prototype.
macro_rules! c_functions {
    ($($(#[$doc:meta])* fn $name:ident($($param:ident: $ty:ty),* $(,)?) -> $result:ty;)*) => {
        $(
            $(#[$doc])*
            #[allow(non_camel_case_types)]
            pub type $name = unsafe extern "C" fn($($param: $ty),*) -> $result;
        )*

        pub(crate) fn c_prototypes() -> String {
            let mut text = String::new();
            $(
                let params: &[String] = &[$(format!("{} {}", <$ty>::c_name(), stringify!($param))),*];
                let params = if params.is_empty() { "void".to_owned() } else { params.join(", ") };
                text += &format!("{} {}({params});\n", <$result>::c_name(), stringify!($name));
            )*
            text
        }
    };
}

pub(crate) use {c_enums, c_functions, c_structs};
