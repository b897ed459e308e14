//! What the user asks of a tune.

use anyhow::{Result, ensure};
use octet_cli::{Arguments, Flag};
use octet_common::Tokens;
use octet_host::{Host, InForce, Model};
use octet_session::tuning::{Levers, Preset, Tune, Tunes};

/// Not every host can be set below this.
pub(super) const LEAST_THRESHOLD: u64 = 67_000;
const LARGEST_THRESHOLD: u64 = 960_000;

pub const FLAGS: &[Flag] = &[
    Flag::text(
        "preset",
        "NAME",
        "How much detail to give up. By default, the preset in force or else balanced",
    )
    .choices(&Preset::NAMES),
    Flag::text(
        "compact-at",
        "SIZE",
        "Your own threshold, such as 200k, in place of the advised one",
    ),
];

/// What it leaves open stays as the last tune had it.
#[derive(Clone, Default)]
pub struct Wish {
    pub preset: Option<Preset>,
    pub compact_at: Option<u64>,
    /// These settings are judged, and none is chosen.
    pub tried: Option<Levers>,
}

impl Wish {
    pub fn read(arguments: &Arguments) -> Result<Wish> {
        let preset = arguments.value("preset")?;
        let compact_at = arguments.value::<Tokens>("compact-at")?.map(|size| size.0);
        let (least, largest) = (Tokens(LEAST_THRESHOLD), Tokens(LARGEST_THRESHOLD));
        ensure!(
            compact_at.is_none_or(|size| (least.0..=largest.0).contains(&size)),
            "--compact-at takes a size from {least} to {largest} tokens"
        );
        ensure!(
            compact_at.is_none() || preset != Some(Preset::Light),
            "the light preset sets no threshold, so leave out --compact-at or --preset"
        );
        Ok(Wish { preset, compact_at, tried: None })
    }

    /// The flags that ask for it, each after a space.
    pub fn as_flags(&self) -> String {
        let preset = self.preset.map(|preset| format!(" --preset {preset}"));
        let size = self.compact_at.map(|size| format!(" --compact-at {size}"));
        preset.into_iter().chain(size).collect()
    }

    pub(super) fn aim_for(&self, host: Host, tunes: &Tunes) -> Result<Aim> {
        let last = tunes.standing(host).first().copied();
        let kept =
            last.map(Tune::preset).filter(|it| self.compact_at.is_none() || *it != Preset::Light);
        // The user's own figure stays until they name another or a preset, or change it by hand.
        let present = InForce::general(host, None)?.compaction(&Model::largest(None)).at;
        let named = last.filter(|tune| tune.is_own_threshold && self.preset.is_none());
        let named = named.and_then(|tune| tune.levers.compact_at);
        let named = named.filter(|size| present.is_some_and(|at| at.abs_diff(*size) <= 1));
        let preset = self.preset.or(kept).unwrap_or_default();
        Ok(Aim { host, preset, own_threshold: self.compact_at.or(named) })
    }
}

/// A wish for one host, with nothing left open.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub host: Host,
    pub preset: Preset,
    pub own_threshold: Option<u64>,
}
