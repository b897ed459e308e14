//! Glancing at rows finds the calls that parsing every row does.

use octet_tests::scramble;
use serde_json::{Value, json};

use super::*;

/// What a tool's input may have that looks like a part of a row.
fn decoy(random: &mut fastrand::Rng) -> Value {
    let decoys = [
        json!({"command": "echo \"usage\":{\"output_tokens\":1} \\ \n é }"}),
        json!({"usage": {"input_tokens": 1, "output_tokens": 1}}),
        json!({"type": "progress", "data": {"type": "hook_progress"}}),
        json!({"content": [{"tool_use_id": "a", "type": "tool_result"}]}),
        json!({"type": "tool_use", "id": "msg_0", "name": "Decoy", "input": {}}),
        json!({"isSidechain": true, "subtype": "compact_boundary"}),
        json!({"file_path": "a".repeat(700)}),
        json!({"requestId": "req", "type": "assistant", "uuid": "row 0", "toolUseResult": 1}),
    ];
    random.choice(decoys).unwrap()
}

fn some_row(random: &mut fastrand::Rng, number: usize) -> Value {
    let block = |position| match random.bool() {
        true => json!({"type": "text", "text": decoy(random).to_string()}),
        false => json!({
            "type": "tool_use", "id": format!("toolu_{number}_{position}"), "name": "Bash",
            "input": decoy(random),
        }),
    };
    let content = Vec::from_iter((0..=number % 3 / 2).map(block));
    let usage = json!({"output_tokens": random.u8(1..3), "input_tokens": random.u8(1..3)});
    let response = json!({
        "parentUuid": format!("row {number}"), "isSidechain": random.u8(..8) == 0,
        "message": {
            "model": "m", "id": format!("msg_{}", number / 5), "role": "assistant",
            "content": content, "usage": usage,
        },
        "requestId": "req", "type": "assistant", "uuid": format!("row {}", number + 1),
    });
    match random.u8(..12) {
        0 => json!({"type": "progress", "data": {"type": "agent_progress", "message": response}}),
        1 => json!({"type": "progress", "data": {"type": "hook_progress"}}),
        2 => json!({"type": "system", "subtype": "compact_boundary"}),
        _ => response,
    }
}

/// A response counts once, however many rows repeat it.
fn note(found: &mut Vec<String>, record: Record) {
    let text = match record {
        Record::Response(it) => format!("{} {:?} {:?}", it.key, it.payer, it.usage),
        Record::ToolCall { id, tool, .. } => format!("{id} {tool}"),
        Record::Compaction(_) => format!("compaction {}", found.len()),
        _ => return,
    };
    if !found.contains(&text) {
        found.push(text);
    }
}

#[test]
fn in_any_order_of_keys_with_decoys_and_cut_lines() {
    let usual = Kinds::RESPONSES.and(Kinds::COMPACTIONS);
    for seed in 0..400 {
        let mut random = fastrand::Rng::with_seed(seed);
        let wanted = if seed % 4 == 0 { usual } else { usual.and(Kinds::TRAFFIC) };
        let (mut fast, mut plain) = (Decoder::new("log", true), Decoder::new("log", true));
        let (mut glanced, mut parsed) = (Vec::new(), Vec::new());
        for number in 0..20 {
            let row = some_row(&mut random, number);
            // Only a scan of the traffic looks for a subagent's calls.
            if row["type"] == "progress" && !wanted.has_any(Kinds::TRAFFIC) {
                continue;
            }
            let line = scramble(&row, &mut random);
            let Some(row) = json::row::<Row>(&line) else {
                // A cut row may still name a tool's call, which no result will answer.
                fast.decode(&line, wanted, &mut |record| {
                    assert!(matches!(record, Record::ToolCall { .. }), "seed {seed}: {record:?}")
                });
                continue;
            };
            fast.decode(&line, wanted, &mut |record| note(&mut glanced, record));
            plain.row(&row, usual, &mut |record| note(&mut parsed, record));
            if wanted.has_any(Kinds::TRAFFIC) && !row.is_sidechain() {
                let calls = row.blocks().into_iter().filter_map(|it| it.id.zip(it.name));
                parsed.extend(calls.map(|(id, tool)| format!("{id} {tool}")));
            }
            assert_eq!(glanced, parsed, "seed {seed}: {}", String::from_utf8_lossy(&line));
        }
    }
}

#[test]
fn a_result_is_its_content_in_any_order_of_the_hosts_fields() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let text = decoy(&mut random).to_string() + r#"},"uuid":"a","toolUseResult":"#;
        let block = json!({"tool_use_id": "call", "type": "tool_result", "content": text});
        let mut fields = [("uuid", json!("row")), ("toolUseResult", decoy(&mut random))];
        random.shuffle(&mut fields);
        let message = ("message", json!({"role": "user", "content": [block]}));
        let row =
            Value::from_iter([("isSidechain", json!(false)), message].into_iter().chain(fields));

        let mut found = Vec::new();
        let mut decoder = Decoder::new("log", true);
        decoder.decode(row.to_string().as_bytes(), Kinds::TRAFFIC, &mut |record| {
            if let Record::ToolResult { call, content } = record {
                // Only the brackets that close the message may follow the text.
                let content = String::from_utf8_lossy(content);
                found.push(format!("{call} {}", content.trim_end_matches([']', '}'])));
            }
        });
        assert_eq!(found, [format!("call {}", json!(text))]);
    }
}
