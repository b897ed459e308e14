//! The tests that need no host, for Windows under wine and for Linux on arm64 under qemu.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result};
use octet_common::process;

use super::{Toolchain, fetch_from_conda, folder, target_dir};
use crate::{
    build,
    platform::{LINUX_ARM, Platform, WINDOWS},
    test::steps::{run_to_end, wrap},
};

/// Rust's standard library needs this function, which wine 8 lacks.
const RANDOM_DLL: &str = "
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
";

/// The tests start programs themselves, so the kernel has to pass those to qemu. This tells it to,
/// for one user namespace only. Byte 18 of an ELF file names its processor.
const WITH_QEMU: &str = r#"
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
printf '%s' ":arm64:M:18:\xb7\x00:\xff\xff:$1:F" > /proc/sys/fs/binfmt_misc/register &&
shift && exec "$@"
"#;

const NOT_UNDER_WINE: [&str; 7] = [
    // Wine keeps every handle to a locked file open, and runs out of them with 32 writers.
    "parallel_writers_lose_no_acknowledged_stash",
    // These need git.
    "attics_own_items_are_judged_by_revision",
    "merges_and_rebases_keep",
    "a_repository_that_was_copied_away",
    "a_note_records_where_and_by_whom",
    "another_worktrees_note_is_offered",
    "the_only_note_is_loaded_with_its_age",
];

pub fn wine(toolchain: &Toolchain, filter: Option<&str>) -> Result<()> {
    let prefix = wine_prefix()?;
    let powershell = fetch_from_conda("powershell", "pwsh", &["powershell".into()])?;
    let mut tests = workspace_tests(toolchain, WINDOWS, filter)?;
    tests
        .env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", "wine")
        .env("WINEPREFIX", &prefix)
        .env("WINEDEBUG", "-all");
    tests.arg("--").args(NOT_UNDER_WINE.iter().flat_map(|name| ["--skip", name]));
    let outcome = run_to_end("The tests under wine", tests);

    let mut parsing = build::cargo();
    parsing.args(["test", "--quiet", "--package", "octet-tests", "--test", "powershell"]);
    parsing.env("OCTET_TEST_WINDOWS", target_dir().join(WINDOWS.triple).join("debug"));
    parsing.env("OCTET_TEST_PWSH", powershell).env("OCTET_TEST_WINEPREFIX", prefix);
    run_to_end("The tests with PowerShell", parsing).and(outcome)
}

pub fn qemu(toolchain: &Toolchain, filter: Option<&str>) -> Result<()> {
    let qemu = process::on_path("qemu-aarch64")
        .context("qemu-aarch64 is missing; Debian has it in qemu-user")?;
    let tests = workspace_tests(toolchain, LINUX_ARM, filter)?;
    let mut wrapped = Command::new("unshare");
    wrapped.args(["--user", "--map-root-user", "--mount", "sh", "-c", WITH_QEMU, "sh"]).arg(qemu);
    run_to_end("The tests under qemu", wrap(wrapped, &tests))
}

fn workspace_tests(
    toolchain: &Toolchain,
    platform: Platform,
    filter: Option<&str>,
) -> Result<Command> {
    let mut tests = toolchain.cargo(platform, "test")?;
    tests
        .args(["--workspace", "--exclude", "xtask*", "--tests", "--quiet", "--no-fail-fast"])
        .args(filter);
    Ok(tests)
}

fn wine_prefix() -> Result<PathBuf> {
    let prefix = folder().join("wine");
    let library = prefix.join("drive_c/windows/system32/bcryptprimitives.dll");
    if !library.exists() {
        let mut boot = Command::new("wineboot");
        boot.arg("--init").env("WINEPREFIX", &prefix).env("WINEDEBUG", "-all");
        run_to_end("wineboot", boot)?;
        build_library(&library)?;
    }
    Ok(prefix)
}

fn build_library(library: &Path) -> Result<()> {
    let source = library.with_extension("c");
    fs_err::write(&source, RANDOM_DLL)?;
    let mut gcc = Command::new("x86_64-w64-mingw32-gcc");
    gcc.arg("-shared").arg(source).arg("-ladvapi32").arg("-o").arg(library);
    run_to_end("gcc", gcc)
}
