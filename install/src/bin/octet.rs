//! The front door.

fn main() -> std::process::ExitCode {
    octet_setup::main()
}
