//! Every skill there is, and the commands that they may run unasked.

use super::Skill;

macro_rules! attic {
    ($name:literal, $file:literal, $description:literal, $arguments:literal, $is_listed:literal) => {
        Skill {
            name: $name,
            binary: "attic-store",
            description: $description,
            arguments: $arguments,
            body: include_str!(concat!("../../skills/attic/", $file, ".md")),
            tools: &[],
            is_listed: $is_listed,
            needs_mod: false,
        }
    };
}

const NAP_TOOLS: &[&str] = &["Edit({drafts-rule}/**)"];

/// The mod leaves these out of the menu. They work when typed in full, and `/attic-help` lists them.
pub const NOT_IN_THE_MENU: &[&str] = &[
    "attic-sweep",
    "attic-fail",
    "attic-index",
    "attic-pin",
    "attic-prune",
    "attic-doctor",
    "attic-review",
    "attic-stats",
    "attic-git",
];

pub const SKILLS: &[Skill] = &[
    Skill {
        name: "oct-help",
        binary: "nap-note",
        description: "Show Octet's commands, and what to do when it has stopped a prompt",
        arguments: "",
        body: include_str!("../../skills/help.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-handoff",
        binary: "nap-note",
        description: "Save a note of this session without the model, to go on in a clean one",
        arguments: "",
        body: include_str!("../../skills/handoff.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-compact",
        binary: "compact-queue",
        description: "Compact now if the cache is warm, and say what that costs",
        arguments: "[what the summary should keep]",
        body: include_str!("../../skills/compact.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-nap",
        binary: "nap-note",
        description: "Save a short note, so that a clean session can go on with this work",
        arguments: "[what to stress]",
        body: include_str!("../../skills/nap.md"),
        tools: NAP_TOOLS,
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-wake",
        binary: "nap-note",
        description: "Load a saved note, or search the notes",
        arguments: "[id | keywords | --list [all] | --memory]",
        body: include_str!("../../skills/wake.md"),
        tools: &["Read({prompts-rule}/**)"],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-dream",
        binary: "nap-note",
        description: "Archive finished notes, and keep their lasting facts in memory",
        arguments: "",
        body: include_str!("../../skills/dream.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-sleep",
        binary: "nap-note",
        description: "Save a note, then tidy the older ones",
        arguments: "[what to stress]",
        body: concat!(
            "# First, nap\n\n",
            include_str!("../../skills/nap.md"),
            "\n# Then, dream\n\n",
            include_str!("../../skills/dream.md")
        ),
        tools: NAP_TOOLS,
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-consult",
        binary: "nap-note",
        description: "Get a second opinion from a subagent that has not seen this conversation",
        arguments: "[question] [--here]",
        body: include_str!("../../skills/consult.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-pulse",
        binary: "pulse-line",
        description: "Switch Octet's status line and cost line",
        arguments: "[enable | append | replace | disable | status]",
        body: include_str!("../../skills/pulse.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-checkup",
        binary: "usage-checkup",
        description: "Show what this session or all history has cost, and why",
        arguments: "[--current | --sessions | report | causes | habits [days] | overhead | replay | savings]",
        body: include_str!("../../skills/checkup.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-limits",
        binary: "usage-checkup",
        description: "Show what has used your 5-hour and weekly limits",
        arguments: "[--since TIME] [--until TIME]",
        body: include_str!("../../skills/limits.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-tune",
        binary: "usage-checkup",
        description: "Find the settings that would have saved you most, and apply them",
        arguments: "[apply | undo]",
        body: include_str!("../../skills/tune.md"),
        tools: &[],
        is_listed: false,
        needs_mod: false,
    },
    Skill {
        name: "oct-shed",
        binary: "compact-queue",
        description: "Take old tool output out of the context, without a summary",
        arguments: "",
        body: include_str!("../../skills/needs-mod.md"),
        tools: &[],
        is_listed: false,
        needs_mod: true,
    },
    Skill {
        name: "oct-warm",
        binary: "cache-age-gate",
        description: "Keep this session's cache warm while you are away",
        arguments: "[2h | off]",
        body: include_str!("../../skills/needs-mod.md"),
        tools: &[],
        is_listed: false,
        needs_mod: true,
    },
    attic!(
        "attic",
        "level",
        "Set how much this session stashes in the project's attic",
        "[lite | full | ultra | off | default LEVEL]",
        false
    ),
    attic!(
        "attic-stash",
        "stash",
        "Save a finding in the project's attic, on \"stash this\" or \"save this for later\"",
        "[title]",
        true
    ),
    attic!(
        "attic-recall",
        "recall",
        "Look up what was found earlier, in the project's attic",
        "SLUG | WORDS",
        true
    ),
    attic!(
        "attic-sweep",
        "sweep",
        "Save all unsaved findings in the attic, when asked to before a compaction",
        "",
        true
    ),
    attic!("attic-fail", "fail", "Record a dead end in the attic", "[what failed]", false),
    attic!("attic-index", "index", "List the attic's items and decisions", "[--limit N]", false),
    attic!(
        "attic-pin",
        "pin",
        "Keep an attic item in every session's index",
        "SLUG [--unpin]",
        false
    ),
    attic!(
        "attic-prune",
        "prune",
        "Archive old attic items",
        "[--older-than 90d] [--kind K]",
        false
    ),
    attic!("attic-doctor", "doctor", "Check the attic, and repair it", "", false),
    attic!(
        "attic-review",
        "review",
        "Check the attic items whose evidence has changed",
        "[--all]",
        false
    ),
    attic!("attic-stats", "stats", "Set what the attic costs against its use", "", false),
    attic!("attic-git", "git", "Set up merging for the attic", "[--pre-commit]", false),
    attic!("attic-help", "help", "Show the attic's commands", "", false),
];

/// A command that runs without a question. A `*` admits the flags that its binary calls harmless.
pub struct Rule {
    pub binary: &'static str,
    pub words: &'static str,
    /// A skill's own grant ends with its turn, and a skill that the model calls has none. What is
    /// run after that needs a standing rule in the settings.
    pub is_standing: bool,
}

const fn standing(binary: &'static str, words: &'static str) -> Rule {
    Rule { binary, words, is_standing: true }
}

const fn for_a_turn(binary: &'static str, words: &'static str) -> Rule {
    Rule { binary, words, is_standing: false }
}

/// A rule stays in this list once it has been released, so that an upgrade knows it as ours.
pub const RULES: &[Rule] = &[
    standing("nap-note", "wake *"),
    standing("nap-note", "archive *"),
    for_a_turn("nap-note", "save --draft"),
    for_a_turn("nap-note", "show *"),
    for_a_turn("nap-note", "dream"),
    standing("attic-store", "stash *"),
    standing("attic-store", "recall *"),
    standing("attic-store", "index *"),
    standing("attic-store", "pin *"),
    standing("attic-store", "prune *"),
    standing("attic-store", "verify *"),
    standing("attic-store", "validate"),
    for_a_turn("attic-store", "edit *"),
    for_a_turn("attic-store", "rebuild"),
    for_a_turn("attic-store", "review *"),
    for_a_turn("attic-store", "stats *"),
];
