//! What a tool's call was about: the file or the command in its input.

use memchr::memmem;
use serde::de::DeserializeOwned;

/// How the hosts' tools name it.
const KEYS: [&str; 5] = ["file_path", "command", "cmd", "pattern", "url"];

/// `input` is JSON that may be cut off. Codex wraps it, or a script that holds it, in a string.
pub(crate) fn of(input: &[u8]) -> Option<String> {
    let unwrapped = first_value::<String>(input);
    let input = unwrapped.as_ref().map_or(input, String::as_bytes);

    let values = KEYS.iter().flat_map(|key| {
        memmem::find_iter(input, key).filter_map(|start| {
            let rest = &input[start + key.len()..];
            Some((start, rest.strip_prefix(b"\"").unwrap_or(rest).strip_prefix(b":")?))
        })
    });
    let (_, value) = values.min_by_key(|(start, _)| *start)?;
    // A list is a shell with its script.
    first_value(value).or_else(|| first_value::<Vec<String>>(value)?.pop())
}

fn first_value<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_hosts_way_of_writing_it_is_read() {
        for (input, subject) in [
            (r#"{"file_path":"C:\\a.rs","limit":5}}],"url":"no"#, Some(r"C:\a.rs")),
            (r#"{"description":"a command","command":"echo \"a\""}"#, Some(r#"echo "a""#)),
            (r#""{\"cmd\":\"make\"}","call_id":"1""#, Some("make")),
            (r#""{\"command\":[\"bash\",\"-lc\",\"make\"]}""#, Some("make")),
            (r#""text(await tools.exec_command({cmd: \"make\"}))""#, Some("make")),
            (r#"{"command":"cut off in the mid"#, None),
            (r#"{"query":"private words"}"#, None),
        ] {
            assert_eq!(super::of(input.as_bytes()).as_deref(), subject, "{input}");
        }
    }
}
