use std::process::Command;
use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::model::{BindingTarget, Bounds, Literal, Procedure, Shape, Storage, Type, Variable};
use crate::testing::seeded;

/// The file that gfortran writes for the module `sample`.
fn compile() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sample.f90"), include_str!("sample.f90")).unwrap();
    let status = Command::new("gfortran").args(["-fsyntax-only", "sample.f90"]).current_dir(&folder).status();
    assert!(status.expect("gfortran is installed").success());
    std::fs::read(folder.path().join("sample.mod")).unwrap()
}

struct Sample {
    model: Model,
    exports: Exports,
}

impl Sample {
    fn new() -> Self {
        let mut model = Model::default();
        Self { exports: read(&compile(), &mut model).unwrap(), model }
    }

    fn variable(&self, name: &str) -> &Rc<Variable> {
        let Symbol::Variable(variable) = &self.exports[name] else { panic!("{name} is not a variable") };
        variable
    }

    fn values(&self, name: &str) -> &[Literal] {
        self.variable(name).values.as_ref().unwrap()
    }

    fn procedure(&self, name: &str) -> &Procedure {
        let Symbol::Procedure(id) = self.exports[name] else { panic!("{name} is not a procedure") };
        &self.model.procedures[id]
    }

    fn specifics(&self, name: &str) -> Vec<&str> {
        let Symbol::Generic { specifics, .. } = &self.exports[name] else { panic!("{name} is not generic") };
        let mut names: Vec<_> = specifics.iter().map(|&id| self.model.procedures[id].name.as_str()).collect();
        names.sort_unstable();
        names
    }
}

fn bounds(lower: i64, upper: i64) -> Bounds {
    Bounds { lower: Some(lower), upper: Some(upper) }
}

#[test]
fn constants_keep_their_exact_values() {
    let sample = Sample::new();
    assert_eq!(sample.values("wp"), [Literal::Integer(8)]);
    assert_eq!(sample.values("table"), [1.5, -2e-10, f64::MIN_POSITIVE, f64::MAX].map(Literal::Real));
    assert_eq!(sample.variable("table").shape, Shape::Explicit(vec![bounds(1, 2), bounds(0, 1)]));
    assert_eq!(sample.values("tenths"), [0.1f32; 3].map(|tenth| Literal::Real(tenth.into())));
    assert_eq!(sample.values("squares"), [1, 4, 9].map(Literal::Integer));
    assert_eq!(sample.values("z"), [Literal::Complex(1.0, -2.0)]);
    assert_eq!(sample.values("text"), [Literal::Character("it's \\ é".into())]);
    assert_eq!((&sample.variable("yes").ty, sample.values("yes")), (&Type::Logical(1), &[Literal::Logical(true)][..]));
    let members = vec![vec![Literal::Integer(1)], vec![Literal::Real(2.0); 2]];
    assert_eq!(sample.values("origin"), [Literal::Structure(members)]);
}

#[test]
fn variables_have_their_linker_symbols() {
    let sample = Sample::new();
    let in_module = |module: &str, symbol: &str| Storage::Module { module: module.into(), symbol: symbol.into() };
    assert_eq!(sample.variable("renamed").storage, in_module("kinds", "__kinds_MOD_original"));
    assert_eq!(sample.variable("bound").storage, in_module("sample", "Label"));
    assert_eq!(sample.variable("second").storage, Storage::Common { symbol: "pair_".into(), offset: Some(16) });
    for hidden in ["original", "dp", "secret", "sample", "kinds"] {
        assert!(!sample.exports.contains_key(hidden), "{hidden}");
    }
}

#[test]
fn types_have_components_and_bindings() {
    let sample = Sample::new();
    let objects = sample.variable("objects");
    assert!(objects.attributes.polymorphic && objects.attributes.allocatable && !objects.attributes.pointer);
    assert_eq!(objects.shape, Shape::Deferred(1));
    let (Symbol::Type(id), Symbol::Type(parent)) = (&sample.exports["node"], &sample.exports["parent"]) else {
        panic!()
    };
    assert_eq!(objects.ty, Type::Derived(*id));

    let ty = &sample.model.types[*id];
    assert!(ty.is_extension && !sample.model.types[*parent].is_extension);
    let [base, grid, next, hook, codes] = ty.components.as_slice() else { panic!("{ty:?}") };
    assert_eq!((base.name.as_str(), &base.ty), ("parent", &Type::Derived(*parent)));
    assert_eq!((&grid.shape, grid.attributes.allocatable), (&Shape::Deferred(2), true));
    assert_eq!((&next.ty, next.attributes.pointer), (&objects.ty, true));
    assert!(matches!(hook.ty, Type::Unsupported(_)) && hook.attributes.pointer);
    assert_eq!(codes.values, Some(vec![Literal::Character("ab  ".into()); 2]));

    let target = |name: &str| &ty.bindings.iter().find(|binding| binding.name == name).unwrap().target;
    assert!(matches!(target("weigh"), BindingTarget::Specific { pass: Some(1), .. }));
    assert_eq!(target("operator(+)"), &BindingTarget::Generic(vec!["weigh".into()]));
}

#[test]
fn procedures_have_interfaces_and_generic_names() {
    let sample = Sample::new();
    let weight = sample.procedure("weight");
    assert_eq!((weight.symbol.as_str(), weight.is_elemental), ("__sample_MOD_weight", true));
    assert_eq!(weight.result.as_ref().unwrap().ty, Type::Real(4));

    let [count, sized, shaped, ..] = sample.procedure("fill").dummies.as_deref().unwrap() else { panic!() };
    assert!(count.attributes.value && sized.attributes.optional);
    assert!(matches!(&sized.shape, Shape::AssumedSize(all) if all[0] == Bounds { lower: Some(1), upper: None }));
    assert_eq!(shaped.shape, Shape::AssumedShape(vec![Some(0)]));

    assert_eq!(
        (sample.procedure("implied").symbol.as_str(), &sample.procedure("implied").dummies),
        ("implied_", &None)
    );
    assert_eq!(sample.procedure("outside").symbol, "outside_");
    assert_eq!(sample.procedure("separate").symbol, "__sample_MOD_separate");
    assert_eq!(sample.specifics("either"), ["secret", "weight"]);
    assert_eq!(sample.specifics("point"), ["secret"]);
    for operator in ["operator(.dot.)", "operator(==)"] {
        assert_eq!(sample.specifics(operator), ["weight"]);
    }
    assert_eq!(sample.specifics("assignment(=)"), ["set"]);
    assert!(matches!(&sample.exports["c_loc"], Symbol::Intrinsic(name) if name == "c_loc"));
}

#[test]
fn other_files_are_refused() {
    let refusal = |bytes: &[u8]| read(bytes, &mut Model::default()).unwrap_err();
    assert_eq!(refusal(b"V34 :0x24 written by another compiler"), Error::Foreign);
    assert_eq!(refusal(&compile()[..200]), Error::Malformed);
    let old = read_text("GFORTRAN module version '9' created from a.f90\n", &mut Model::default());
    assert_eq!(old.unwrap_err(), Error::Version("9".into()));
}

#[test]
fn damaged_text_never_panics() {
    let mut text = String::new();
    GzDecoder::new(&compile()[..]).read_to_string(&mut text).unwrap();
    let words: Vec<&str> = text.split_inclusive([' ', '(', ')']).collect();
    let swaps = prop::collection::vec((5..words.len(), 5..words.len()), 1..40);
    let result = seeded(200).run(&swaps, |swaps| {
        let mut words = words.clone();
        // Brackets stay, so that the damage reaches past the first step.
        for (a, b) in swaps {
            if words[a].ends_with(' ') && words[b].ends_with(' ') {
                words.swap(a, b);
            }
        }
        let read = read_text(&words.concat(), &mut Model::default());
        prop_assert!(matches!(read, Ok(_) | Err(Error::Malformed)));
        Ok(())
    });
    result.unwrap();
}
