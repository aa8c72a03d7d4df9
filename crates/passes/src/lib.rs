//! Analysis and scheduling of the IR.
