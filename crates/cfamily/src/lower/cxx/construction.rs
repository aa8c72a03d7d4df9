//! Constructors, with the initializers of bases and members that libclang does not show.

use gangway_directives::Lowered;
use gangway_ir::{Expr, MathFn, Type};

use crate::clang::{self, Cursor, Kind, Shape};
use crate::cxx::traits;
use crate::lower::Lowerer;
use crate::lower::operand::Operand;
use crate::lower::types::CType;

impl<'a> Lowerer<'_, '_, 'a> {
    /// No destructor would ever run.
    pub(in crate::lower) fn check_destructor(&self, ty: clang::Type<'a>) -> Lowered<()> {
        match self.unit.program.is_cxx && traits::has_destructor(ty) {
            true => self.refuse(format!("making a `{}`, which has a destructor,", ty.unqualified().name())),
            false => Ok(()),
        }
    }

    /// The value that a call of a constructor makes.
    pub(super) fn temporary(&mut self, call: Cursor<'a>) -> Lowered<Operand> {
        self.check_destructor(call.ty())?;
        let (ty, arguments) = (self.value_type(call.ty()), call.parameters());
        if let (&[source], Some(true)) = (&arguments[..], call.referenced().map(Cursor::is_copier))
            && !traits::has_copier(call.ty())
            && !ty.is_array()
        {
            let source = self.object(source)?;
            if source.ty == ty {
                return Ok(source);
            }
            let part = self.local("", ty, None)?;
            return self.copy_class(&part, source, call.ty()).map(|()| part);
        }
        if let CType::Plain(whole @ Type::Complex { part_bytes }) = &ty
            && let Some(constructor) = call.referenced()
        {
            let mut parts: Vec<Expr> = self.arguments(constructor, &arguments)?.into_iter().map(|it| it.expr).collect();
            return Ok(Operand::plain(match parts.len() {
                1 => parts.remove(0).cast(whole.clone()),
                _ => {
                    let parts = parts.into_iter().map(|part| part.cast(Type::Float { bytes: *part_bytes }));
                    Expr::math(MathFn::Complex, parts.collect(), whole.clone())
                }
            }));
        }
        let object = self.local("", ty, None)?;
        self.construct(&object, call, call.ty())?;
        Ok(object)
    }

    /// Makes the part of `object` that is `class`, from an initializer of any kind.
    pub(in crate::lower) fn construct(
        &mut self,
        object: &Operand,
        value: Cursor<'a>,
        class: clang::Type<'a>,
    ) -> Lowered<()> {
        let call = value.stripped();
        let constructor = (call.kind() == Kind::Call).then(|| call.referenced()).flatten();
        let is_record = matches!(object.ty.leaf(), Type::Record(_)) || object.ty.is_array();
        let is_made_here = |it: &Cursor| it.is_constructor() && call.ty().is_same(class) && is_record;
        let constructor = constructor.filter(is_made_here).filter(|it| !it.is_copier() || traits::has_copier(class));
        let Some(constructor) = constructor else {
            if self.unit.class_of(&object.ty).is_none_or(|own| own.is_same(class)) {
                return self.initialize(object, value);
            }
            let source = self.value(value)?;
            return self.copy_class(object, source, class);
        };
        if constructor.is_default_constructor() && (constructor.is_defaulted() || object.ty.is_array()) {
            // `T()` and `T{}` also zero what no initializer sets.
            if matches!(call.text().last(), Some(b')' | b'}')) {
                self.clear_part(object, class)?;
            }
            return self.construct_by_default(object, class);
        }
        let arguments = self.arguments(constructor, &call.parameters())?;
        self.run_constructor(object, constructor, arguments)
    }

    /// What an item of an aggregate's list makes. libclang does not show the constructor, so only one may fit.
    pub(in crate::lower) fn constructed_from(&mut self, class: clang::Type<'a>, item: Cursor<'a>) -> Lowered<Operand> {
        let items = if item.kind() == Kind::List { item.operands() } else { vec![item] };
        if let [only] = items[..]
            && traits::base_offset(only.ty(), class).is_some()
            && !traits::has_copier(class)
        {
            return self.value(only);
        }
        let ty = self.value_type(class);
        let object = self.local("", ty, None)?;
        let takes = |parameter: &Cursor<'a>, item: &Cursor<'a>| match parameter.ty().referent() {
            wanted if wanted.tag().is_some() || item.ty().tag().is_some() => wanted.is_same(item.ty()),
            _ => item.kind() != Kind::List,
        };
        let fits = |constructor: &Cursor<'a>| {
            let parameters = constructor.parameters();
            parameters.len() >= items.len()
                && parameters.iter().zip(&items).all(|(parameter, item)| takes(parameter, item))
                && parameters[items.len()..].iter().all(|parameter| parameter.text().contains(&b'='))
        };
        let constructors: Vec<Cursor> =
            class.methods().into_iter().filter(|it| it.is_constructor()).filter(fits).collect();
        match constructors[..] {
            _ if items.is_empty() => {
                self.clear_part(&object, class).and_then(|()| self.construct_by_default(&object, class))?
            }
            [only] if !traits::has_hidden_constructors(class) => {
                let arguments = self.arguments(only, &items)?;
                self.run_constructor(&object, only, arguments)?;
            }
            _ => {
                return self
                    .refuse(format!("a `{}` whose name is left out between braces", class.unqualified().name()));
            }
        }
        Ok(object)
    }

    fn clear_part(&mut self, object: &Operand, class: clang::Type<'a>) -> Lowered<()> {
        let CType::Plain(Type::Record(id)) = self.unit.object_type(class) else { return self.clear(object.clone()) };
        let fields: Vec<Cursor> = self.unit.members[&id].iter().map(|member| member.declaration).collect();
        fields.into_iter().try_for_each(|field| self.stored_field(object.clone(), field).and_then(|it| self.clear(it)))
    }

    fn run_constructor(&mut self, object: &Operand, constructor: Cursor<'a>, arguments: Vec<Operand>) -> Lowered<()> {
        self.check_makeable(constructor.parent().map(Cursor::ty))?;
        self.invoke(constructor, Some(object.clone()), arguments).map(drop)
    }

    fn check_makeable(&self, class: Option<clang::Type<'a>>) -> Lowered<()> {
        match class.filter(|class| traits::is_polymorphic(*class)) {
            Some(class) => self.refuse(format!("making a `{}`, which has virtual functions or bases,", class.name())),
            None => Ok(()),
        }
    }

    /// As `T object;` does.
    pub(in crate::lower) fn construct_by_default(&mut self, object: &Operand, class: clang::Type<'a>) -> Lowered<()> {
        self.check_makeable(Some(class))?;
        match class.shape() {
            _ if !traits::has_default_code(class) => Ok(()),
            Shape::Array(element, _) | Shape::VariableArray(element) => {
                self.for_each_element(object.clone(), |this, object, _| this.construct_by_default(&object, element))
            }
            Shape::Complex(_) => self.clear(object.clone()),
            // Its constructor is a template, which libclang does not list.
            _ if class.standard_name().is_some_and(|name| name == "pair") => {
                self.clear_part(object, class)?;
                self.construct_parts(object, class, &[])
            }
            _ => {
                let constructors: Vec<Cursor> = class.methods().into_iter().filter(|it| it.is_constructor()).collect();
                match constructors.iter().find(|it| it.is_default_constructor() && !it.is_deleted()) {
                    Some(&written) if !written.is_defaulted() => {
                        let arguments = self.arguments(written, &[])?;
                        self.run_constructor(object, written, arguments)
                    }
                    None if traits::has_constructors(class) => {
                        match self.unit.program.templated_default_constructor(class) {
                            Some(instance) => self.run_constructor(object, instance, Vec::new()),
                            None => self
                                .refuse(format!("the default constructor of `{}`, which is a template,", class.name())),
                        }
                    }
                    _ => self.construct_parts(object, class, &[]),
                }
            }
        }
    }

    /// What a constructor does before its body.
    pub(in crate::lower) fn constructor_head(&mut self, constructor: Cursor<'a>) -> Lowered<()> {
        let (object, Some(class)) = (self.this()?, constructor.parent().map(Cursor::ty)) else { return Ok(()) };
        if !constructor.text().ends_with(b"}") {
            return self.refuse("an inherited constructor");
        }
        // Each initializer follows the name of its member, or else has the type of its base.
        let (mut written, mut member) = (Vec::new(), None);
        for child in constructor.children() {
            match child.kind() {
                Kind::MemberDesignator => member = child.referenced(),
                _ if child.is_expression() && (member.is_some() || child.ty().tag().is_some()) => {
                    written.push((member.take(), child))
                }
                _ => {}
            }
        }
        match written[..] {
            [(None, delegation)] if delegation.ty().is_same(class) => self.construct(&object, delegation, class),
            _ => self.construct_parts(&object, class, &written),
        }
    }

    fn construct_parts(
        &mut self,
        object: &Operand,
        class: clang::Type<'a>,
        written: &[(Option<Cursor<'a>>, Cursor<'a>)],
    ) -> Lowered<()> {
        for (base, _) in class.bases() {
            match written.iter().find(|(member, value)| member.is_none() && value.ty().is_same(base)) {
                Some(&(_, value)) => self.construct(object, value, base)?,
                None => self.construct_by_default(object, base)?,
            }
        }
        let is_union = matches!(class.shape(), Shape::Record { is_union: true, .. });
        for field in class.members() {
            match written.iter().find(|(member, _)| *member == Some(field)) {
                Some(&(_, value)) => self.construct_field(object, field, value)?,
                None if field.ty().is_anonymous_record() => self.construct_parts(object, field.ty(), written)?,
                None if is_union && written.iter().any(|(it, _)| it.and_then(Cursor::parent) == class.tag()) => {}
                None => self.field_by_default(object, field)?,
            }
        }
        Ok(())
    }

    fn construct_field(&mut self, object: &Operand, field: Cursor<'a>, value: Cursor<'a>) -> Lowered<()> {
        let place = self.stored_field(object.clone(), field)?;
        match field.ty().shape() {
            Shape::Reference(referent) => {
                let value = if value.stripped().kind() == Kind::List {
                    self.operands::<1>(value.stripped())?[0]
                } else {
                    value
                };
                let referent = self.bound(value, referent)?;
                let pointer = self.address_of(referent);
                self.store(&place, pointer)
            }
            // `member()`
            _ if value.kind() == Kind::Implicit && value.children().is_empty() && value.evaluate().is_none() => {
                self.clear(place)
            }
            _ => self.construct(&place, value, field.ty()),
        }
    }

    /// Gives a member that no initializer names what its class says.
    pub(in crate::lower) fn field_by_default(&mut self, object: &Operand, field: Cursor<'a>) -> Lowered<()> {
        let Some(value) = traits::member_initializer(field) else {
            if !traits::has_default_code(field.ty()) {
                return Ok(());
            }
            let place = self.stored_field(object.clone(), field)?;
            return self.construct_by_default(&place, field.ty());
        };
        let inner = super::Context { receiver: Some(object.clone()), ..Default::default() };
        let outer = (std::mem::replace(&mut self.context, inner), self.captures.take());
        let result = self.construct_field(object, field, value);
        (self.context, self.captures) = outer;
        result
    }
}
