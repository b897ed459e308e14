//! The story in Codex's rows. Older versions write calls and events where newer ones write items.

use serde_json::Value;

use crate::{
    lines::{has, row},
    story::{Beat, Todo},
};

/// Most of a log's bytes are rows that can be told from a glance to add nothing.
fn is_bulk(line: &[u8]) -> bool {
    let head = &line[..line.len().min(400)];
    has!(
        head,
        r#""type":"token_"#,
        r#""type":"turn_context""#,
        r#""type":"world_state""#,
        r#""type":"reasoning""#,
        r#""type":"exec_command_end""#,
        r#""type":"custom_tool_call_output""#,
        r#""role":"developer""#,
        r#""type":"task_started""#,
        r#""name":"exec","#,
    ) || (has!(head, r#""type":"function_call_output""#) && has!(line, "exited with code 0"))
}

/// A row without the one long text in it that the story has no use for.
fn trimmed(line: &[u8]) -> Option<Value> {
    let start = |key: &str| memchr::memmem::find(line, key.as_bytes());
    let head = &line[..line.len().min(400)];
    let (end, closing) = if has!(head, r#""type":"compacted""#) {
        (start(r#","replacement_history":"#)?, "}}")
    } else if has!(head, "CommandExecution") && has!(line, r#""exit_code":0"#) {
        (start(r#","stdout":"#).or_else(|| start(r#","aggregated_output":"#))?, "}}}")
    } else {
        return None;
    };
    let row: Value = row(&[&line[..end], closing.as_bytes()].concat())?;
    let payload = &row["payload"];
    (payload["message"].is_string() || payload["item"]["command"].is_array()).then_some(row)
}

pub(crate) fn take(line: &[u8], beats: &mut Vec<Beat>) {
    let parsed = (!is_bulk(line)).then(|| trimmed(line).or_else(|| row::<Value>(line)));
    let Some(mut row) = parsed.flatten() else { return };
    let payload = row.get_mut("payload").map(Value::take).unwrap_or_else(|| row.clone());
    let item =
        payload.get("item").filter(|_| payload["type"] == "item_completed").unwrap_or(&payload);
    let text = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
    let call = item["call_id"].as_str().or(item["id"].as_str()).unwrap_or_default().to_owned();
    let prompt = |text| Beat::Prompt { text, follows: None };

    match item["type"].as_str().or(row["type"].as_str()).unwrap_or_default() {
        "session_meta" => {
            beats.extend(item["git"]["branch"].as_str().map(|it| Beat::Branch(it.into())))
        }
        "compacted" => beats.extend(summary(&text("message")).map(|it| Beat::Summary(it.into()))),
        "user_message" => beats.push(prompt(text("message"))),
        "agent_message" => beats.push(Beat::Answer(text("message"))),
        "UserMessage" => beats.push(prompt(content(item, |_| true))),
        "AgentMessage" => beats.push(Beat::Answer(content(item, |_| true))),
        "message" if item["role"] == "assistant" => {
            beats.push(Beat::Answer(content(item, |_| true)))
        }
        "message" if item["role"] == "user" => {
            let is_typed = |text: &str| !text.starts_with('<') && !text.starts_with("# AGENTS.md");
            beats.extend(Some(content(item, is_typed)).filter(|text| !text.is_empty()).map(prompt));
        }
        "Plan" => beats.push(Beat::Plan(text("text"))),
        "FileChange" | "patch_apply_end"
            if item["status"] == "completed" || item["success"] == true =>
        {
            let paths = item["changes"].as_object().into_iter().flat_map(|changes| changes.keys());
            beats
                .extend(paths.map(|path| Beat::Changed { call: call.clone(), path: path.clone() }));
        }
        "custom_tool_call" if item["name"] == "apply_patch" => {
            let paths =
                item["input"].as_str().into_iter().flat_map(str::lines).filter_map(|line| {
                    Some(line.strip_prefix("*** ")?.split_once(" File: ")?.1.to_owned())
                });
            beats.extend(paths.map(|path| Beat::Changed { call: call.clone(), path }));
        }
        "CommandExecution" => {
            beats.extend(
                command(&item["command"]).map(|command| Beat::Ran { call: call.clone(), command }),
            );
            if let Some(code) = item["exit_code"].as_i64().filter(|code| *code != 0) {
                let output = format!("Exit code {code}\n{}", text("aggregated_output"));
                beats.push(Beat::Failed { call, output });
            }
        }
        "function_call" => {
            let arguments = serde_json::from_str(&text("arguments")).unwrap_or_default();
            beats.extend(function_call(&text("name"), &arguments, call));
        }
        "function_call_output" => {
            beats.extend(failure(&text("output")).map(|output| Beat::Failed { call, output }));
        }
        "task_complete" | "error" => {
            let error = item.get("error").unwrap_or(item);
            beats.extend(
                (error["codex_error_info"] == "usage_limit_exceeded").then_some(Beat::HitLimit),
            );
        }
        "thread_rolled_back" => {
            beats.extend(item["num_turns"].as_u64().map(|count| Beat::RolledBack(count as usize)));
        }
        _ => {}
    }
}

fn content(item: &Value, wanted: fn(&str) -> bool) -> String {
    let parts =
        item["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
    parts.filter(|text| wanted(text.trim_start())).collect::<Vec<_>>().join("\n")
}

/// A compaction on the server leaves none that can be read. A local one starts with a fixed preface.
fn summary(message: &str) -> Option<&str> {
    let text = match message.split_once('\n') {
        Some((preface, rest)) if preface.starts_with("Another language model") => rest,
        _ => message,
    };
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// A string, or a list of words that is usually a shell with its script.
fn command(value: &Value) -> Option<String> {
    let words: Vec<_> = value.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    match words[..] {
        [] => value.as_str().map(str::to_owned),
        [_, "-lc" | "-c" | "-Command", script] => Some(script.to_owned()),
        _ => Some(words.join(" ")),
    }
}

fn function_call(name: &str, arguments: &Value, call: String) -> Option<Beat> {
    match name {
        "exec_command" => Some(Beat::Ran { call, command: command(&arguments["cmd"])? }),
        "shell" | "shell_command" => {
            Some(Beat::Ran { call, command: command(&arguments["command"])? })
        }
        "update_plan" => {
            let todo = |step: &Value| {
                let (text, done) =
                    (step["step"].as_str()?.to_owned(), step["status"] == "completed");
                Some(Todo { id: String::new(), text, done })
            };
            Some(Beat::Todos(arguments["plan"].as_array()?.iter().filter_map(todo).collect()))
        }
        _ => None,
    }
}

/// A command's output with its exit code, unless that is 0.
fn failure(result: &str) -> Option<String> {
    let (head, output) = result.split_once("Output:\n")?;
    let code = head.lines().find_map(|line| {
        line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
    })?;
    (code != "0").then(|| format!("Exit code {code}\n{output}"))
}
