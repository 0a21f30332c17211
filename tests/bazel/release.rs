//! What `scripts/release/assemble.py` makes, served from a folder to a build that has no command.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::outputs::dex;
use crate::workspace::{DEXHONE, Workspace, assert_fails};
use crate::{Result, Test, tools};

pub const TESTS: &[Test] = &[
    ("release::a_build_downloads_the_module_and_the_command", build_downloads_both),
    ("release::packing_again_gives_the_same_files", packing_again_gives_the_same_files),
    ("release::mistakes_stop_the_packing", mistakes_stop_the_packing),
];

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LINUX: &str = "x86_64-unknown-linux-gnu";

const BUILD_FILE: &str = r#"
load("@dexhone//:defs.bzl", "dexhone_optimize")

dexhone_optimize(name = "optimized", src = "hello.zip")

platform(name = "mac", constraint_values = ["@platforms//os:osx", "@platforms//cpu:aarch64"])

platform(name = "windows", constraint_values = ["@platforms//os:windows", "@platforms//cpu:x86_64"])
"#;

fn build_downloads_both(workspace: &Workspace) -> Result {
    let release = Release::prepare(workspace, "release")?;
    // Compressing the debug information would take longer than all else.
    let command = release.folder.join("native").join(LINUX).join("dexhone");
    tools::run(tools::command("strip").arg("-o").arg(command).arg(DEXHONE))?;
    tools::run(&mut release.pack())?;
    let downloads = release.downloads();
    tools::run(
        tools::command("sha256sum").args(["--check", "SHA256SUMS"]).current_dir(&downloads),
    )?;

    let user = User::create(&release)?;
    let metadata = fs::read(user.folder.join("registry/modules/dexhone/metadata.json"))?;
    let metadata: serde_json::Value = serde_json::from_slice(&metadata)?;
    assert_eq!(metadata["maintainers"][0]["github_user_id"], 7);
    assert_eq!(metadata["repository"][0], url(&release.folder.join("owner/project")));

    let archive = |target| downloads.join(format!("dexhone-{VERSION}-{target}.tar.gz"));
    let genuine = fs::read(archive(LINUX))?;
    fs::copy(archive("aarch64-apple-darwin"), archive(LINUX))?;
    assert_fails(&mut user.bazel("build //:optimized"), "Checksum was")?;
    fs::write(archive(LINUX), genuine)?;

    for (platform, command) in [
        ("mac", "aarch64-apple-darwin/dexhone "),
        ("windows", "x86_64-pc-windows-msvc/dexhone.exe "),
    ] {
        let query = format!("aquery --extra_execution_platforms=//:{platform} //:optimized");
        let action = tools::run(&mut user.bazel(&query))?;
        assert!(action.contains(command), "{action}");
    }

    // The release's command comes before one on the PATH, and after one that is named.
    let folder = Path::new(DEXHONE).parent().ok_or("the command is in no folder")?;
    let query = |variable: String| tools::run(user.bazel("aquery //:optimized").arg(variable));
    assert!(query(format!("--repo_env=PATH={}", folder.display()))?.contains(LINUX));
    assert!(!query(format!("--repo_env=DEXHONE={DEXHONE}"))?.contains(LINUX));

    tools::run(&mut user.bazel("build //:optimized"))?;
    let optimized = dex(&user.folder.join("state/bazel-bin/optimized.zip"))?;
    assert!(optimized.len() < dex(&user.folder.join("app/hello.zip"))?.len());
    let printed = tools::run(&mut user.bazel("run @dexhone -- --version"))?;
    assert!(printed.contains(VERSION), "{printed}");
    Ok(())
}

fn packing_again_gives_the_same_files(workspace: &Workspace) -> Result {
    let release = Release::prepare(workspace, "repeated")?;
    let checksums = || -> Result<String> {
        tools::run(release.pack().env("GITHUB_SERVER_URL", "https://github.com"))?;
        Ok(fs::read_to_string(release.downloads().join("SHA256SUMS"))?)
    };
    fs::create_dir_all(release.downloads())?;
    fs::write(release.downloads().join("dexhone-maven.zip"), "from build-plugin")?;
    let first = checksums()?;
    assert_eq!(first.lines().count(), 6, "three commands, source, registry and plugin: {first}");

    tools::run(tools::command("touch").args(["-d", "2001-02-03"]).arg(release.module_file()))?;
    assert_eq!(checksums()?, first);
    Ok(())
}

fn mistakes_stop_the_packing(workspace: &Workspace) -> Result {
    let release = Release::prepare(workspace, "mistaken")?;
    assert_fails(release.pack().env("GITHUB_REF_NAME", "v0.0.0"), "the tag is v0.0.0")?;
    assert_fails(release.pack().env_remove("GITHUB_REPOSITORY"), "GITHUB_REPOSITORY is not set")?;
    fs::remove_file(release.folder.join("native").join(LINUX).join("dexhone"))?;
    assert_fails(&mut release.pack(), &format!("{LINUX}/dexhone is missing"))?;
    fs::write(release.module_file(), "module(\n    version = \"0.0.0\",\n)\n")?;
    assert_fails(&mut release.pack(), "bazel/MODULE.bazel has version 0.0.0")?;
    assert!(!release.downloads().exists());
    Ok(())
}

/// A clone with what packing reads, the commands of three targets, and a folder in place of GitHub.
struct Release {
    folder: PathBuf,
}

impl Release {
    fn prepare(workspace: &Workspace, name: &str) -> Result<Release> {
        let folder = workspace.scratch(name)?;
        let clone = folder.join("a clone");
        fs::create_dir(&clone)?;
        let mut copy = tools::command("cp");
        copy.args([
            "-r",
            "--parents",
            ".bcr",
            "bazel",
            "scripts/release",
            "Cargo.toml",
            "LICENSE-MIT",
        ]);
        tools::run(copy.arg(&clone).current_dir(tools::in_repository("")))?;
        for arguments in [["init", "--quiet"], ["add", "--all"]] {
            tools::run(tools::command("git").args(arguments).current_dir(&clone))?;
        }
        for (target, command) in [
            (LINUX, "dexhone"),
            ("aarch64-apple-darwin", "dexhone"),
            ("x86_64-pc-windows-msvc", "dexhone.exe"),
        ] {
            let target_folder = folder.join("native").join(target);
            fs::create_dir_all(&target_folder)?;
            fs::write(target_folder.join(command), target)?;
        }
        Ok(Release { folder })
    }

    fn pack(&self) -> Command {
        let mut command = tools::command(self.folder.join("a clone/scripts/release/assemble.py"));
        command.arg(self.folder.join("native")).arg(self.downloads()).envs([
            ("GITHUB_SERVER_URL", url(&self.folder).as_str()),
            ("GITHUB_REPOSITORY", "owner/project"),
            ("GITHUB_ACTOR", "releaser"),
            ("GITHUB_ACTOR_ID", "7"),
            ("GITHUB_REF_TYPE", "tag"),
            ("GITHUB_REF_NAME", &format!("v{VERSION}")),
        ]);
        command
    }

    fn downloads(&self) -> PathBuf {
        self.folder.join(format!("owner/project/releases/download/v{VERSION}"))
    }

    fn module_file(&self) -> PathBuf {
        self.folder.join("a clone/bazel/MODULE.bazel")
    }
}

/// A module that depends on the release, and a registry that has only its entry.
struct User {
    folder: PathBuf,
}

impl User {
    fn create(release: &Release) -> Result<User> {
        let folder = release.folder.join("user");
        let (app, registry) = (folder.join("app"), folder.join("registry"));
        fs::create_dir_all(&app)?;
        fs::create_dir(&registry)?;
        let entry = release.downloads().join(format!("dexhone-{VERSION}-bazel-registry.tar.gz"));
        tools::run(tools::command("tar").arg("-xf").arg(entry).current_dir(registry))?;

        // Bazel refuses to override a module that nothing depends on.
        let stand_ins = "bazel_dep(name = 'platforms')\nbazel_dep(name = 'rules_jvm_external')";
        let module = format!("bazel_dep(name = 'dexhone', version = '{VERSION}')\n{stand_ins}");
        fs::write(app.join("MODULE.bazel"), module)?;
        fs::write(app.join("BUILD.bazel"), BUILD_FILE)?;
        fs::copy(tools::in_repository("samples/hello.dex"), app.join("classes.dex"))?;
        tools::run(
            tools::command("jar").args(["cfM", "hello.zip", "classes.dex"]).current_dir(app),
        )?;
        Ok(User { folder })
    }

    fn bazel(&self, arguments: &str) -> Command {
        let mut command = tools::command(tools::in_repository("tests/bazel/offline"));
        command.args(arguments.split(' ')).current_dir(self.folder.join("app"));
        command.env("BAZEL_STATE", self.folder.join("state")).env_remove("DEXHONE");
        command.env("BAZEL_REGISTRY", url(&self.folder.join("registry")));
        command
    }
}

impl Drop for User {
    fn drop(&mut self) {
        let _ = self.bazel("shutdown").output();
    }
}

fn url(path: &Path) -> String {
    format!("file://{}", path.display()).replace(' ', "%20")
}
