//! OpenMP's constructs.

use gangway_directives::{
    Category, DEFAULT_MAPPER, Governed, Leaf, Lowered, Operands, PrivateCopy, best_variant, device_routine,
};
use gangway_ir::{self as ir, Action, Block, ComputeKind, DataItem, Expr, Function, Reduction, ReductionOp};

use super::Body;
use super::clauses::Clauses;
use super::compute::Enclosing;
use super::value::{Part, Value};
use crate::host::Word;
use crate::model::{ProcedureId, Storage, Symbol, Type};
use crate::names::{Var, names_in, root_name};
use crate::refusals::{Result, unsupported};
use crate::syntax::{self, Construct, Directive};

struct Governor<'b, 'p, 'a> {
    body: &'b mut Body<'p, 'a>,
    /// `None` for a directive that stands alone.
    construct: Option<&'a Construct>,
    is_target: bool,
    /// What will stand for the private variables in the statements.
    copies: Vec<(Var, Value)>,
}

impl<'p, 'a> Governor<'_, 'p, 'a> {
    fn clauses(&mut self) -> Clauses<'_, 'p, 'a> {
        if self.is_target { Clauses::on_host(self.body) } else { Clauses::on_device(self.body) }
    }

    fn block(&self) -> &'a [syntax::Statement] {
        self.construct.map_or(&[], |construct| &construct.body)
    }

    /// The scalar, or the base of the array.
    fn handle(&mut self, value: &Value) -> Result<Expr> {
        match value {
            Value::Scalar(scalar) => Ok(scalar.expr.clone()),
            _ => value.part(self.body, Part::Address),
        }
    }
}

impl Operands<syntax::Expr, syntax::Expr> for Governor<'_, '_, '_> {
    fn integer(&mut self, expr: &syntax::Expr) -> Lowered<Expr> {
        self.clauses().integer(expr)
    }

    fn condition(&mut self, expr: &syntax::Expr) -> Lowered<Expr> {
        self.clauses().condition(expr)
    }

    fn items(&mut self, var: &syntax::Expr, action: Action) -> Lowered<Vec<DataItem>> {
        self.clauses().items(var, action)
    }

    fn reduction(&mut self, var: &syntax::Expr, op: ReductionOp) -> Lowered<Reduction> {
        self.clauses().reduction(var, op)
    }
}

impl Governed<syntax::Expr, syntax::Expr> for Governor<'_, '_, '_> {
    fn function(&mut self) -> &mut Function {
        &mut self.body.function
    }

    fn name(&self, var: &syntax::Expr) -> String {
        root_name(var).unwrap_or_default().to_owned()
    }

    fn mention(&mut self, var: &syntax::Expr) -> Lowered<Expr> {
        let mut addresses = Expr::i64(0);
        for root in self.body.roots(var)? {
            let address = self.body.variable(&root, &root.name)?.address(self.body)?;
            addresses = address.into_iter().fold(addresses, |sum, address| sum + address.cast(ir::Type::I64));
        }
        Ok(addresses)
    }

    fn used_variables(&mut self) -> Lowered<Vec<syntax::Expr>> {
        let (scope, span) = (self.body.scope, self.body.span);
        let mut names: Vec<&str> = names_in(self.block()).into_iter().collect();
        names.sort_unstable();
        names.retain(|name| {
            matches!(self.body.program.lookup(scope, name, span), Ok(Some(Symbol::Variable(it))) if it.storage != Storage::Parameter)
        });
        Ok(names.into_iter().map(|name| syntax::Expr { kind: syntax::ExprKind::Name(name.into()), span }).collect())
    }

    fn private_copies(&mut self, operand: &syntax::Expr, is_copied: bool) -> Lowered<Vec<PrivateCopy>> {
        let block = self.block();
        let (mut declarations, values) = self.body.nested(|body| body.private_copies([operand], block))?;
        let mut copies = Vec::new();
        for (var, value) in values {
            let (declarations, fresh) = (std::mem::take(&mut declarations), self.handle(&value)?);
            let mut copy =
                PrivateCopy { declarations, copy_in: Block::new(), copy_out: Block::new(), fresh, original: None };
            if is_copied {
                let address = value.address(self.body)?.and_then(|address| address.as_var());
                if address.is_some_and(|address| self.body.pointers.contains_key(&address)) {
                    return Err(unsupported("a copy of a pointer that the construct points elsewhere", operand.span));
                }
                let name = root_name(operand).filter(|name| !name.starts_with('/')).unwrap_or(&var.name);
                let original = self.body.variable(&var, name)?;
                copy.copy_in = self.body.block_of(|body| body.copy(&value, &original))?;
                copy.copy_out = self.body.block_of(|body| body.copy(&original, &value))?;
                copy.original = Some(self.handle(&original)?)
                    .filter(|_| super::variables::is_contiguous(&var) || var.shape.rank() == Some(0));
            }
            copies.push(copy);
            self.copies.push((var, value));
        }
        Ok(copies)
    }

    fn statements(&mut self) -> Lowered<Block> {
        let Some(construct) = self.construct else { return Ok(Block::new()) };
        let copies = std::mem::take(&mut self.copies);
        let outer = self.body.leaves.len();
        self.body.leaves.extend(construct.directive.parsed.openmp.iter().flat_map(|openmp| openmp.construct.leaves()));
        let statements = self.body.block_of(|body| {
            let directive = &construct.directive.parsed;
            let has_temporaries = directive.looping.is_some() || directive.has_leaf(Leaf::Target);
            let mut values = if has_temporaries { body.aimed_pointers(construct)? } else { Vec::new() };
            values.extend(copies);
            body.rebinding(values, |body| match construct.directive.parsed.looping {
                Some(_) => body.directed_loop(construct),
                None => {
                    body.statements(&construct.body);
                    Ok(())
                }
            })
        });
        self.body.leaves.truncate(outer);
        statements
    }

    fn device_number(&mut self, is_host: bool) -> Expr {
        self.body.value_word(Word::Device { is_host })
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn target(
        &mut self,
        statement: &syntax::Statement,
        construct: &'a Construct,
        enclosing: &Enclosing,
    ) -> Result<()> {
        let directive = &construct.directive.parsed;
        let (waits, mut compute) = directive.compute(ComputeKind::Parallel, None, &mut Clauses::on_host(self))?;
        directive.firstprivate.iter().try_for_each(|operand| self.firstprivate(operand, &mut compute))?;
        let mut governor = Governor { body: self, construct: Some(construct), is_target: true, copies: Vec::new() };
        directive.target(&mut compute, &mut governor)?;
        self.span = directive.span;
        self.inherit_device_pointers(&enclosing.device_pointers, &mut compute)?;
        for (var, name) in self.captured_variables() {
            let named = directive.data.iter().map(|data| &data.var).chain(&directive.firstprivate);
            if var.shape.rank() == Some(0) && named.filter_map(root_name).all(|own| own != name) {
                let object = syntax::Expr { kind: syntax::ExprKind::Name(name), span: directive.span };
                compute.items.extend(self.mapped_items(&object, DEFAULT_MAPPER, Action::Copy)?.into_iter().flatten());
            }
            let address = self.variable(&var, &var.name)?.address(self)?;
            let is_it = |capture: &&ir::Capture| {
                capture.passing != ir::Passing::Value && address.as_ref().is_some_and(|it| it.mentions(capture.var))
            };
            let Some(capture) = self.captures.list.iter().find(is_it) else { continue };
            let category = match Category::of(capture, &self.function) {
                _ if var.attributes.pointer => Category::Pointer,
                _ if var.attributes.allocatable => Category::Allocatable,
                category => category.unwrap_or(Category::Aggregate),
            };
            directive.map_by_default(&mut compute, capture, category, &self.function)?;
        }
        self.note_fates(statement, &compute, true);
        self.block.extend(waits);
        self.block.append(&mut self.captures.checks);
        self.block.extend(directive.launch(compute));
        Ok(())
    }

    /// Any OpenMP directive in device code but `atomic`.
    pub(super) fn openmp_directive(
        &mut self,
        directive: &'a Directive,
        construct: Option<&'a Construct>,
    ) -> Result<()> {
        directive.parsed.check_for_device()?;
        let end = construct.and_then(|construct| construct.end.as_ref());
        end.into_iter().try_for_each(|end| end.parsed.check_for_device())?;
        let mut governor = Governor { body: self, construct, is_target: false, copies: Vec::new() };
        let block = directive.parsed.in_device_code(&mut governor)?;
        self.block.extend(block);
        Ok(())
    }

    /// The procedure that `declare variant` puts in the place of this one, here.
    pub(super) fn variant(&mut self, id: ProcedureId) -> Result<ProcedureId> {
        let Some(scope) = self.program.definition(id).or(self.program.declaring_scope(id)) else { return Ok(id) };
        let directives = self.program.scopes[scope].directives().map(|directive| &directive.parsed);
        let Some(name) = best_variant(directives.filter(|it| it.has_leaf(Leaf::Variant)), &self.leaves)? else {
            return Ok(id);
        };
        match self.program.lookup(scope, name, self.span)? {
            Some(Symbol::Procedure(variant)) => Ok(variant),
            _ => Err(unsupported(format!("the variant `{name}`, which has no interface,"), self.span)),
        }
    }

    /// `None` unless it is one of the API's routines that device code may call.
    pub(super) fn openmp_question(&mut self, name: &str) -> Option<Result<Value>> {
        let (question, answer) = device_routine(name, &mut self.function, self.span)?;
        self.block.extend(question);
        Some(match answer.ty {
            ir::Type::Bool => self.default_logical(answer),
            _ => Ok(Value::of(Type::Integer(4), answer.cast(ir::Type::I32))),
        })
    }
}
