//! What the table says of one slash command.

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    /// The binary whose hook handles it.
    pub owner: &'static str,
    /// What the host's menu says of it.
    pub about: &'static str,
    pub arguments: &'static str,
    /// Its owner answers a call whose arguments start with this. Any other call needs the model.
    pub answered_for: Option<&'static str>,
    pub needs_mod: bool,
    /// The model is told of it, and may call it by itself. Every request pays for that.
    pub is_known_to_the_model: bool,
    /// The mod leaves it out of the menu. It works when typed in full.
    pub is_hidden: bool,
    pub(super) listing: Listing,
    /// What the help shows after its name.
    pub(super) listed_with: &'static str,
}

/// Where a help command lists it.
#[derive(Clone, Copy)]
pub(super) enum Listing {
    Nowhere,
    Line { help: HelpPage, text: &'static str },
    OnTheLineAbove,
}

#[derive(Clone, Copy)]
pub(super) enum HelpPage {
    Octet,
    Attic,
}

impl Row {
    pub(super) const fn new(name: &'static str, owner: &'static str) -> Row {
        Row {
            name,
            owner,
            about: "",
            arguments: "",
            answered_for: None,
            needs_mod: false,
            is_known_to_the_model: false,
            is_hidden: false,
            listing: Listing::Nowhere,
            listed_with: "",
        }
    }

    pub(super) const fn about(self, about: &'static str) -> Row {
        Row { about, ..self }
    }

    pub(super) const fn arguments(self, arguments: &'static str) -> Row {
        Row { arguments, ..self }
    }

    /// It never needs the model.
    pub(super) const fn answered(self) -> Row {
        self.answered_for("")
    }

    pub(super) const fn answered_for(self, start: &'static str) -> Row {
        Row { answered_for: Some(start), ..self }
    }

    pub(super) const fn only_with_the_mod(self) -> Row {
        Row { needs_mod: true, ..self.answered() }
    }

    pub(super) const fn known_to_the_model(self) -> Row {
        Row { is_known_to_the_model: true, ..self }
    }

    pub(super) const fn hidden(self) -> Row {
        Row { is_hidden: true, ..self }
    }

    pub(super) const fn listed_by(self, help: HelpPage, text: &'static str) -> Row {
        Row { listing: Listing::Line { help, text }, ..self }
    }

    pub(super) const fn listed_with(self, listed_with: &'static str) -> Row {
        Row { listed_with, ..self }
    }

    pub(super) const fn on_the_line_above(self) -> Row {
        Row { listing: Listing::OnTheLineAbove, ..self }
    }
}
