//! A throwaway home, and commands that can see nothing else.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use time::OffsetDateTime;

use crate::{Run, fixture::stamp};

/// Port 9 is "discard", where nothing listens: a program that honours proxies gets nowhere.
const DEAD_PROXY: &str = "http://127.0.0.1:9";

/// What Windows programs need in order to start at all.
const WINDOWS_ESSENTIALS: [&str; 4] = ["SystemRoot", "SystemDrive", "ComSpec", "PATHEXT"];

/// What a host picks up from the folders above its project.
const INHERITED: [&str; 8] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "AGENTS.md",
    ".mcp.json",
    ".claude",
    ".codex",
    ".agents",
    ".git",
];

/// The time in a sandbox: the real one, unless a test has stopped it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock(Arc<Mutex<Option<OffsetDateTime>>>);

impl Clock {
    pub(crate) fn stopped_at(&self) -> Option<OffsetDateTime> {
        *self.0.lock().unwrap()
    }

    pub(crate) fn now(&self) -> OffsetDateTime {
        self.stopped_at().unwrap_or_else(OffsetDateTime::now_utc)
    }
}

/// A home with an empty `project` folder in it. Clones share it, and the last one removes it.
#[derive(Clone, Debug)]
pub struct Sandbox {
    home: PathBuf,
    temp: PathBuf,
    pub(crate) clock: Clock,
    _root: Arc<TempDir>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::with_home_named("home")
    }

    /// For paths that need quoting, such as `Zoë's home`.
    pub fn with_home_named(name: &str) -> Self {
        Self::at(&temp_parent(), name)
    }

    /// In `/tmp` whatever `TMPDIR` says, so that the home's path has the same length everywhere.
    pub fn with_fixed_path_length() -> Self {
        Self::at(Path::new("/tmp"), "home")
    }

    fn at(parent: &Path, name: &str) -> Self {
        let root = tempfile::Builder::new().prefix("octet").tempdir_in(parent).unwrap();
        let sandbox = Self {
            home: root.path().join(name),
            temp: root.path().join("tmp"),
            clock: Clock::default(),
            _root: Arc::new(root),
        };
        fs_err::create_dir_all(sandbox.project()).unwrap();
        create_private_dir(&sandbox.temp);
        sandbox
    }

    /// Stops the clock, in UTC, for Octet's programs and for made-up logs. A real host takes no notice.
    pub fn stop_clock_at(&self, time: OffsetDateTime) {
        *self.clock.0.lock().unwrap() = Some(time);
    }

    pub fn now(&self) -> OffsetDateTime {
        self.clock.now()
    }

    pub fn home(&self) -> PathBuf {
        self.home.clone()
    }

    pub fn project(&self) -> PathBuf {
        self.home.join("project")
    }

    pub fn octet_home(&self) -> PathBuf {
        self.home.join(".octet")
    }

    /// Until a report in the background has told the hooks when the user works.
    pub fn wait_for_the_habit(&self) {
        crate::wait_until("the hooks have the habit", || {
            let files = crate::tree::files(&self.octet_home().join("state/limits"));
            files.into_iter().any(|(_, bytes)| String::from_utf8_lossy(&bytes).contains("dawn"))
        });
    }

    pub fn claude_home(&self) -> PathBuf {
        self.home.join(".claude")
    }

    pub fn codex_home(&self) -> PathBuf {
        self.home.join(".codex")
    }

    /// The temp folder of every command. It lies beside the home, not in it.
    pub fn temp(&self) -> PathBuf {
        self.temp.clone()
    }

    /// Writes a file and any missing folders above it. A relative path starts at the home.
    #[track_caller]
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        fs_err::write(&path, bytes).unwrap();
        path
    }

    /// Reads a text file. A relative path starts at the home.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.home.join(path)).unwrap()
    }

    /// A command that starts in the project and inherits no variable from the test.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.project()).env("PATH", system_path());
        command.env("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" });
        command.envs(["HOME", "USERPROFILE"].map(|name| (name, &self.home)));
        command.envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, &self.temp)));
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
            command.env(name, DEAD_PROXY).env(name.to_lowercase(), DEAD_PROXY);
        }
        command.envs(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost")));
        if let Some(time) = self.clock.stopped_at() {
            command.env("OCTET_TEST_NOW", stamp(time)).env("TZ", "UTC0");
        }
        if cfg!(windows) {
            command.envs(WINDOWS_ESSENTIALS.iter().filter_map(|n| Some((n, env::var_os(n)?))));
            command.env("APPDATA", self.home.join(r"AppData\Roaming"));
            command.env("LOCALAPPDATA", self.home.join(r"AppData\Local"));
        }
        command
    }

    /// Prepares one run of a program: `sandbox.run(program, ["json"]).stdin(event).output()`.
    pub fn run<'a>(
        &self,
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = &'a str>,
    ) -> Run {
        Run::new(self.command(program)).args(args)
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

/// Where sandboxes go: a temp folder that lies in no repository and nobody's home, if there is one.
fn temp_parent() -> PathBuf {
    let mut candidates = Vec::new();
    // Sockets live in a sandbox, and macOS's own temp folder leaves their paths too little room.
    if !cfg!(target_os = "macos") {
        candidates.push(env::temp_dir());
    }
    if cfg!(unix) {
        candidates.extend(["/tmp", "/var/tmp"].map(PathBuf::from));
        // Programs report their directory with links resolved.
        #[allow(clippy::disallowed_methods)]
        let resolved = candidates.iter().flat_map(fs_err::canonicalize).collect();
        candidates = resolved;
    } else {
        candidates.extend(env::var_os("PUBLIC").map(PathBuf::from));
    }
    let clean = candidates.iter().find(|folder| inherited_config(folder).is_none());
    clean.unwrap_or(&candidates[0]).clone()
}

/// Anything in or above `folder` that would reach a host running below it.
pub(crate) fn inherited_config(folder: &Path) -> Option<PathBuf> {
    let mut paths = folder.ancestors().flat_map(|above| INHERITED.map(|name| above.join(name)));
    paths.find(|path| path.exists())
}

/// The system's own tools, and none that the user installed.
pub(crate) fn system_path() -> OsString {
    if cfg!(unix) {
        return "/usr/bin:/bin".into();
    }
    let root = PathBuf::from(env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into()));
    let system = root.join("System32");
    let git = PathBuf::from(r"C:\Program Files\Git\cmd");
    env::join_paths([system.join(r"WindowsPowerShell\v1.0"), system, root, git]).unwrap()
}

/// The hosts refuse to put a socket in a folder that others can enter.
pub(crate) fn create_private_dir(path: &Path) {
    fs_err::create_dir_all(path).unwrap();
    #[cfg(unix)]
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memory_file_above_a_folder_is_noticed() {
        let sandbox = Sandbox::new();
        let memory = sandbox.write("CLAUDE.md", "");
        assert_eq!(inherited_config(&sandbox.project()), Some(memory));
    }

    #[cfg(unix)]
    #[test]
    fn a_command_inherits_no_variable() {
        let sandbox = Sandbox::with_home_named("Zoë's home");
        let script = r#"echo "$HOME|$PWD|$CARGO_MANIFEST_DIR|$(cat)"; exit 3"#;
        let output = sandbox.run("sh", ["-c", script]).stdin("input").output();
        let (home, project) = (sandbox.home(), sandbox.project());
        assert_eq!(output.stdout, format!("{}|{}||input\n", home.display(), project.display()));
        assert_eq!(output.code, 3);
    }

    #[cfg(unix)]
    #[test]
    #[should_panic(expected = "still running after")]
    fn a_program_that_hangs_fails_its_test() {
        Sandbox::new().run("sleep", ["60"]).timeout(std::time::Duration::from_secs(1)).output();
    }
}
