//! `declare mapper`: what a clause maps in the place of a struct.

use gangway_directives::{DEFAULT_MAPPER, Leaf, Lowered, Operands, UnsupportedOpenMp, through_mapper};
use gangway_ir::{Action, DataItem, Span, Type};

use super::Lowerer;
use super::clauses::Clauses;
use super::operand::Operand;
use crate::clang::{Cursor, Kind};
use crate::program::Site;

impl<'a> Lowerer<'_, '_, 'a> {
    /// The last mapper of this name for the type, with the declaration of its variable.
    fn mapper(&mut self, ty: &Type, name: &str) -> Option<(Site<'a>, Cursor<'a>)> {
        let program = self.unit.program;
        program.mappers.iter().rev().find_map(|site| {
            let mapper = site.directive.openmp.as_ref()?.mapper.as_ref().filter(|mapper| mapper.name == name)?;
            let declaration = site.root(&mapper.var)?;
            (self.unit.object_type(declaration.ty()).leaf() == *ty).then(|| (site.clone(), declaration))
        })
    }

    /// `None` if the object has no mapper of this name.
    pub(super) fn mapped_items(
        &mut self,
        object: Operand,
        name: &str,
        action: Action,
        span: Span,
    ) -> Lowered<Option<Vec<DataItem>>> {
        let ty = object.ty.element().map_or(object.expr.ty.clone(), |element| element.leaf());
        let Some((site, declaration)) = self.mapper(&ty, name) else { return Ok(None) };
        if ty != object.expr.ty {
            return Err(UnsupportedOpenMp { span, what: "an array of structs that have a mapper".into() }.into());
        }
        let outer = self.bindings.clone();
        self.bindings.insert(declaration, object);
        let mut items = Vec::new();
        for (at, data) in site.directive.data.iter().enumerate() {
            let Some(action) = through_mapper(data.action, action) else { continue };
            let mut clauses = Clauses::in_device_code(self, &site);
            let member = match site.base(&data.var).kind() {
                Kind::Name => None,
                _ => clauses.mapped_items(&data.var, site.directive.mapper_of(at), action)?,
            };
            let own = member.map_or_else(|| clauses.items(&data.var, action), Ok)?;
            items.extend(own.into_iter().map(|item| DataItem { span, flags: data.flags.clone(), ..item }));
        }
        self.bindings = outer;
        Ok(Some(items))
    }

    /// What the default mappers map for the structs that `target` uses and no clause names.
    pub(super) fn implicitly_mapped_items(&mut self, site: &Site<'a>) -> Lowered<Vec<DataItem>> {
        let directive = site.directive;
        let named = directive.data.iter().map(|data| &data.var).chain(&directive.firstprivate);
        let named: Vec<_> = named.filter_map(|variable| site.root(variable)).collect();
        let mut items = Vec::new();
        for (declaration, object) in self.captures.iter().flat_map(|it| it.variables.clone()).collect::<Vec<_>>() {
            if directive.has_leaf(Leaf::Target)
                && !named.contains(&declaration)
                && matches!(object.expr.ty, Type::Record(_))
            {
                items.extend(
                    self.mapped_items(object, DEFAULT_MAPPER, Action::Copy, directive.span)?.into_iter().flatten(),
                );
            }
        }
        Ok(items)
    }
}
