//! The race between the worker and the next prompt.

use std::{
    io::{Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    sync::mpsc,
    thread,
    time::Duration,
};

use octet_tests::{Codex, Host, Kind, Sandbox, Step, wait_until};

use super::{compactions, held, outcome, queue};

#[test]
fn terminal_a_prompt_at_any_moment_is_answered_or_kept() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let (window, mut ends) = (codex.open(), Vec::new());
    // The worker acts about 700 ms after the answer.
    for (round, delay) in (1..).zip([0, 300].into_iter().chain((560..860).step_by(15))) {
        let (answer, release) = held(Step::say(format!("answer {round}a")));
        codex.model().script([queue::<Codex>(), answer, Step::say(format!("answer {round}b"))]);
        let before = codex.model().requests(Kind::Main).len();
        window.send("go");
        codex.model().wait_for(Kind::Main, before + 2);
        window.type_text(&format!("prompt {round}"));

        drop(release);
        window.wait_for(&format!("answer {round}a"));
        thread::sleep(Duration::from_millis(delay));
        window.keys(&["Enter"]);

        let wanted = format!("answer {round}b");
        let is_held = |screen: &str| {
            screen.contains("could not be confirmed")
                && screen.contains(&format!("↳ prompt {round}"))
        };
        let screen = window.wait_until("an answer or an apology", |screen| {
            screen.contains(&wanted)
                || is_held(screen)
                || screen.rsplit(&format!("answer {round}a")).next().unwrap().contains("Press Up")
        });
        window.wait_until_idle();
        if screen.contains(&wanted) {
            // A prompt that arrives before Stop steers the old turn, and the compaction follows that.
            ends.push(outcome(&sandbox, round)["state"].as_str().unwrap().to_owned());
            window.wait_until_idle();
        } else if is_held(&screen) {
            // Codex has refused the turn, and keeps the prompt in its own queue, ahead of any next round.
            ends.push(outcome(&sandbox, round)["state"].as_str().unwrap().to_owned());
            break;
        } else {
            ends.push("aborted".into());
            window.ask(&format!("prompt {round}"), &wanted);
        }
    }
    println!("{ends:?}");
    assert!(ends.iter().all(|end| end != "failed"), "{ends:?}");
    assert_eq!(compactions(&codex), ends.iter().filter(|end| *end != "cancelled").count());
}

#[test]
fn terminal_a_prompt_that_waits_in_the_window_cancels_it() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let (answer, release) = held(Step::say("first answer"));
    codex.model().script([queue::<Codex>(), answer, Step::say("second answer")]);
    let window = codex.open();
    window.send("go");
    codex.model().wait_for(Kind::Main, 2);
    window.type_text("and then this");
    window.keys(&["Tab"]);
    window.wait_for("Queued");

    drop(release);

    window.wait_for("second answer");
    window.wait_for("a new prompt came first");
    assert_eq!((&outcome(&sandbox, 1)["state"], compactions(&codex)), (&"cancelled".into(), 0));
}

/// Takes the place of the daemon's socket, and holds the call that starts a compaction. The channel
/// gives a sender when that call has come, and dropping the sender lets it through.
fn delay_the_compaction(sandbox: &Sandbox) -> mpsc::Receiver<mpsc::Sender<()>> {
    let link = sandbox.codex_home().join("app-server-control/app-server-control.sock");
    let (real, own) = (link.read_link().unwrap(), sandbox.temp().join("slow.sock"));
    let (listener, (arrived, arrivals)) = (UnixListener::bind(&own).unwrap(), mpsc::channel());
    fs_err::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(own, &link).unwrap();
    thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        fs_err::remove_file(&link).unwrap();
        std::os::unix::fs::symlink(&real, link).unwrap();
        let mut daemon = UnixStream::connect(real).unwrap();
        let mut back = (daemon.try_clone().unwrap(), client.try_clone().unwrap());
        thread::spawn(move || std::io::copy(&mut back.0, &mut back.1));
        let mut buffer = [0; 4096];
        while let Ok(length @ 7..) = client.read(&mut buffer) {
            let frame = &buffer[..length];
            let (mask, text) = frame[if frame[1] & 0x7f == 126 { 4 } else { 2 }..].split_at(4);
            let text: Vec<u8> =
                text.iter().zip(mask.iter().cycle()).map(|(byte, key)| byte ^ key).collect();
            if String::from_utf8_lossy(&text).contains("thread/compact/start") {
                let (release, gate) = mpsc::channel();
                arrived.send(release).unwrap();
                _ = gate.recv();
            }
            daemon.write_all(frame).unwrap();
        }
    });
    arrivals
}

#[test]
fn terminal_a_turn_that_is_aborted_all_the_same_keeps_its_prompt() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "compact-queue"]);
    let (answer, release) = held(Step::say("first answer"));
    codex.model().script([queue::<Codex>(), answer, Step::say("second answer")]);
    let window = codex.open();
    window.send("go");
    codex.model().wait_for(Kind::Main, 2);
    let arrivals = delay_the_compaction(&sandbox);
    drop(release);
    let release = arrivals.recv_timeout(Duration::from_secs(60)).unwrap();

    window.send("the unlucky prompt");
    let kept = || {
        Some(
            fs_err::read_dir(sandbox.octet_home().join("prompts"))
                .ok()?
                .flatten()
                .find(|file| file.path().extension().is_some())?
                .path(),
        )
    };
    wait_until("the prompt on disk", || kept().is_some());
    drop(release);

    println!("{}", window.wait_for("Press Up to send it again. A copy is in"));
    assert_eq!(sandbox.read(kept().unwrap()), "the unlucky prompt");
    window.wait_until_idle();
    window.keys(&["Up", "Enter"]);
    window.wait_for("second answer");
    assert!(codex.model().last_request().contains("the unlucky prompt"));
}
