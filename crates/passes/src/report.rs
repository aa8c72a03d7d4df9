//! The remarks that tell what moves and how loops are mapped.

use gangway_ir::*;

use crate::builder::{Plan, Shape};
use crate::context::Context;
use crate::edit;

/// With no more threads than one large gang has, a kernel uses about a hundredth of a GPU.
const IDLE_ITERATIONS: i64 = 1024;

pub fn remark_on_items(cx: &mut Context, items: &[DataItem], span: Span) {
    for item in items {
        let clause = match item.action {
            Action::Copy => "copy",
            Action::CopyIn => "copyin",
            Action::CopyOut => "copyout",
            Action::Create => "create",
            Action::Present | Action::Lookup => "present",
            Action::DevicePointer => "deviceptr",
            Action::Attach => "attach",
            Action::Detach => "detach",
            Action::Delete => "delete",
            Action::UpdateHost => "update self",
            Action::UpdateDevice => "update device",
            Action::FirstPrivate => "firstprivate",
            Action::NoCreate => continue,
        };
        let text = match (item.flags.contains(&ItemFlag::Implicit), item.action) {
            (true, Action::CopyOut) if matches!(item.base.kind, ExprKind::Select(_)) => {
                format!("implicit copyout({}) instead, if the loops write all of it", item.name)
            }
            (true, Action::Copy | Action::CopyIn | Action::CopyOut) => {
                format!("implicit {clause}({}), unless it is present", item.name)
            }
            (true, _) => format!("implicit {clause}({})", item.name),
            (false, _) => format!("{clause}({})", item.name),
        };
        cx.diagnostics.remark(span, text);
    }
    remark_on_repeated_transfers(cx, items, span);
}

/// Of the arrays that a directive in a loop of the host copies, and that no `data` construct around it names.
fn remark_on_repeated_transfers(cx: &mut Context, items: &[DataItem], span: Span) {
    let FunctionKind::Launcher { host_loop: Some(line), .. } = cx.function.kind else { return };
    let is_declared = |node: &Expr| node.as_var().and_then(|var| cx.capture(var)).is_some_and(|it| it.is_declared);
    let is_repeated = |item: &&DataItem| {
        matches!(item.action, Action::Copy | Action::CopyIn | Action::CopyOut)
            && !item.section.dimensions.is_empty()
            && !item.base.any(is_declared)
    };
    let mut names: Vec<String> = items.iter().filter(is_repeated).map(|item| format!("`{}`", item.name)).collect();
    names.dedup();
    if !names.is_empty() {
        let names = names.join(", ");
        let text = format!(
            "each round of the loop at line {line} moves {names} again, unless present; put a data region around that loop"
        );
        cx.diagnostics.remark(span, text);
    }
}

pub fn remark_on_loops(cx: &mut Context, plan: &Plan, shape: &Shape, is_gpu: bool) {
    let mut remarks = Vec::new();
    walk_stmts(&plan.body, &mut |stmt| {
        let Some(head) = edit::as_loop(stmt) else { return };
        let Some(directive) = head.directive().filter(|it| !it.levels.is_empty()) else { return };
        let level_words = |level: &Level| {
            let size = match level {
                Level::Gang => return Some("gang".into()).filter(|_| !plan.is_one_gang),
                Level::Worker if shape.workers.as_int() == Some(1) && directive.levels.contains(&Level::Vector) => {
                    return None;
                }
                Level::Worker => &shape.workers,
                Level::Vector => &shape.lanes,
            };
            Some(size.as_int().filter(|_| is_gpu).map_or(level.to_string(), |size| format!("{level}({size})")))
        };
        let mut words: Vec<String> = directive.levels.iter().filter_map(level_words).collect();
        let band = std::iter::successors(Some(head), |outer| edit::as_loop(outer.body.first()?))
            .take(directive.depth as usize);
        if directive.depth > 1 {
            let names: Vec<String> = band.clone().map(|it| cx.words(&cx.read(it.var))).collect();
            words.push(format!("collapse({}) over {}, the last fastest", directive.depth, names.join(", ")));
        }
        words.extend(directive.reductions.iter().map(|reduction| cx.reduction_words(reduction)));
        remarks.push((stmt.span, format!("loop {}", words.join(", "))));
        let iterations = edit::product(band.map(Loop::trips)).as_int().filter(|count| *count < IDLE_ITERATIONS);
        if let Some(count) = iterations
            .filter(|_| is_gpu && directive.levels[0] == Level::Gang && directive.levels.contains(&Level::Vector))
        {
            remarks.push((stmt.span, format!("{count} iterations are too little parallelism to keep a GPU busy")));
        }
    });
    if remarks.is_empty() {
        let text =
            if plan.is_one_gang { "this kernel runs on one thread" } else { "each gang runs all of this kernel" };
        remarks.push((plan.span, text.into()));
    }
    remarks.into_iter().for_each(|(span, text)| cx.diagnostics.remark(span, text));
}
