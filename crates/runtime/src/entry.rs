//! The exported functions. Each turns C's arguments into Rust's, and stops the program on an error.
#![allow(unsafe_code)]

mod c_api;
mod descriptor;
mod fortran_api;
mod fortran_frame;
mod generated;
mod openmp_api;
mod routines;
