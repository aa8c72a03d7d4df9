mod text;
mod verify;

const LOWERED: &str = include_str!("lowered.ir");
const SCHEDULED: &str = include_str!("scheduled.ir");

fn parse(text: &str) -> gangway_ir::Module {
    text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"))
}
