use octet_common::Home;
use proptest::{prelude::*, test_runner::RngSeed};
use serde::Serialize;
use serde_json::{Map, ser::PrettyFormatter};

use super::*;
use crate::binaries::QUEUE;
use crate::manifest::{self, BINARIES};

/// Someone's file, with hooks of their own, vacancies and empty containers, in one of many styles.
fn files() -> impl Strategy<Value = String> {
    let handler = "[a-z \"\\\\é]{1,8}".prop_map(|text| json!({"type": "command", "command": text}));
    let group = prop::collection::vec(handler, 0..3).prop_map(|hooks| json!({ "hooks": hooks }));
    let event = prop::sample::select(&["Stop", "PostToolUse", "SessionStart", "a/b~c"][..]);
    let hooks = prop::collection::vec((event, prop::collection::vec(group, 0..4)), 0..4);
    let indent = prop::sample::select(&["", "  ", "    ", "\t"][..]);
    (prop::option::of(hooks), indent, any::<[bool; 4]>()).prop_map(
        |(hooks, indent, [crlf, bom, ends_line, more])| {
            let mut file = Map::from_iter([("description".to_owned(), json!("mine"))]);
            file.extend(hooks.map(|hooks| ("hooks".to_owned(), Value::from_iter(hooks))));
            file.extend(more.then(|| ("zebra".to_owned(), json!([1.5, {"hooks": null}]))));
            let mut bytes = Vec::from(if bom { "\u{feff}" } else { "" });
            if indent.is_empty() {
                serde_json::to_writer(&mut bytes, &file).unwrap();
            } else {
                let style = PrettyFormatter::with_indent(indent.as_bytes());
                file.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, style))
                    .unwrap();
            }
            bytes.extend(ends_line.then_some(b'\n'));
            String::from_utf8(bytes).unwrap().replace('\n', if crlf { "\r\n" } else { "\n" })
        },
    )
}

fn install(document: &mut Document, blanks: &mut Blanks, host: Host, names: &[&str]) {
    let present = entry::binaries(document);
    let has_server = host == Host::Codex && (present.contains(&QUEUE) || names.contains(&QUEUE));
    set(document, blanks, host, &Selection::adding(names, present).with_server(has_server));
}

fn uninstall(document: &mut Document, blanks: &mut Blanks, host: Host, names: &[&str]) {
    let present = entry::binaries(document);
    let has_server = host == Host::Codex && present.contains(&QUEUE) && !names.contains(&QUEUE);
    set(document, blanks, host, &Selection::removing(names, present).with_server(has_server));
}

fn set(document: &mut Document, blanks: &mut Blanks, host: Host, selection: &Selection) {
    let wanted = manifest::hooks(host, selection, Some(&Home::at("/Zoë's home"))).unwrap();
    merge(document, blanks, host, selection, &wanted).unwrap();
}

/// Every handler that is not ours, under the pointer that Codex's trust goes by.
fn theirs(document: &Document) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for event in document.get(HOOKS).and_then(Value::as_object).into_iter().flat_map(Map::keys) {
        for group in 0..document.items(&child(HOOKS, event)).len() {
            let handlers = child(&child(&child(HOOKS, event), group), "hooks");
            for (index, handler) in document.items(&handlers).iter().enumerate() {
                if Command::of(handler).is_none() {
                    found.push((child(&handlers, index), handler.clone()));
                }
            }
        }
    }
    found
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn any_installs_and_uninstalls_end_in_the_first_bytes(
        file in files(),
        host in prop::sample::select(&Host::ALL[..]),
        steps in prop::collection::vec((any::<bool>(), prop::sample::subsequence(&BINARIES[..], 1..=BINARIES.len())), 1..4),
    ) {
        let (mut document, mut blanks) = (Document::parse(&file).unwrap(), Blanks::new());
        let others = theirs(&document);
        let mut present = Vec::new();
        for (adds, names) in steps {
            present.retain(|name| !names.contains(name));
            if adds {
                present.extend(&names);
                install(&mut document, &mut blanks, host, &names);
                let once = document.to_text();
                install(&mut document, &mut blanks, host, &names);
                prop_assert_eq!(document.to_text(), once);
            } else {
                uninstall(&mut document, &mut blanks, host, &names);
            }
            let named = |event: &str, handler: &Value| format!("{event} {:?}", &Command::of(handler).unwrap().managed);
            let mut ours = Vec::from_iter(entry::find(&document).iter().map(|it| named(&it.event, document.get(&it.pointer()).unwrap())));
            let all = Selection::only(&present).with_server(host == Host::Codex && present.contains(&QUEUE));
            let wanted = manifest::hooks(host, &all, Some(&Home::at("/Zoë's home"))).unwrap();
            let mut wanted = Vec::from_iter(wanted.iter().map(|it| named(&it.event, &it.handler)));
            ours.sort();
            wanted.sort();
            prop_assert!(wanted.iter().filter(|it| it.starts_with("UserPromptSubmit")).count() <= 3);
            prop_assert_eq!(ours, wanted);
            prop_assert_eq!(&theirs(&document), &others);
        }
        uninstall(&mut document, &mut blanks, host, &BINARIES);
        prop_assert_eq!(document.to_text(), file);
    }

    #[test]
    fn on_codex_a_hook_that_was_added_after_ours_never_moves(file in files()) {
        let (mut document, mut blanks) = (Document::parse(&file).unwrap(), Blanks::new());
        install(&mut document, &mut blanks, Host::Codex, &BINARIES);
        let end = child("/hooks/Stop", document.items("/hooks/Stop").len());
        document.set(&end, &json!({"hooks": [{"type": "command", "command": "later"}]}));
        let (others, installed) = (theirs(&document), document.get("/hooks/Stop").cloned());

        uninstall(&mut document, &mut blanks, Host::Codex, &BINARIES);
        prop_assert_eq!(&theirs(&document), &others);

        install(&mut document, &mut blanks, Host::Codex, &BINARIES);
        prop_assert_eq!(document.get("/hooks/Stop").cloned(), installed);
    }
}
