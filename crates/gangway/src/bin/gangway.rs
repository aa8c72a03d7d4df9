fn main() -> std::process::ExitCode {
    gangway_driver::gangway_main()
}
