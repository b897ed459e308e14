//! The two ways to install without a checkout. A sandbox has no Rust on its PATH.

use std::path::Path;

use octet_tests::{BINARIES, Host, Sandbox, Step, on_both_hosts, provided};

on_both_hosts!(the_archive_installs_and_works, what_cargo_installs_from_git_works);

fn assert_installs_from<H: Host>(sandbox: &Sandbox, folder: &Path, forget: impl FnOnce()) {
    let host = H::new(sandbox);
    sandbox.run(folder.join("octet-setup"), ["install"]).output().success();
    forget();
    host.trust_hooks();
    assert!(
        BINARIES.iter().chain(&["compact-queue-sidecar"]).all(|name| sandbox.bin(name).is_file())
    );
    sandbox
        .run(sandbox.bin("attic-store"), ["stash", "--slug", "a", "--body", "a finding"])
        .output()
        .success();
    host.model().script([Step::say("Done")]);

    host.ask("go");

    assert!(host.model().last_request().contains("a · finding · a finding"));
    let doctor = host.run_beside(&sandbox.bin("octet-setup")).arg("doctor").output().success();
    assert!(!doctor.stdout.contains("warn"), "{doctor}");
}

fn the_archive_installs_and_works<H: Host>() {
    let (sandbox, archive) = (Sandbox::new(), provided("OCTET_TEST_ARCHIVE"));
    let name = archive.file_name().unwrap().to_str().unwrap();
    let folder = sandbox.project().join(name.trim_end_matches(".tar.gz"));
    sandbox.run("tar", ["-xzf"]).arg(&archive).output().success();
    if cfg!(target_os = "linux") {
        for (place, list) in
            [(archive.parent().unwrap(), &*format!("{name}.sha256")), (&folder, "SHA256SUMS")]
        {
            sandbox
                .run("sha256sum", ["--check", "--strict", list])
                .current_dir(place)
                .output()
                .success();
        }
    }
    assert!(sandbox.read(folder.join("THIRD-PARTY.txt")).contains("rusqlite v"));
    assert_installs_from::<H>(&sandbox, &folder, || fs_err::remove_dir_all(&folder).unwrap());
}

fn what_cargo_installs_from_git_works<H: Host>() {
    assert_installs_from::<H>(&Sandbox::new(), &provided("OCTET_TEST_FROM_GIT"), || {});
}
