//! Printers for scheduled IR.
