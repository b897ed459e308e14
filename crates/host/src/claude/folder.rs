//! The folder that holds Claude Code's settings and logs.

use std::path::PathBuf;

use anyhow::Result;
use octet_common::folder_from;

pub const NAME: &str = ".claude";
pub const VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub fn of_user() -> Result<PathBuf> {
    folder_from(VARIABLE, NAME)
}
