//! Where a host compacts in this folder, and whether that is what a tune has promised.

use anyhow::Result;
use octet_common::{Home, Tokens};
use octet_host::{Compaction, Host, InForce, Model};
use octet_session::tuning::Tunes;

use super::Report;

pub fn compaction(home: &Home, host: Host, report: &mut Report) -> Result<String> {
    let settings = InForce::general(host, None)?.in_folder(&std::env::current_dir()?);
    for layer in settings.layers() {
        if let (Some(file), Some(problem)) = (&layer.file, &layer.problem) {
            let text = format!(
                "{} cannot be read, so its settings do not count: {problem}",
                file.display()
            );
            report.warn("compaction", text, "Correct that file");
        }
    }

    let Compaction { at, origins, .. } = settings.compaction(&Model::largest(None));
    let reasons = Vec::from_iter(origins.iter().map(ToString::to_string)).join(" and ");
    let text = match at {
        _ if origins.is_empty() => format!("{host} compacts at its default size here"),
        Some(size) => format!("{host} compacts at {} tokens here, under {reasons}", Tokens(size)),
        None => format!("{host} does not compact by itself here, under {reasons}"),
    };
    let tunes = Tunes::load(home)?;
    let latest = tunes.standing(host).into_iter().filter(|tune| !tune.levers.automatic);
    let promised = latest.filter_map(|tune| tune.levers.compact_at).next();
    if let Some(size) = promised.filter(|size| at.is_none_or(|at| at.abs_diff(*size) > 1)) {
        let text = format!("{text}, and not at the {} that you tuned it to", Tokens(size));
        report.warn("compaction", text, "Nothing, if you meant that");
    }
    Ok(text)
}
