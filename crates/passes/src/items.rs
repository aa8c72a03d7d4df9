//! Gives every pointer from the host a data item, and makes the body use the device's addresses.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::context::Context;
use crate::idioms::{self, Target};
use crate::inputs::Inputs;
use crate::memory::{self, Footprint};
use crate::roots::{self, Roots};
use crate::usage::{self, Vars};
use crate::{dependence, edit, hoist, privatize};

/// How much of an array a construct may touch.
pub struct Extent {
    pub section: Section,
    /// All that it reaches, if that can be told. A clause may name less, as `present(a[0:1])` does.
    pub reach: Option<Section>,
    /// It comes from the subscripts, not from a declaration.
    pub is_inferred: bool,
    /// For the host: whether the construct writes all of it, and reads nothing that was there.
    pub is_overwritten: Expr,
}

fn pointers(cx: &Context, compute: &Compute) -> Vars {
    let mut vars = usage::free(&compute.body);
    compute.reductions.iter().for_each(|reduction| usage::add_vars(&reduction.place, &mut vars));
    vars.retain(|var| cx.function.vars[*var].ty.is_pointer());
    vars
}

/// A copy for analysis in which `row = x[j]; row[i]` reads `x[j][i]`.
fn through_row_pointers(body: &Block) -> Block {
    let (mut body, assigned) = (body.clone(), Roots::of(body, &Vars::new()).reassigned);
    let mut rows = Vec::new();
    walk_stmts(&body, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, value: Some(row) }
            if row.ty.is_pointer() && !assigned.contains(var) && matches!(row.kind, ExprKind::Access(_)) =>
        {
            rows.push((Expr::var(*var, row.ty.clone()), row.clone()))
        }
        _ => {}
    });
    rows.iter().rev().for_each(|(pointer, row)| edit::replace(&mut body, pointer, row));
    body
}

fn has_section(item: &DataItem) -> bool {
    !matches!(item.action, Action::Lookup | Action::DevicePointer | Action::Attach | Action::Detach)
}

/// For each pointer from the host whose extent can be told.
pub fn extents(cx: &Context, compute: &Compute, inputs: &Inputs) -> BTreeMap<VarId, Extent> {
    let body = through_row_pointers(&compute.body);
    let (footprint, varying) = (Footprint::of(&body), usage::varying(&body));
    let roots = Roots::of(&compute.body, &(&inputs.hints() | &inputs.shared));
    let extent = |root: VarId| {
        let origin = inputs.origin_of(&cx.read(root));
        let mut named = compute.items.iter().filter(|item| item.base == origin && has_section(item));
        let only_named = named.next().filter(|_| named.next().is_none()).map(|item| item.section.clone());
        let is_token = only_named.as_ref().is_some_and(|it| {
            !it.dimensions.is_empty()
                && it.rows.is_none()
                && roots::span_of(it).1.as_int().is_some_and(|count| count <= 1)
        });
        let declared = || declared_section(cx, root, &origin).or_else(|| common_shape(&footprint, root, &varying));
        let known = only_named.or_else(declared);
        let is_inferred = known.is_none();
        let section = known.or_else(|| used_section(compute, &footprint, root, &varying))?;
        let is_overwritten =
            footprint.may_write(root).then(|| privatize::overwrites(&roots, &compute.body, root, &section)).flatten();
        let reach = if is_token { roots::infer_section(&footprint, root, &varying) } else { Some(section.clone()) };
        Some(Extent { section, reach, is_inferred, is_overwritten: is_overwritten.unwrap_or(Expr::bool(false)) })
    };
    pointers(cx, compute).into_iter().filter_map(|root| Some((root, extent(root)?))).collect()
}

/// What the subscripts reach, and all that `reduction` clauses name, whose elements are updated with or without them.
fn used_section(compute: &Compute, footprint: &Footprint, root: VarId, varying: &Vars) -> Option<Section> {
    let outermost = compute.body.iter().filter_map(edit::directive_of).flat_map(|it| &it.reductions);
    let mut spans: Vec<_> = (compute.reductions.iter().chain(outermost))
        .filter_map(|it| match &it.place.kind {
            ExprKind::Access(first) if first.base.as_var() == Some(root) => Some((first.offset(), it.count.clone()?)),
            _ => None,
        })
        .filter(|(first, count)| memory::is_fixed(first, varying) && memory::is_fixed(count, varying))
        .collect();
    let inferred = roots::infer_section(footprint, root, varying);
    if spans.is_empty() {
        return inferred;
    }
    if idioms::intended_reduction_of(&compute.body, Target::Array(root)).is_none() {
        spans.push(roots::span_of(&inferred?));
    }
    let (first, count) = spans.into_iter().reduce(|(first, count), (other, other_count)| {
        let (start, end) = (first.clone().min(other.clone()), (first + count).max(other + other_count));
        (start.clone(), end - start)
    })?;
    Some(Section::contiguous(first, count))
}

fn declared_section(cx: &Context, root: VarId, origin: &Expr) -> Option<Section> {
    if let Some(Capture { passing: Passing::Array(section), .. }) = cx.capture(root) {
        return section.clone();
    }
    let ExprKind::AddressOf(place) = &origin.kind else { return None };
    let count = match place.kind {
        ExprKind::Global(global) => cx.globals[global].count,
        _ => hoist::array_member(cx, place),
    };
    Some(count.map_or_else(Section::scalar, |count| Section::contiguous(Expr::i64(0), Expr::i64(count as i64))))
}

/// The whole array, if all its references give it one shape.
fn common_shape(footprint: &Footprint, root: VarId, varying: &Vars) -> Option<Section> {
    let shape = |subscripts: &[Subscript]| -> Option<Vec<Dimension>> {
        let dimension = |at: &Subscript| Some(Dimension { count: at.extent.clone()?, stride: at.stride.clone() });
        subscripts.iter().map(dimension).collect::<Option<_>>().filter(|_| dependence::is_whole_shape(subscripts))
    };
    let mut shapes = footprint.to(root).map(|reference| shape(reference.path.first_subscripts()));
    let dimensions = shapes.next()?.filter(|dimensions| !dimensions.is_empty())?;
    let is_fixed =
        dimensions.iter().all(|it| memory::is_fixed(&it.count, varying) && memory::is_fixed(&it.stride, varying));
    (is_fixed && shapes.all(|other| other.as_ref() == Some(&dimensions))).then(|| Section {
        offset: Expr::i64(0),
        dimensions,
        rows: None,
    })
}

/// Each gang gets its own copy of a `firstprivate` array that the body changes.
pub fn copy_private_arrays(cx: &mut Context, compute: &mut Compute, inputs: &Inputs) {
    for root in pointers(cx, compute) {
        let (shared, origin) = (cx.read(root), inputs.origin_of(&cx.read(root)));
        let item = compute.items.iter().find(|item| item.base == origin && item.action == Action::FirstPrivate);
        let Some(DataItem { section, span, .. }) = item.cloned() else { continue };
        if compute.kind == ComputeKind::Parallel && Footprint::of(&compute.body).may_write(root) {
            let (first, count) = roots::span_of(&section);
            let private = edit::twin(cx.function, root);
            let own = cx.read(private);
            edit::replace(&mut compute.body, &shared, &own.clone().offset(Expr::i64(0) - first.clone(), span));
            let mut copy = edit::repeat(cx.function, count.clone(), span, |_, index| {
                vec![Stmt::assign(
                    edit::element(&own, index.clone(), span),
                    edit::element(&shared, first + index, span),
                    span,
                )]
            });
            edit::imply_independent(&mut copy);
            compute.body.splice(0..0, [Stmt::allocate(private, count, span), copy]);
        }
    }
}

/// Where a kernel finds the scalars that the device may hold.
#[derive(Default)]
pub struct Cells {
    /// Device addresses.
    pub shared: BTreeMap<VarId, Expr>,
    /// Device addresses, or null where the host's value counts.
    pub mirrors: BTreeMap<VarId, Expr>,
    /// What the region does first, once its items are mapped.
    pub setup: Block,
    /// The device addresses of the arrays that the language keeps apart from all others.
    pub unaliased: Vars,
    /// By device address, what the construct may reach from it. Tables of rows are left out.
    pub sections: BTreeMap<VarId, Section>,
}

impl Cells {
    /// Of a kernel's body.
    pub fn roots(&self, cx: &Context, body: &[Stmt]) -> Roots {
        let mut roots = Roots { unaliased: self.unaliased.clone(), ..Roots::of(body, &Vars::new()) };
        for (&root, section) in &self.sections {
            roots.bounds.insert(root, roots::address_bounds(&cx.read(root), cx.element_bytes(root), section));
        }
        roots
    }
}

/// Completes `compute.items`.
pub fn bind_items(
    cx: &mut Context,
    compute: &mut Compute,
    inputs: &mut Inputs,
    mut extents: BTreeMap<VarId, Extent>,
    span: Span,
) -> Cells {
    let body = through_row_pointers(&compute.body);
    let footprint = Footprint::of(&body);
    let mut reduced = Vars::new();
    compute.reductions.iter().for_each(|reduction| usage::add_vars(&reduction.place, &mut reduced));
    let is_written =
        |root: VarId| reduced.contains(&root) || footprint.may_write(root) || writes_rows(&footprint, root);
    let roots: Vec<_> = pointers(cx, compute).into_iter().map(|root| (root, is_written(root))).collect();
    let mut binder = Binder { cx, items: &mut compute.items, inputs, span };
    let (mut names, mut cells) = (BTreeMap::new(), Cells::default());
    for (root, is_written) in roots {
        let extent = extents.remove(&root);
        let is_aggregate = extent.as_ref().is_none_or(|it| !it.section.dimensions.is_empty());
        let action = match () {
            _ if binder.inputs.private_records.contains(&root) => Action::FirstPrivate,
            _ if extent.is_none() => Action::Lookup,
            _ if compute.default == DataDefault::Present && is_aggregate => Action::Present,
            _ if extent.as_ref().is_some_and(|it| it.is_overwritten.as_int() == Some(1)) => Action::CopyOut,
            _ if is_written => Action::Copy,
            _ => Action::CopyIn,
        };
        let is_overwritten = extent
            .as_ref()
            .map(|it| it.is_overwritten.clone())
            .filter(|it| it.as_int().is_none() && action == Action::Copy);
        let known_items = binder.items.len();
        let section = extent.as_ref().and_then(|it| it.reach.clone()).filter(|it| it.rows.is_none());
        let base = binder.device_base(binder.cx.read(root), action, extent);
        cells.sections.extend(section.map(|section| (base, section)));
        names.insert(root, base);
        cells.unaliased.extend(binder.cx.is_unaliased(root).then_some(base));
        if let Some(is_overwritten) = is_overwritten.filter(|_| binder.items.len() > known_items) {
            cells.setup.push(binder.copy_out_if(is_overwritten, base));
        }
    }
    let mentioned = usage::mentioned(&compute.body);
    for var in binder.inputs.shared.clone() {
        let base = binder.device_base(binder.cx.read(var).address(), Action::Copy, None);
        cells.shared.insert(var, binder.cx.read(base));
        cells.sections.insert(base, Section::scalar());
    }
    for (var, address) in binder.inputs.mirrors.clone().into_iter().filter(|(var, _)| mentioned.contains(var)) {
        let cell = binder.mirror(var, address);
        cells.mirrors.insert(var, edit::bind(binder.cx.function, &mut cells.setup, "", cell, span));
    }
    edit::rename(&mut compute.body, &names);
    for Reduction { place, .. } in &mut compute.reductions {
        *place = edit::substituted(place, |var| names.get(&var).map(|name| cx.read(*name)));
    }
    cells
}

/// The rows of a table of pointers move with it.
fn writes_rows(footprint: &Footprint, table: VarId) -> bool {
    let is_row = |root: &Expr| memory::Path::of(root).is_some_and(|row| row.root.as_var() == Some(table));
    footprint.references.iter().any(|it| it.writes() && is_row(it.path.root))
}

struct Binder<'b, 'a> {
    cx: &'b mut Context<'a>,
    items: &'b mut Vec<DataItem>,
    inputs: &'b mut Inputs,
    span: Span,
}

impl Binder<'_, '_> {
    /// Adds an item with `action`, unless a clause names the same base.
    fn device_base(&mut self, base: Expr, action: Action, extent: Option<Extent>) -> VarId {
        let origin = self.inputs.origin_of(&base);
        let names_it = |item: &DataItem| item.base == origin && !matches!(item.action, Action::Attach | Action::Detach);
        let at = self.items.iter().position(names_it).unwrap_or_else(|| {
            let item = self.implicit_item(origin.clone(), action, extent);
            self.items.push(item);
            self.items.len() - 1
        });
        *self.items[at].device_base.get_or_insert_with(|| {
            let var = self.cx.function.add_var(self.cx.words(&origin), base.ty, self.span);
            self.inputs.host.push(Stmt::declare(var, None, self.span));
            var
        })
    }

    fn implicit_item(&mut self, base: Expr, action: Action, extent: Option<Extent>) -> DataItem {
        let name = self.cx.words(&base);
        let name = match &extent {
            Some(Extent { section, is_inferred: true, .. }) => self.cx.section_words(&name, section),
            _ => name,
        };
        let is_implicit = !matches!(action, Action::FirstPrivate | Action::NoCreate);
        let flags = if is_implicit { vec![ItemFlag::Implicit] } else { Vec::new() };
        let section = extent.map_or_else(Section::scalar, |extent| extent.section);
        DataItem { name, span: self.span, action, flags, base, section, holder: None, device_base: None }
    }

    /// Doubles the last item, a `copy`, with a `copyout`. The one that does not apply has a null base, and is skipped.
    fn copy_out_if(&mut self, condition: Expr, device_base: VarId) -> Stmt {
        let condition = edit::bind(self.cx.function, &mut self.inputs.host, "", condition, self.span);
        let other = edit::twin(self.cx.function, device_base);
        self.inputs.host.push(Stmt::declare(other, None, self.span));
        let copy = self.items.last_mut().expect("the item was just added");
        let (base, null) = (copy.base.clone(), Expr::int(0, copy.base.ty.clone()));
        copy.base = Expr::select(condition.clone(), null.clone(), base.clone());
        let base = Expr::select(condition.clone(), base, null);
        let copy_out = DataItem { action: Action::CopyOut, base, device_base: Some(other), ..copy.clone() };
        self.items.push(copy_out);
        Stmt::when(condition, vec![Stmt::assign(self.cx.read(device_base), self.cx.read(other), self.span)], self.span)
    }

    fn mirror(&mut self, var: VarId, address: Expr) -> Expr {
        let base = self.device_base(address.clone(), Action::NoCreate, None);
        let device = self.cx.read(base);
        let mut is_there = Expr::binary(BinaryOp::Ne, device.clone(), address);
        // A CPU's copy is the variable itself. Queued work may change it yet, but only a named one is sure to last.
        if self.cx.capture(var).is_some_and(|it| it.is_declared) {
            is_there = is_there.or(!Expr::from(Builtin::IsGpu));
        }
        Expr::select(is_there, device.clone(), Expr::int(0, device.ty))
    }
}
