//! Resolves on the host the chains of members that do not change in a construct.
//!
//! `grid%edges%cell` becomes a plain pointer that is looked up by address, so the device needs no copy of `grid`.

use gangway_ir::*;

use crate::context::Context;
use crate::inputs::Inputs;
use crate::memory::{self, Footprint, Path, Reference, Step, Use};
use crate::usage::{self, Vars};
use crate::{edit, simplify};

pub fn hoist_chains(cx: &mut Context, compute: &mut Compute, inputs: &mut Inputs, span: Span) {
    hoist_globals(cx, compute, inputs, span);
    loop {
        let found = candidates(cx, compute, inputs);
        if found.is_empty() {
            break;
        }
        for (value, is_mirror) in found {
            let is_private =
                Path::of(&value).and_then(|it| it.root.as_var()).is_some_and(|it| inputs.private_records.contains(&it));
            let bound = inputs.bind(cx, value.clone(), span);
            if is_mirror && !is_private {
                inputs.mirrors.insert(edit::var_of(&bound), value.clone().address());
            }
            replace(compute, &value, &bound);
        }
        let kept = kept(compute, inputs);
        simplify::simplify(&mut compute.body, &kept);
    }
}

/// The variables whose values matter at the end of the body.
pub fn kept(compute: &Compute, inputs: &Inputs) -> Vars {
    let mut kept = inputs.shared.clone();
    kept.extend(compute.reductions.iter().filter_map(|reduction| reduction.place.root_var()));
    kept
}

fn replace(compute: &mut Compute, old: &Expr, new: &Expr) {
    edit::replace(&mut compute.body, old, new);
    for Reduction { place, .. } in &mut compute.reductions {
        place.rewrite(&mut |node| edit::replace_node(node, old, new));
    }
}

fn hoist_globals(cx: &mut Context, compute: &mut Compute, inputs: &mut Inputs, span: Span) {
    let mut globals = Vec::new();
    walk_exprs(&compute.body, &mut |node| match node.kind {
        ExprKind::Global(id)
            if matches!(cx.globals[id].storage, GlobalStorage::Symbol(_)) && !globals.contains(node) =>
        {
            globals.push(node.clone())
        }
        _ => {}
    });
    for global in globals {
        let cell = inputs.bind(cx, global.clone().address(), span).deref(span);
        replace(compute, &global, &cell);
    }
}

/// What the host can evaluate now, and whether the device's copy has the last word on it.
fn candidates(cx: &Context, compute: &Compute, inputs: &Inputs) -> Vec<(Expr, bool)> {
    let footprint = Footprint::of(&compute.body);
    let unknown = &usage::varying(&compute.body) | &inputs.hints();
    let is_on_host = |root: &Expr| {
        let origin = inputs.origin_of(root);
        let is_elsewhere = |item: &DataItem| matches!(item.action, Action::DevicePointer | Action::FirstPrivate);
        root.as_var().is_some_and(|var| !unknown.contains(&var))
            && !compute.items.iter().any(|item| item.base == origin && is_elsewhere(item))
    };
    let is_known = |path: &Path| {
        is_on_host(path.root)
            && path.subscripts().all(|at| {
                memory::is_fixed(&at.index, &unknown)
                    && memory::is_fixed(&(at.lower.clone() + at.stride.clone()), &unknown)
            })
    };
    let changed = Changed::of(&compute.body, &footprint, compute);
    let mut found = Vec::new();
    let mut add = |value: &Expr, is_mirror: bool| {
        if !found.iter().any(|(known, _)| known == value) {
            found.push((value.clone(), is_mirror));
        }
    };
    for Reference { place, path, kind, guards, .. } in &footprint.references {
        let has_subscripts = path.subscripts().next().is_some();
        let is_static =
            matches!(&inputs.origin_of(place).kind, ExprKind::Global(id) if cx.globals[*id].count.is_none());
        let is_member = matches!(path.steps.last(), Some(Step::Member(_)));
        let address = inputs.origin_of(place).address();
        if is_static
            && place.ty.is_pointer()
            && compute.items.iter().any(|it| it.action == Action::Present && it.base == address)
        {
            // The construct asks for the device's own copy of the pointer.
            continue;
        }
        // A member that is a reference to a pointer, as a lambda's capture can be.
        let is_behind_member = place.ty.is_pointer()
            && path.steps == [Step::Element(&[])]
            && matches!(inputs.origin_of(path.root).kind, ExprKind::Field(..));
        // A condition may be all that keeps a subscript inside its array.
        let is_risky = has_subscripts && !guards.is_empty();
        let changes_it = |it: &Reference| {
            it.writes()
                && it.place.ty == place.ty
                && it.root_var().is_some_and(|root| inputs.second_names.contains(&root))
        };
        if *kind != Use::Read
            || !inputs.second_names.is_empty() && footprint.references.iter().any(changes_it)
            || !(is_member || is_static || is_behind_member)
            || is_risky
            || !is_known(path)
            || changed.includes(place)
        {
            continue;
        }
        let in_descriptor = matches!(&place.kind, ExprKind::Field(record, _) if cx.record_of(record).is_descriptor);
        if place.ty.is_pointer() || in_descriptor {
            add(place, false);
        } else if !has_subscripts && !matches!(place.ty, Type::Record(_)) {
            add(place, true);
        }
    }
    let reduced = usage::reductions(&compute.body).into_iter().chain(&compute.reductions).map(|it| &it.place);
    let reduced_records = reduced.filter(|place| matches!(place.ty, Type::Record(_)));
    let mut private = inputs.private_records.clone();
    private.extend(reduced_records.filter_map(memory::pointer_of));
    walk_exprs(&compute.body, &mut |node| match &node.kind {
        ExprKind::AddressOf(place) if array_member(cx, place).is_some() => {
            let is_private = |path: &Path| path.root.as_var().is_some_and(|root| private.contains(&root));
            if Path::of(place).is_some_and(|path| is_known(&path) && !is_private(&path)) {
                add(node, false);
            }
        }
        ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, parts)
            if parts[0].ty.is_pointer()
                && parts[1].as_int() == Some(0)
                && parts[0].as_var().is_some_and(|var| !unknown.contains(&var)) =>
        {
            add(node, false)
        }
        // Two pointers into one array are as far apart on the host, and the end of an array has no device address.
        ExprKind::Binary(BinaryOp::Sub, parts) if parts.iter().all(|part| is_fixed_address(part, &unknown)) => {
            add(node, false)
        }
        _ => {}
    });
    found
}

fn is_fixed_address(number: &Expr, unknown: &Vars) -> bool {
    let ExprKind::Cast(pointer) = &number.kind else { return false };
    pointer.ty.is_pointer()
        && memory::is_fixed(pointer, unknown)
        && !pointer.any(|it| matches!(it.kind, ExprKind::Global(_)))
}

/// The number of elements, if the place is an array inside a record.
pub fn array_member(cx: &Context, place: &Expr) -> Option<u64> {
    let ExprKind::Field(record, index) = &place.kind else { return None };
    cx.record_of(record).fields[*index as usize].count
}

/// The places that the construct may change, by where they stand in their records.
struct Changed<'a>(Vec<&'a Expr>);

impl<'a> Changed<'a> {
    fn of(body: &'a [Stmt], footprint: &Footprint<'a>, compute: &'a Compute) -> Self {
        let mut places: Vec<&Expr> =
            footprint.references.iter().filter(|it| it.kind != Use::Read).map(|it| it.place).collect();
        places.extend(compute.reductions.iter().map(|reduction| &reduction.place));
        let mut bases = Vec::new();
        walk_exprs(body, &mut |node| match &node.kind {
            ExprKind::Access(access) => bases.push(&access.base),
            ExprKind::AddressOf(place) if !bases.iter().any(|base| std::ptr::eq(*base, node)) => places.push(place),
            _ => {}
        });
        let mut changed = Self(places);
        // A pointer that goes to a routine may be written through.
        walk_stmts(body, &mut |stmt| {
            if let StmtKind::Call { arguments, .. } = &stmt.kind {
                changed.0.extend(arguments.iter().filter(|argument| argument.ty.is_pointer()));
            }
        });
        changed
    }

    fn includes(&self, place: &Expr) -> bool {
        let is_alike = |changed: &Expr| match (&changed.kind, &place.kind) {
            (ExprKind::Field(one, index), ExprKind::Field(other, same)) if one.ty == other.ty => index == same,
            _ => {
                let is_record = matches!(place.ty, Type::Record(_));
                changed == place
                    || is_record && (changed.ty == place.ty || changed.ty.pointee() == Some(&place.ty))
                    || *changed == place.clone().address()
            }
        };
        self.0.iter().any(|changed| is_alike(changed))
            || matches!(&place.kind, ExprKind::Field(record, _) if self.includes(record))
    }
}
