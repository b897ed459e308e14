//! The warning near the end of a usage limit.

use octet_tests::{
    Sandbox,
    fixture::{CodexLog, Log, minutes_from_now},
};

use crate::stop;

#[test]
fn each_window_gets_one_warning_in_one_session() {
    let (sandbox, reset) = (Sandbox::new(), minutes_from_now(120));
    let (mut busy, mut other) = (CodexLog::new(&sandbox), CodexLog::new(&sandbox));
    busy.limit(84.0, reset).prompt("Port the importer").turn(90_000);
    assert_eq!(stop(&sandbox, &busy), None);

    let warning = stop(&sandbox, other.limit(90.0, reset).turn(10_000)).unwrap();

    // 90 points took three hours, so the last ten take twenty minutes.
    for part in [
        "limit is 90% used",
        "runs out in about 20m",
        "Using most: \"Port the importer\" in project",
    ] {
        assert!(warning.contains(part), "{warning}");
    }
    assert_eq!(stop(&sandbox, busy.limit(96.0, reset).turn(91_000)), None);
    assert!(stop(&sandbox, busy.limit(86.0, minutes_from_now(290)).turn(92_000)).is_some());
}

#[test]
fn a_setting_silences_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/config.json", r#"{"saturation-check": {"limit_warn_at": "none"}}"#);
    let mut log = CodexLog::new(&sandbox);
    assert_eq!(stop(&sandbox, log.limit(99.0, minutes_from_now(120)).turn(10_000)), None);
}
