//! The launcher of each directive in the host's code.

use gangway_directives::{DataVar, Lowered, Operands};
use gangway_ir::*;

use super::clauses::{Clauses, bad};
use super::fate::Fate;
use super::types::CType;
use super::variables::Captures;
use super::{Lowerer, Unit};
use crate::clang::{Cursor, Kind, Shape};
use crate::errors::Unsupported;
use crate::host::Frame;
use crate::pragma::Variable;
use crate::program::Site;

/// Where a directive stands in the host's code.
pub struct Surroundings<'a> {
    pub function: Cursor<'a>,
    /// The `data` constructs around it and the `declare` directives in scope, outermost first.
    pub directives: Vec<Site<'a>>,
    /// Those of the `host_data` constructs around it.
    pub device_addresses: Vec<DeviceAddress<'a>>,
    /// The line of the outermost loop around it.
    pub host_loop: Option<u32>,
}

/// A `use_device` variable, and the host's `void *` that receives its device address.
pub struct DeviceAddress<'a> {
    base: Cursor<'a>,
    holder: String,
    is_pointer: bool,
}

impl<'a> Surroundings<'a> {
    /// The clauses that name the variable or a part of it, innermost first.
    pub(super) fn naming(&self, declaration: Cursor<'a>) -> impl Iterator<Item = (&Site<'a>, &'a DataVar<Variable>)> {
        let all =
            self.directives.iter().rev().flat_map(|site| site.directive.data.iter().map(move |data| (site, data)));
        all.filter(move |(site, data)| !data.is_link && site.root(&data.var) == Some(declaration))
    }
}

impl<'a> DeviceAddress<'a> {
    pub fn is_named_by(&self, node: Cursor<'a>) -> bool {
        node.kind() == self.base.kind() && is_same(node, self.base)
    }

    pub(super) fn is_all_of(&self, declaration: Cursor<'a>) -> bool {
        self.base.kind() == Kind::Name && self.base.referenced().map(Cursor::canonical) == Some(declaration.canonical())
    }

    /// What goes before and after a use of the variable, to make it one of the device's copy.
    pub fn wrapping(&self) -> (&'static str, String) {
        match self.is_pointer {
            true => ("((__typeof__(", format!(")) {})", self.holder)),
            false => ("(*(__typeof__(", format!(") *) {})", self.holder)),
        }
    }

    /// The object that a launcher inside the construct captures for the variable.
    pub(super) fn object(&self, name: &str) -> String {
        let (opening, closing) = self.wrapping();
        if self.is_pointer { self.holder.clone() } else { format!("{opening}{name}{closing}") }
    }
}

fn is_same(a: Cursor, b: Cursor) -> bool {
    let (a, b) = (a.stripped(), b.stripped());
    let (left, right) = (a.operands(), b.operands());
    let value = |node: Cursor| match node.evaluate() {
        Some(crate::clang::Constant::Int(value)) => Some(value),
        _ => None,
    };
    (a.kind(), a.name(), value(a), left.len()) == (b.kind(), b.name(), value(b), right.len())
        && a.referenced().map(Cursor::canonical) == b.referenced().map(Cursor::canonical)
        && left.into_iter().zip(right).all(|(a, b)| is_same(a, b))
}

/// Adds a launcher with the body that `lower` gives, and returns how the host calls it.
fn launcher<'a>(
    unit: &mut Unit<'_, 'a>,
    around: &Surroundings<'a>,
    site: &Site<'a>,
    lower: impl FnOnce(&mut Lowerer<'_, '_, 'a>) -> Lowered<Block>,
) -> Lowered<Frame> {
    let directive = site.directive;
    let (symbol, key) = (unit.host.new_symbol(), site.key());
    let mut frame =
        unit.frames.entry(key).or_insert_with(|| Frame { symbol: symbol.clone(), ..Frame::default() }).clone();
    frame.prototype = unit.host.declare_launcher(&symbol);
    let Some(callee) = unit.support.callee(unit.program, around.function, &frame.symbol, &symbol) else {
        let what = "a template whose instantiations differ only in an unnamed or a template argument".into();
        return Err(Unsupported { span: directive.span, what }.into());
    };
    frame.callee = callee;
    let is_synchronous_compute = directive.name.compute_kind().is_some() && directive.asynchronous.is_none();
    let mut lowerer = Lowerer::new(unit, around.function.name(), directive.span, FunctionKind::Startup);
    let unused = |_| Capture::new(lowerer.function.add_var("", Type::I64, directive.span), Passing::Value);
    let (spare, list) = ((0..frame.words.len()).collect(), frame.words.iter().map(unused).collect());
    lowerer.captures = Some(Captures { around, frame, list, spare, variables: Vec::new(), is_synchronous_compute });
    let body = lower(&mut lowerer)?;
    let Captures { frame, list: captures, .. } = lowerer.captures.expect("a launcher keeps its captures");
    let kind = FunctionKind::Launcher { symbol, captures, host_loop: around.host_loop };
    lowerer.unit.module.functions.add(Function { kind, body, ..lowerer.function });
    lowerer.unit.frames.insert(key, frame.clone());
    Ok(frame)
}

/// Any directive that runs no code on the device. For `data` and `declare`, the start of the region.
pub fn executable<'a>(unit: &mut Unit<'_, 'a>, around: &Surroundings<'a>, site: &Site<'a>) -> Lowered<Frame> {
    launcher(unit, around, site, |lowerer| site.directive.statements(&mut Clauses::on_host(lowerer, site)))
}

/// It takes nothing from the host, so all instantiations of a template share it.
pub fn data_end<'a>(unit: &mut Unit<'_, 'a>, around: &Surroundings<'a>, site: &Site<'a>) -> Frame {
    let add = || {
        let symbol = unit.host.new_symbol();
        let kind = FunctionKind::Launcher { symbol: symbol.clone(), captures: Vec::new(), host_loop: None };
        let body = vec![site.directive.end_statement()];
        unit.module
            .functions
            .add(Function { body, ..Function::new(around.function.name(), site.directive.span, kind) });
        Frame { prototype: unit.host.declare_launcher(&symbol), symbol, ..Frame::default() }
    };
    unit.ends.entry(site.line.range.start).or_insert_with(add).clone()
}

/// `declare` or `update` outside functions.
pub fn startup<'a>(unit: &mut Unit<'_, 'a>, site: &Site<'a>) -> Lowered<()> {
    let mut lowerer = Lowerer::new(unit, site.directive.name.to_string(), site.directive.span, FunctionKind::Startup);
    let mut body = site.directive.statements(&mut Clauses::on_host(&mut lowerer, site))?;
    walk_stmts_mut(&mut body, &mut |stmt| {
        if let StmtKind::Data(DataDirective { operation: operation @ DataOperation::Begin, items, .. }) = &mut stmt.kind
        {
            *operation = DataOperation::Enter;
            // The others map nothing: the file that defines an array of unknown size does that.
            items
                .retain(|item| matches!(item.action, Action::Create | Action::CopyIn | Action::Copy | Action::CopyOut));
            items.iter_mut().filter(|item| item.action != Action::Create).for_each(|item| item.action = Action::CopyIn);
        }
    });
    if !lowerer.block.is_empty() {
        return lowerer.refuse("a call in a directive outside functions");
    }
    lowerer.unit.module.functions.add(Function { body, ..lowerer.function });
    Ok(())
}

pub fn host_data<'a>(
    unit: &mut Unit<'_, 'a>,
    around: &Surroundings<'a>,
    site: &Site<'a>,
) -> Lowered<(Frame, Vec<DeviceAddress<'a>>)> {
    let mut addresses = Vec::new();
    let mut frame = launcher(unit, around, site, |lowerer| {
        let mut statements = site.directive.statements(&mut Clauses::on_host(lowerer, site))?;
        let mut defaults = Block::new();
        walk_stmts_mut(&mut statements, &mut |stmt| {
            let StmtKind::Data(DataDirective { items, .. }) = &mut stmt.kind else { return };
            for (item, data) in items.iter_mut().zip(&site.directive.data) {
                let (base, holder) =
                    (site.base(&data.var), format!("gangway_address_{}_{}", site.line.range.start, addresses.len()));
                let is_parameter =
                    base.kind() == Kind::Name && base.referenced().is_some_and(|named| named.kind() == Kind::Parameter);
                let is_array = matches!(base.ty().shape(), Shape::Array(..) | Shape::VariableArray(_));
                let is_pointer = matches!(base.ty().shape(), Shape::Pointer(_)) || (is_array && is_parameter);
                let result = lowerer.capture("", item.base.ty.clone(), Passing::Address, false, format!("&{holder}"));
                item.device_base = result.as_var();
                // With a false `if`, the host's address stands.
                defaults.push(Stmt::assign(result, item.base.clone(), item.span));
                addresses.push(DeviceAddress { base, holder, is_pointer });
            }
        });
        Ok([defaults, statements].concat())
    })?;
    frame.before.extend(addresses.iter().map(|address| format!("void *{} = 0; ", address.holder)));
    Ok((frame, addresses))
}

pub fn compute<'a>(
    unit: &mut Unit<'_, 'a>,
    around: &Surroundings<'a>,
    site: &Site<'a>,
    kind: ComputeKind,
) -> Lowered<Frame> {
    launcher(unit, around, site, |lowerer| {
        let program = lowerer.unit.program;
        let is_readable =
            |body: &Cursor| body.range().is_some_and(|range| program.is_readable(range, lowerer.unit.diagnostics));
        let Some(body) = site.body.filter(is_readable) else { return Ok(Block::new()) };
        lowerer.in_kernels = kind == ComputeKind::Kernels;
        let default = around.directives.iter().rev().find_map(|outer| outer.directive.default);
        let construct = site.directive.compute(kind, default, &mut Clauses::on_host(lowerer, site));
        let construct = construct.and_then(|(waits, mut compute)| {
            lowerer.add_firstprivate(site, &mut compute)?;
            Ok((waits, compute))
        });
        if site.directive.openmp.is_some() {
            let (waits, mut compute) = construct?;
            lowerer.target_construct(site, &mut compute)?;
            lowerer.tell_fates(site);
            return Ok([waits, site.directive.launch(compute)].concat());
        }
        // The body is lowered even after a mistake in a clause, to find its mistakes too.
        let body = lowerer.construct_body(site, body).map_err(|report| lowerer.unit.diagnostics.emit(report));
        let (mut statements, mut compute) = construct?;
        compute.body = body.unwrap_or_default();
        lowerer.inherit_clauses(around, &mut compute);
        lowerer.tell_fates(site);
        statements.push(Stmt::new(StmtKind::Compute(Box::new(compute)), site.directive.span));
        Ok(statements)
    })
}

impl<'a> Lowerer<'_, '_, 'a> {
    fn add_firstprivate(&mut self, site: &Site<'a>, compute: &mut Compute) -> Lowered<()> {
        let mut clauses = Clauses::on_host(self, site);
        for variable in &site.directive.firstprivate {
            let object = clauses.object(variable)?;
            if object.ty.is_array() || !variable.bounds.is_empty() {
                compute.items.extend(clauses.items(variable, Action::FirstPrivate)?);
            } else {
                let whole = object.expr.as_var();
                compute
                    .firstprivate
                    .push(whole.ok_or_else(|| bad(variable, "cannot be firstprivate: name a whole variable"))?);
            }
        }
        Ok(())
    }

    fn construct_body(&mut self, site: &Site<'a>, node: Cursor<'a>) -> Lowered<Block> {
        let mut body = self.privatize(site, &site.directive.private, None)?;
        body.extend(match site.directive.looping {
            Some(_) => self.collect(|this| this.governed_loop(site, node))?.0,
            None => self.body(node),
        });
        self.check_jumps(&body);
        Ok(body)
    }

    /// Tells the passes what the code around the construct does with its variables.
    fn tell_fates(&mut self, site: &Site<'a>) {
        let (Some(Captures { around, list, variables, .. }), Some(body)) = (&mut self.captures, site.body) else {
            return;
        };
        for (declaration, object) in variables {
            let mut capture = list.iter_mut().find(|capture| object.expr.as_var() == Some(capture.var));
            if let Some(capture) = &mut capture {
                capture.is_alias = declaration.ty().is_reference();
                capture.global = declaration.has_linkage().then(|| declaration.name());
            }
            if let Some((capture, fate)) = capture.zip(Fate::of(self.unit.program, around.function, body, *declaration))
            {
                let is_dead = fate.is_dead_after();
                capture.is_read_after = !is_dead;
                // Around `target`, tasks may run in another order than the text's.
                capture.is_dead_after = is_dead && site.directive.openmp.is_none();
                capture.is_unaliased = fate.is_unaliased();
            }
        }
    }

    /// Repeats the `deviceptr` and `no_create` clauses around the construct, since the present table does not record them.
    fn inherit_clauses(&mut self, around: &Surroundings<'a>, compute: &mut Compute) {
        for (declaration, object) in self.captures.iter().flat_map(|captures| &captures.variables) {
            let mut naming =
                around.naming(*declaration).filter(|(site, data)| site.base(&data.var).kind() == Kind::Name);
            let Some((_, data)) =
                naming.next().filter(|(_, data)| matches!(data.action, Action::DevicePointer | Action::NoCreate))
            else {
                continue;
            };
            let (base, section) = match object.ty {
                CType::Pointer(_) | CType::Array(..) => {
                    (object.expr.clone(), Section::contiguous(Expr::i64(0), Expr::i64(1)))
                }
                _ => (object.expr.clone().address(), Section::scalar()),
            };
            if compute.items.iter().all(|item| item.base != base) {
                let (name, span, action) = (data.var.written.clone(), self.function.span, data.action);
                compute.items.push(DataItem {
                    name,
                    span,
                    action,
                    flags: Vec::new(),
                    base,
                    section,
                    holder: None,
                    device_base: None,
                });
            }
        }
    }
}
