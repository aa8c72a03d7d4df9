fn main() -> std::process::ExitCode {
    gangway_driver::compiler_main(gangway_driver::Language::Fortran)
}
