//! Splits the records that a construct declares into one variable for each member.
//!
//! `closure.cells = a; ... closure.cells[i]` becomes `cells = a; ... cells[i]`, so that the analyses see `a[i]`. A copy of
//! a record from memory becomes loads of the members that are used, which the host can then resolve.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::context::Context;
use crate::edit;
use crate::usage::{self, Vars};

/// Returns whether it split any. A member that is itself a record is left for the next call.
pub fn split_records(cx: &mut Context, block: &mut Block) -> bool {
    let mut parts: BTreeMap<VarId, Vec<VarId>> = BTreeMap::new();
    for var in splittable(cx, block) {
        let (Var { name, span, .. }, fields) =
            (cx.function.vars[var].clone(), cx.record_of(&cx.read(var)).fields.clone());
        let add = |field: Field| {
            cx.function.add_var(
                if name.is_empty() { field.name } else { format!("{name}.{}", field.name) },
                field.ty,
                span,
            )
        };
        parts.insert(var, fields.into_iter().map(add).collect());
    }
    let members = |whole: &Expr| -> Vec<Expr> {
        let record = cx.record_of(whole);
        (0..record.fields.len()).map(|index| whole.clone().field(record, index)).collect()
    };
    edit::expand(block, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, value } if let Some(vars) = parts.get(var) => {
            let mut values = value.iter().flat_map(members);
            vars.iter().map(|var| Stmt::declare(*var, values.next(), stmt.span)).collect()
        }
        StmtKind::Assign { place, value } if is_in(place, &parts) => {
            members(place).into_iter().zip(members(value)).map(|(to, from)| Stmt::assign(to, from, stmt.span)).collect()
        }
        _ => vec![stmt],
    });
    rewrite_exprs(block, &mut |node| {
        if let ExprKind::Field(record, index) = &node.kind
            && let Some(vars) = record.as_var().and_then(|var| parts.get(&var))
        {
            *node = cx.read(vars[*index as usize]);
        }
    });
    !parts.is_empty()
}

fn is_in(place: &Expr, parts: &BTreeMap<VarId, Vec<VarId>>) -> bool {
    place.as_var().is_some_and(|var| parts.contains_key(&var))
}

/// Those that are used whole only to be copied to another of them. What lies between their members is then never read.
fn splittable(cx: &Context, block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    let mut copies = Vec::new();
    let mut whole_uses: BTreeMap<VarId, i32> = BTreeMap::new();
    let mut pinned = usage::addressed(block);
    walk_stmts(block, &mut |stmt| {
        let copy = match &stmt.kind {
            StmtKind::Declare { var, value } => {
                let is_plain =
                    |record: &Record| !record.is_descriptor && record.fields.iter().all(|it| it.count.is_none());
                let is_record = matches!(cx.function.vars[*var].ty, Type::Record(id) if is_plain(&cx.records[id]));
                vars.extend(is_record.then_some(*var));
                value.as_ref().map(|value| (*var, value))
            }
            StmtKind::Assign { place, value } => {
                place.as_var().into_iter().for_each(|var| *whole_uses.entry(var).or_default() -= 1);
                place.as_var().map(|var| (var, value))
            }
            _ => {
                pinned.extend(stmt.assigned_var());
                pinned.extend(
                    edit::directive_of(stmt).iter().flat_map(|it| &it.reductions).filter_map(|it| it.place.root_var()),
                );
                None
            }
        };
        if let Some((var, value)) = copy {
            // The copy is made member by member, so it must not read what it changes.
            pinned.extend((!value.is_place() || value.mentions(var)).then_some(var));
            copies.extend(value.as_var().map(|source| (var, source)));
        }
    });
    walk_exprs(block, &mut |node| match &node.kind {
        ExprKind::Var(var) => *whole_uses.entry(*var).or_default() += 1,
        ExprKind::Field(record, _) => {
            record.as_var().into_iter().for_each(|var| *whole_uses.entry(var).or_default() -= 1)
        }
        _ => {}
    });
    copies.iter().for_each(|(_, source)| *whole_uses.entry(*source).or_default() -= 1);
    vars.retain(|var| !pinned.contains(var) && whole_uses.get(var).is_none_or(|uses| *uses <= 0));
    while let Some((_, source)) = copies.iter().find(|(target, source)| vars.contains(source) && !vars.contains(target))
    {
        vars.remove(source);
    }
    vars
}
