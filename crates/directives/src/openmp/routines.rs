//! The API's routines that device code may call. None has an argument.

use gangway_ir::*;

/// What must run first, and the result: an `i64` or a `Bool`.
pub fn device_routine(name: &str, function: &mut Function, span: Span) -> Option<(Block, Expr)> {
    let mut block = Block::new();
    let mut ask = |role, lone_answer| {
        let var = function.add_var("", Type::I64, span);
        let answer = Stmt::assign(function.read(var), Expr::i64(lone_answer), span);
        block.extend([Stmt::declare(var, None, span), Threaded::new(role, [], vec![answer]).at(span)]);
        function.read(var)
    };
    let result = match name {
        "omp_get_thread_num" => ask(Role::ThreadNumber, 0),
        "omp_get_num_threads" => ask(Role::ThreadCount, 1),
        "omp_get_max_threads" | "omp_get_thread_limit" => ask(Role::ThreadLimit, 1),
        "omp_get_team_num" => ask(Role::TeamNumber, 0),
        "omp_get_num_teams" => ask(Role::TeamCount, 1),
        "omp_get_level" => ask(Role::Depth, 0),
        "omp_in_parallel" => ask(Role::ThreadCount, 1).compare(BinaryOp::Gt, 1),
        "omp_get_device_num" => ask(Role::DeviceNumber, 0),
        "omp_is_initial_device" => ask(Role::IsHost, 1).compare(BinaryOp::Ne, 0),
        _ => return None,
    };
    Some((block, result))
}
