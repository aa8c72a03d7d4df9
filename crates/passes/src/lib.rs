//! Analysis and scheduling of the IR.

pub struct Options {
    pub gpu: bool,
}

pub fn schedule(_: &mut gangway_ir::Module, _: &Options, _: &mut gangway_diagnostics::Diagnostics) {}
