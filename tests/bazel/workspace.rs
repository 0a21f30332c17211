//! A copy of the sample with `cases/` added, and the Bazel server that builds it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use crate::{Result, tools};

pub const DEXHONE: &str = env!("CARGO_BIN_EXE_dexhone");

const STATE: &str = "state";
const DEMO_STATE: &str = "demo-state";

/// The runner of each action that was not up to date, by mnemonic.
pub type Actions = BTreeMap<String, String>;

pub struct Workspace {
    folder: PathBuf,
    /// What ran when the copy first built the variant that `demo` had built in the original.
    pub first_build: Actions,
}

impl Workspace {
    pub fn create() -> Result<Workspace> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bazel");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        // The original and the copy share their disk cache, and nothing else.
        fs::create_dir_all(folder.join("cache"))?;
        for state in [DEMO_STATE, STATE] {
            fs::create_dir(folder.join(state))?;
            symlink("../cache", folder.join(state).join("cache"))?;
        }
        let mut workspace = Workspace { folder, first_build: Actions::new() };
        workspace.copy_sources()?;

        let mut demo = workspace.command("samples/bazel/demo", DEMO_STATE);
        demo.arg(workspace.demo(""));
        thread::scope(|scope| {
            // The demo leaves a core idle, and these are needed later.
            let others = scope.spawn(|| {
                workspace
                    .build("--config=debug //app:free_unsigned.apk //app:paid_unsigned.apk")?;
                workspace.build("--config=release //app:free_unsigned.apk")
            });
            tools::run(&mut demo)?;
            others.join().expect("a build does not panic")
        })?;
        workspace.first_build = workspace.build("--config=release //app:paid")?;

        let build_file = workspace.source("app/BUILD.bazel");
        let text = fs::read_to_string(&build_file)?;
        fs::write(build_file, text.replace("@dexhone//:android.bzl", "//cases:toggled.bzl"))?;
        Ok(workspace)
    }

    fn copy_sources(&self) -> Result {
        for (from, to) in [
            ("samples/bazel", ""),
            ("tests/bazel/cases", "cases"),
            ("samples/hello.dex", "cases/classes.dex"),
        ] {
            let (from, to) = (tools::in_repository(from), self.source(to));
            tools::run(tools::command("cp").arg("-rT").arg(from).arg(to))?;
        }
        Ok(symlink(DEXHONE, self.source("cases/dexhone"))?)
    }

    /// Gives the sample's targets these attributes, in Starlark. `name` is the flavor.
    pub fn set_toggles(&self, attributes: &str) -> Result {
        let function = format!("def toggles(name):\n    return dict({attributes})\n");
        Ok(fs::write(self.source("cases/toggles.bzl"), function)?)
    }

    pub fn build(&self, arguments: &str) -> Result<Actions> {
        let log = self.folder.join("actions.json");
        // Otherwise Bazel leaves the files between actions in its cache.
        let mut command = self.bazel(&format!("build --remote_download_all {arguments}"));
        tools::run(command.arg("--execution_log_json_file").arg(&log))?;
        let mut actions = Actions::new();
        for action in serde_json::Deserializer::from_slice(&fs::read(log)?).into_iter() {
            let action: serde_json::Value = action?;
            let text = |key| action[key].as_str().unwrap_or_default().to_owned();
            actions.insert(text("mnemonic"), text("runner"));
        }
        Ok(actions)
    }

    /// Runs a build that has to fail with this message.
    pub fn refuse(&self, arguments: &str, message: &str) -> Result {
        assert_fails(&mut self.bazel(&format!("build {arguments}")), message)
    }

    /// The command lines of a target's Dexhone actions, as text.
    pub fn command_line(&self, flags: &str, target: &str) -> Result<String> {
        let query = format!("aquery {flags} --noinclude_artifacts mnemonic(Dexhone,{target})");
        tools::run(&mut self.bazel(&query))
    }

    pub fn bazel(&self, arguments: &str) -> Command {
        let mut command = self.command("tests/bazel/offline", STATE);
        command.args(arguments.split_whitespace()).current_dir(self.source(""));
        command
    }

    fn command(&self, script: &str, state: &str) -> Command {
        let mut command = tools::command(tools::in_repository(script));
        command.env("DEXHONE", DEXHONE).env("BAZEL_STATE", self.folder.join(state));
        command
    }

    pub fn source(&self, path: &str) -> PathBuf {
        self.folder.join("a copy").join(path)
    }

    /// A file in the configuration of the last build.
    pub fn output(&self, path: &str) -> PathBuf {
        self.folder.join(STATE).join("bazel-bin").join(path)
    }

    /// A folder of a test's own, which is empty.
    pub fn scratch(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder.join(name);
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    pub fn demo(&self, name: &str) -> PathBuf {
        self.folder.join("demo").join(name)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // A server that stays ends by itself when it has been idle.
        let _ = self.bazel("shutdown").output();
    }
}

pub fn assert_fails(command: &mut Command, message: &str) -> Result {
    let output = command.output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains(message), "no `{message}` in {errors}");
    Ok(())
}
