//! What Claude Code 2.1.358 describes in every request, and most sessions never call.

use crate::Builtin;

/// Agent and AskUserQuestion are as large, but the model has to think of those by itself.
pub const RARE_TOOLS: &[Builtin] = &[
    Builtin { name: "ListAgents", bytes: 1970 },
    Builtin { name: "ReportFindings", bytes: 2510 },
    Builtin { name: "ScheduleWakeup", bytes: 4700 },
    Builtin { name: "Workflow", bytes: 5770 },
];

pub const SKILLS: &[Builtin] = &[
    Builtin { name: "claude-api", bytes: 1200 },
    Builtin { name: "code-review", bytes: 1080 },
    Builtin { name: "dataviz", bytes: 1460 },
    Builtin { name: "fewer-permission-prompts", bytes: 190 },
    Builtin { name: "init", bytes: 70 },
    Builtin { name: "keybindings-help", bytes: 250 },
    Builtin { name: "loop", bytes: 340 },
    Builtin { name: "plugin-authoring", bytes: 280 },
    Builtin { name: "run", bytes: 370 },
    Builtin { name: "security-review", bytes: 120 },
    Builtin { name: "simplify", bytes: 190 },
    Builtin { name: "update-config", bytes: 710 },
    Builtin { name: "workflow-authoring", bytes: 250 },
];
