//! The accidents that every hook has to survive.

use std::path::Path;

use serde_json::Value;

use crate::Sandbox;

/// Checks that `program on-event` exits 0 and decides nothing, whatever is wrong. `event` gives an
/// event that the hook would ordinarily handle in silence.
#[track_caller]
pub fn assert_fails_open(program: &str, event: impl Fn(&Sandbox) -> Value) {
    let sandbox = Sandbox::new();
    let good = event(&sandbox);
    let run = |args: &[&str], input: &[u8]| {
        let output = sandbox.run(program, ["on-event"]).args(args).stdin(input).output();
        assert!(
            output.code == 0 && output.stdout.is_empty() && output.stderr.is_empty(),
            "{output}"
        );
    };
    let errors = || sandbox.read(".octet/errors.log").lines().count();
    let text = good.to_string();
    let text = text.as_bytes();

    let bad_input: [&[u8]; 5] = [b"", b"not JSON", b"[]", b"\xff\xfe{\0", &text[..text.len() / 2]];
    bad_input.iter().for_each(|input| run(&[], input));
    let bad_args: [&[&str]; 3] = [&["--no-such-flag"], &["--host", "vim"], &["--host"]];
    bad_args.iter().for_each(|args| run(args, text));
    assert_eq!(errors(), bad_input.len() + bad_args.len(), "each failure leaves a line");

    for key in good.as_object().unwrap().keys() {
        for odd in [Value::Null, 7.into(), "../../escape".into(), "".into()] {
            let mut event = good.clone();
            event[key] = odd;
            run(&[], event.to_string().as_bytes());
        }
    }
    run(&[], text);
    corrupt(&sandbox.octet_home().join("state"));
    run(&[], text);

    // A file in its place stops root too, which a folder's mode does not.
    fs_err::remove_dir_all(sandbox.octet_home()).unwrap();
    sandbox.write(".octet/state", "");
    run(&[], text);
}

fn corrupt(folder: &Path) {
    for entry in fs_err::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            corrupt(&path);
        } else {
            fs_err::write(path, b"{\"version\":1,\0\xff").unwrap();
        }
    }
}
