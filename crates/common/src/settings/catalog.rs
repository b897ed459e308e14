//! Every setting there is. `octet-setup config` and docs/settings.md follow [`ALL`].

use super::{Setting, Spec, Window};
use crate::{Share, Tokens};

macro_rules! settings {
    ($($name:ident: $kind:ty = $key:literal, $default:literal, $help:literal;)*) => {
        $(#[doc = $help] pub const $name: Setting<$kind> = Setting::new($key, $default, $help);)*

        pub const ALL: &[Spec] = &[$($name.spec),*];
    };
}

settings! {
    OFF: bool = "off", "false", "Silence every hook";
    WINDOW: Option<Window> = "window", "none", "Context window to use in place of the detected one";

    SATURATION_OFF: bool = "saturation-check.off", "false", "Silence this hook";
    WARN_AT: Vec<Share> = "saturation-check.warn_at", "50%,85%",
        "Warn at these shares of the way to auto-compaction";
    ON_EXCEED: Option<String> = "saturation-check.on_exceed", "none",
        "Shell command to run at each crossing";

    DEDUP_OFF: bool = "read-dedup.off", "false", "Silence this hook";
    DEDUP_MIN_BYTES: Tokens = "read-dedup.min_bytes", "2048", "Let smaller results through";
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::as_text;

    #[test]
    fn every_default_is_valid_and_survives_being_stored() {
        for spec in ALL {
            let stored = (spec.check)(spec.default).unwrap();
            assert_eq!((spec.check)(&as_text(&stored)).unwrap(), stored, "{}", spec.key);
        }
    }
}
