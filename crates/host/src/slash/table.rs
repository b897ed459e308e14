//! Every slash command, in the order in which the help lists them.
//!
//! To add one, add a row here and match on it in its owner's `on_event.rs`. If it needs the model, also
//! give it a text in `install/src/skills/text.rs`.

use super::row::{HelpPage, Row};

macro_rules! table {
    ($($command:ident => $row:expr,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Slash {
            $($command),+
        }

        impl Slash {
            pub const ALL: &[Slash] = &[$(Slash::$command),+];

            pub const fn row(self) -> Row {
                match self {
                    $(Slash::$command => const { $row }),+
                }
            }
        }
    };
}

table! {
    Help => Row::new("oct-help", "nap-note")
        .about("Show Octet's commands, and what to do when it has stopped a prompt")
        .answered(),
    Tune => Row::new("oct-tune", "usage-checkup")
        .about("Find the settings that would have saved you most, and apply them")
        .arguments("[light | balanced | max] [SIZE] [apply | undo]")
        .answered()
        .listed_by(HelpPage::Octet, "Finds the settings that would have saved you most"),
    Limits => Row::new("oct-limits", "usage-checkup")
        .about("Show what has used your limits, and whether the week will last")
        .arguments("[--since TIME] [--until TIME]")
        .answered()
        .listed_by(HelpPage::Octet, "Shows what has used your limits, and whether the week will last"),
    Checkup => Row::new("oct-checkup", "usage-checkup")
        .about("Show what this session or all history has cost, and why")
        .arguments("[--current | --sessions | report | causes | habits [days] | overhead | replay | savings]")
        .answered()
        .listed_by(HelpPage::Octet, "Shows what this session has cost, call by call"),
    Compact => Row::new("oct-compact", "compact-queue")
        .about("Compact now if the cache is warm, and say what that costs")
        .arguments("[what the summary should keep]")
        .answered()
        .listed_by(HelpPage::Octet, "Compacts now, while the cache is warm and that is cheap"),
    Shed => Row::new("oct-shed", "compact-queue")
        .about("Take old tool output out of the context, without a summary")
        .only_with_the_mod()
        .listed_by(HelpPage::Octet, "Takes old tool output out of the context, with no summary"),
    Warm => Row::new("oct-warm", "cache-age-gate")
        .about("Keep this session's cache warm while you are away")
        .arguments("[2h | off]")
        .answered()
        .listed_by(HelpPage::Octet, "Keeps the cache warm while you are away"),
    Search => Row::new("oct-search", "nap-note")
        .about("Find what was said, run or read in this session, also before a compaction")
        .arguments("[--all] WORDS | --show ID")
        .answered()
        .listed_by(HelpPage::Octet, "Finds what was said or read, also before a compaction"),
    Handoff => Row::new("oct-handoff", "nap-note")
        .about("Save a note of this session without the model, to go on in a clean one")
        .answered()
        .listed_by(HelpPage::Octet, "Saves a note of this session, for a clean one or the other host"),
    Nap => Row::new("oct-nap", "nap-note")
        .about("Save a short note, so that a clean session can go on with this work")
        .arguments("[what to stress]")
        .listed_by(HelpPage::Octet, "Has the model write a better note, which takes a turn"),
    Wake => Row::new("oct-wake", "nap-note")
        .about("Load a saved note, or search the notes")
        .arguments("[id | keywords | --list [all|stopped] | --memory]")
        .answered_for("--list")
        .listed_by(HelpPage::Octet, "Loads such a note"),
    Dream => Row::new("oct-dream", "nap-note")
        .about("Archive finished notes, and keep their lasting facts in memory"),
    Sleep => Row::new("oct-sleep", "nap-note")
        .about("Save a note, then tidy the older ones")
        .arguments("[what to stress]"),
    Consult => Row::new("oct-consult", "nap-note")
        .about("Get a second opinion from a subagent that has not seen this conversation")
        .arguments("[question] [--here]"),
    Pulse => Row::new("oct-pulse", "pulse-line")
        .about("Switch Octet's status line and cost line")
        .arguments("[enable | append | replace | restore | disable | status]")
        .answered(),
    Attic => Row::new("attic", "attic-store")
        .about("Set how much this session stashes in the project's attic")
        .arguments("[lite | full | ultra | off | default LEVEL]")
        .listed_by(HelpPage::Attic, "Sets this session's level; /attic default LEVEL saves it")
        .listed_with(" lite, full, ultra or off"),
    AtticStash => Row::new("attic-stash", "attic-store")
        .about("Save a finding in the project's attic, on \"stash this\" or \"save this for later\"")
        .arguments("[title]")
        .known_to_the_model()
        .listed_by(HelpPage::Attic, "Saves the latest result, or a dead end"),
    AtticFail => Row::new("attic-fail", "attic-store")
        .about("Record a dead end in the attic")
        .arguments("[what failed]")
        .hidden()
        .on_the_line_above(),
    AtticSweep => Row::new("attic-sweep", "attic-store")
        .about("Save all unsaved findings in the attic, when asked to before a compaction")
        .known_to_the_model()
        .hidden()
        .listed_by(HelpPage::Attic, "Saves all that is unsaved, before a compaction"),
    AtticRecall => Row::new("attic-recall", "attic-store")
        .about("Look up what was found earlier, in the project's attic")
        .arguments("SLUG | WORDS")
        .known_to_the_model()
        .listed_by(HelpPage::Attic, "Loads one item, or lists them"),
    AtticIndex => Row::new("attic-index", "attic-store")
        .about("List the attic's items and decisions")
        .arguments("[--limit N]")
        .answered()
        .hidden()
        .on_the_line_above(),
    AtticPin => Row::new("attic-pin", "attic-store")
        .about("Keep an attic item in every session's index")
        .arguments("SLUG [--unpin]")
        .answered()
        .hidden()
        .listed_by(HelpPage::Attic, "Keeps an item in view, or archives old ones"),
    AtticPrune => Row::new("attic-prune", "attic-store")
        .about("Archive old attic items")
        .arguments("[--older-than 90d] [--kind K]")
        .hidden()
        .on_the_line_above(),
    AtticReview => Row::new("attic-review", "attic-store")
        .about("Check the attic items whose evidence has changed")
        .arguments("[--all]")
        .hidden()
        .listed_by(HelpPage::Attic, "Finds stale items, or faults in the folder"),
    AtticDoctor => Row::new("attic-doctor", "attic-store")
        .about("Check the attic, and repair it")
        .hidden()
        .on_the_line_above(),
    AtticStats => Row::new("attic-stats", "attic-store")
        .about("Set what the attic costs against its use")
        .answered()
        .hidden()
        .listed_by(HelpPage::Attic, "Sets cost against use; sets up merging"),
    AtticGit => Row::new("attic-git", "attic-store")
        .about("Set up merging for the attic")
        .arguments("[--pre-commit]")
        .answered()
        .hidden()
        .on_the_line_above(),
    AtticHelp => Row::new("attic-help", "attic-store")
        .about("Show the attic's commands")
        .answered()
        .listed_by(HelpPage::Octet, "Lists the commands that keep a project's findings"),
}
