//! The entry point of a hook binary.

pub use octet_cli::main;

/// Defines `main` for a [`octet_cli::Program`]. The crate must start with
/// `#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]`.
///
/// There it passes by Rust's own start-up, which parses `/proc/self/maps` and maps a signal stack
/// only to word the message for a stack overflow. That is a tenth of a hook's time.
#[macro_export]
macro_rules! entry {
    ($program:expr) => {
        #[global_allocator]
        static ALLOCATOR: $crate::hook::Allocator = $crate::hook::Allocator;

        #[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn main() -> std::ffi::c_int {
            $crate::hook::entry::ignore_sigpipe();
            std::process::exit($crate::hook::entry::main(&$program).into())
        }

        /// A static glibc looks up the program's folder in `/proc` at every start, for libraries that
        /// it might load from there. Octet loads none, and this gives glibc's value for "unknown".
        #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        extern "C" fn _dl_get_origin() -> isize {
            -1
        }

        #[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
        fn main() -> std::process::ExitCode {
            $crate::hook::entry::main(&$program).into()
        }
    };
}

/// Makes a closed pipe an error and not the end of the process, as Rust's start-up does.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn ignore_sigpipe() {
    // SAFETY: no handler is installed, so no code of ours can run at an odd moment.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}
