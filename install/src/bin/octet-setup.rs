//! The other name of `octet`.

fn main() -> std::process::ExitCode {
    octet_setup::main()
}
