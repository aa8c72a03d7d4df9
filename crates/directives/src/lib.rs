//! One parser and one clause table for every directive model.
