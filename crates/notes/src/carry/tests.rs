use octet_transcript::{
    record::Manner,
    story::{Activity, Line, Story},
};

use super::*;

fn user(text: impl Into<String>) -> Line {
    Line::new(Some(Manner::Prompt), text.into())
}

fn model(text: &str) -> Line {
    Line::new(None, text.into())
}

fn carry(lines: impl IntoIterator<Item = Line>, commands: &[&str]) -> Carry {
    let mut story = Story::default();
    story.lines.extend(lines);
    let ran = |text: &&str| Activity { text: text.to_string(), is_output: false };
    story.activity.extend(commands.iter().map(ran));
    let carry = Carry::of(&story, Vec::new(), "nap-note search", Some(Path::new("/work/shop")));
    assert!(carry.text.len() <= BYTES, "{} bytes", carry.text.len());
    carry
}

fn requests(count: usize) -> impl Iterator<Item = Line> {
    (0..count).map(|number| user(format!("Add column number {number} to the table of invoices")))
}

#[test]
fn a_short_reply_keeps_what_it_answered() {
    let lines = [
        model("I would move the cache into Redis."),
        user("do it"),
        model("It has moved.\nShould the jobs go to Postgres or to SQLite?"),
        user("SQLite"),
        model("They are there now."),
        user("Rename the table"),
    ];
    let quotes = carry(lines, &[]).quotes;
    assert_eq!(
        Vec::from_iter(quotes.iter().map(ToString::to_string)),
        [
            "In reply to your words: I would move the cache into Redis.\n> do it",
            "In reply to your words: Should the jobs go to Postgres or to SQLite?\n> SQLite",
            "> Rename the table",
        ]
    );
}

#[test]
fn of_what_the_host_keeps_only_a_reply_is_repeated() {
    let kept = |text| Line { is_kept_by_host: true, ..user(text) };
    let lines = [kept("Speed up the import"), model("I would add an index."), kept("yes")];
    let text = carry(lines, &[]).text;
    assert!(text.contains("add an index.\n> yes") && !text.contains("Speed up"), "{text}");
}

#[test]
fn a_request_that_is_continued_is_not_finished() {
    let mut story = Story::default();
    let said = ["Add a cart", "Add refunds", "continue", "Please go on until all pass"];
    story.lines.extend(said.map(user));
    assert_eq!([1, 2, 3].map(|request| words::taken_up_by(&story, request)), [1, 1, 1]);
}

#[test]
fn text_that_grows_when_it_is_quoted_still_fits() {
    let paste = |number| user(format!("{}{number}{}", "x".repeat(900), "\n.".repeat(900)));
    assert!(carry((0..40).map(paste), &[]).quotes.len() > 5);
}

#[test]
fn pastes_are_shortened_before_any_message_goes() {
    let rows = "row 17 was read\n".repeat(500);
    let paste = |number| user(format!("Log {number}:\n{rows}Never skip a row.\n{rows}Why?"));
    let carry = carry(requests(50).chain((0..5).map(paste)), &[]);
    assert_eq!(carry.left_out, 0);
    let (typed, pastes) = carry.quotes.split_at(50);
    assert!(typed.iter().all(|quote| !quote.is_shortened));
    for Quote { text, is_shortened, .. } in pastes {
        assert!(*is_shortened && text.starts_with("Log") && text.ends_with("Why?"), "{text}");
        assert!(text.contains("Never skip a row."), "{text}");
    }
}

#[test]
fn the_first_task_and_the_orders_are_cut_last() {
    let early = ["Build a shop for tea", "Never push to main", "Don't add any dependencies"];
    let complaints = (0..200).map(|number| user(format!("Page {number} does not load for me")));
    let carry = carry(early.map(user).into_iter().chain(complaints).chain(requests(200)), &[]);
    let texts = Vec::from_iter(carry.quotes.iter().map(|quote| quote.text.as_str()));
    assert_eq!(texts[..3], early);
    assert!(texts[texts.len() - 1].contains("number 199"));
    assert!(carry.left_out > 200 && carry.left_out + texts.len() == 403);
}

#[test]
fn an_old_order_outlasts_many_answers_in_dialogs() {
    let choice = |number| {
        let question = format!("Which colour should the button on page {number} have?");
        Line::new(Some(Manner::Choice { question }), "Green".into())
    };
    let early = ["Build a shop for tea", "Never push to main"].map(user);
    assert!(carry(early.into_iter().chain((0..200).map(choice)), &[]).text.contains("Never push"));
}

#[test]
fn secrets_are_masked_in_the_words_and_are_no_names() {
    let token = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    let lines =
        [model(&format!("Shall I use {token}?")), user("yes"), user(format!("Try {token}"))];
    let commands = [
        "DB_PASSWORD=tiger_Lily77x ./start_server",
        "kQzVt7Lm+XpRaWn4/HbYcEs9Ud+JfGiOw2Ne/TqKxAv5Mz",
        &token,
    ];
    let carry = carry(lines, &commands);
    assert!(!carry.text.contains("a1B2c3"), "{}", carry.text);
    assert!(
        carry.names.iter().all(|name| ["DB_PASSWORD", "start_server"].contains(&name.as_str()))
    );
    assert!(carry.names.contains(&"start_server".to_owned()));
}

#[test]
fn names_come_once_and_the_most_used_first() {
    let commands = [
        "git show 4fa9c21",
        "cat /work/shop/src/cart/line_item.rs",
        "grep totalPrice src/cart/line_item.rs",
        "cargo test # to make sure",
    ];
    let carry = carry([user("Mend totalPrice")], &commands);
    assert_eq!(carry.names, ["src/cart/line_item.rs", "cargo test", "4fa9c21"]);
}
