//! What each skill tells the model.

use octet_host::Slash;

macro_rules! skill {
    ($name:literal) => {
        include_str!(concat!("../../skills/", $name, ".md"))
    };
}

pub fn body(command: Slash) -> &'static str {
    match command {
        Slash::Help => skill!("help"),
        Slash::Tune => skill!("tune"),
        Slash::Limits => skill!("limits"),
        Slash::Checkup => skill!("checkup"),
        Slash::Compact => skill!("compact"),
        Slash::Handoff => skill!("handoff"),
        Slash::Nap => skill!("nap"),
        Slash::Wake => skill!("wake"),
        Slash::Dream => skill!("dream"),
        Slash::Consult => skill!("consult"),
        Slash::Pulse => skill!("pulse"),
        Slash::Attic => skill!("attic/level"),
        Slash::AtticStash => skill!("attic/stash"),
        Slash::AtticFail => skill!("attic/fail"),
        Slash::AtticSweep => skill!("attic/sweep"),
        Slash::AtticRecall => skill!("attic/recall"),
        Slash::AtticIndex => skill!("attic/index"),
        Slash::AtticPin => skill!("attic/pin"),
        Slash::AtticPrune => skill!("attic/prune"),
        Slash::AtticReview => skill!("attic/review"),
        Slash::AtticDoctor => skill!("attic/doctor"),
        Slash::AtticStats => skill!("attic/stats"),
        Slash::AtticGit => skill!("attic/git"),
        Slash::AtticHelp => skill!("attic/help"),
        Slash::Sleep => {
            concat!("# First, nap\n\n", skill!("nap"), "\n# Then, dream\n\n", skill!("dream"))
        }
        _ if command.row().needs_mod => skill!("needs-mod"),
        _ => skill!("answered"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that starts with `[HOST]` is for that host alone.
    #[test]
    fn a_text_with_lines_for_one_host_has_them_for_every_host() {
        for command in [Slash::Nap, Slash::Dream, Slash::Consult] {
            for host in octet_host::Host::ALL {
                let mark = format!("\n[{}]", host.id());
                assert!(body(command).contains(&mark), "{command:?} says nothing to {host}");
            }
        }
    }

    #[test]
    fn a_command_that_needs_the_model_has_a_text_of_its_own() {
        for command in Slash::ALL.iter().filter(|command| !command.is_answered("")) {
            assert_ne!(body(*command), skill!("answered"), "{command:?}");
        }
    }
}
