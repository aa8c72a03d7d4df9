//! The API's routines that device code may call. None has an argument.

use gangway_ir::*;

/// Separated by blanks.
pub const DEVICE_ROUTINES: &str = "omp_get_thread_num omp_get_num_threads omp_get_max_threads omp_get_thread_limit \
    omp_get_team_num omp_get_num_teams omp_get_level omp_in_parallel omp_get_device_num omp_is_initial_device";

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
        "omp_is_initial_device" => {
            let host = Expr::int(device_type::HOST.into(), Type::I32);
            Expr { kind: ExprKind::OnDevice(Box::new(host)), ty: Type::Bool }
        }
        _ => return None,
    };
    Some((block, result))
}
