//! The modules that gfortran supplies, as they are on x86-64 and AArch64 Linux.

use std::rc::Rc;

use super::Program;
use crate::model::{Attributes, Literal, Shape, Storage, Symbol, Type, Variable};

impl Program<'_> {
    /// `None` if there is no such module, and `Some(None)` if it lacks the name.
    pub(super) fn intrinsic_module_export(&mut self, module: &str, name: &str) -> Option<Option<Symbol>> {
        let integer = |value| parameter(name, Type::Integer(4), Literal::Integer(value));
        let by_prefix = |prefix| name.starts_with(prefix).then(|| Symbol::Intrinsic(name.to_owned()));
        Some(match module {
            "iso_fortran_env" => fortran_env_constant(name).map(integer),
            "iso_c_binding" => c_kind(name).map(integer).or_else(|| self.c_binding_entity(name)),
            "ieee_arithmetic" | "ieee_exceptions" | "ieee_features" => by_prefix("ieee_"),
            "omp_lib" | "omp_lib_kinds" => by_prefix("omp_"),
            _ => return None,
        })
    }

    fn c_binding_entity(&mut self, name: &str) -> Option<Symbol> {
        let character = |byte| parameter(name, Type::Character(Some(1)), Literal::Character(vec![byte]));
        Some(match name {
            "c_ptr" | "c_funptr" => {
                let (id, _) = self.model.intern_type("__iso_c_binding", name);
                self.model.types[id].components = vec![scalar("c_address", Type::Integer(8), Storage::Local)];
                Symbol::Type(id)
            }
            "c_null_char" => character(0),
            "c_new_line" => character(b'\n'),
            "c_horizontal_tab" => character(b'\t'),
            "c_loc" | "c_funloc" | "c_f_pointer" | "c_f_procpointer" | "c_associated" | "c_sizeof" => {
                Symbol::Intrinsic(name.to_owned())
            }
            _ => return None,
        })
    }
}

pub(super) fn scalar(name: &str, ty: Type, storage: Storage) -> Variable {
    let (shape, attributes) = (Shape::Scalar, Attributes::default());
    Variable { name: name.to_owned(), ty, shape, attributes, storage, values: None }
}

fn parameter(name: &str, ty: Type, value: Literal) -> Symbol {
    Symbol::Variable(Rc::new(Variable { values: Some(vec![value]), ..scalar(name, ty, Storage::Parameter) }))
}

fn fortran_env_constant(name: &str) -> Option<i64> {
    Some(match name {
        "error_unit" => 0,
        "int8" => 1,
        "int16" => 2,
        "int32" | "real32" | "atomic_int_kind" | "atomic_logical_kind" => 4,
        "input_unit" => 5,
        "output_unit" => 6,
        "int64" | "real64" | "character_storage_size" | "file_storage_size" => 8,
        "real128" => 16,
        "numeric_storage_size" => 32,
        "iostat_end" => -1,
        "iostat_eor" => -2,
        _ => return None,
    })
}

fn c_kind(name: &str) -> Option<i64> {
    Some(match name.strip_prefix("c_")? {
        "signed_char" | "char" | "bool" | "int8_t" | "int_least8_t" | "int_fast8_t" => 1,
        "short" | "int16_t" | "int_least16_t" => 2,
        "int" | "int32_t" | "int_least32_t" | "float" | "float_complex" => 4,
        "long" | "long_long" | "size_t" | "intptr_t" | "ptrdiff_t" | "intmax_t" | "double" | "double_complex" => 8,
        "int64_t" | "int_least64_t" | "int_fast16_t" | "int_fast32_t" | "int_fast64_t" => 8,
        "long_double" | "long_double_complex" => 10,
        "int128_t" | "float128" | "float128_complex" => 16,
        _ => return None,
    })
}
