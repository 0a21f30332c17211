//! A temporary directory to run the command in.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::make::{HELLO, entries};

/// Where Debian's `android-framework-res` puts the attributes that aapt2 links against.
const FRAMEWORK: &str = "/usr/share/android-framework-res/framework-res.apk";

/// Starts out with `hello.dex` in it.
pub struct Sandbox(TempDir);

pub struct Printed {
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        let sandbox = Sandbox(tempfile::Builder::new().prefix("with space").tempdir().unwrap());
        sandbox.write("hello.dex", HELLO);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs a program from the `PATH`, which must succeed. `args` are split at spaces.
    #[track_caller]
    pub fn tool(&self, program: &str, args: &str) {
        let result =
            Command::new(program).args(args.split(' ')).current_dir(self.0.path()).output();
        let output = result.unwrap_or_else(|error| panic!("{program}: {error}. Run scripts/setup"));
        assert!(output.status.success(), "{program} {args}: {output:?}");
    }

    /// A manifest as aapt2 compiles it.
    pub fn manifest(&self, min_sdk: u32, is_for_bundle: bool) -> Vec<u8> {
        let sdk = format!(
            r#"<uses-sdk android:minSdkVersion="{min_sdk}" android:targetSdkVersion="29"/>"#
        );
        self.compiled_manifest(r#"package="a.b""#, &sdk, is_for_bundle)
    }

    pub fn compiled_manifest(
        &self,
        attributes: &str,
        content: &str,
        is_for_bundle: bool,
    ) -> Vec<u8> {
        let namespace = r#"xmlns:android="http://schemas.android.com/apk/res/android""#;
        let xml = format!("<manifest {namespace} {attributes}>{content}</manifest>");
        self.write("aapt2/in.xml", xml);
        let flag = if is_for_bundle { " --proto-format" } else { "" };
        self.tool(
            "aapt2",
            &format!("link --manifest aapt2/in.xml -I {FRAMEWORK} -o aapt2/out{flag}"),
        );
        let mut linked = entries(&self.read("aapt2/out")).into_iter();
        linked.find(|entry| entry.name == "AndroidManifest.xml").unwrap().bytes
    }

    /// The names in a directory, hidden ones too, sorted.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `args` are split at spaces.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dexhone"));
        command.args(args.split(' ')).current_dir(self.0.path());
        command.env_remove("ANDROID_HOME").env("XDG_CACHE_HOME", self.path("user-cache"));
        command
    }

    #[track_caller]
    pub fn run(&self, args: &str, status: i32) -> Printed {
        let Output { status: found, stdout, stderr } = self.command(args).output().unwrap();
        let [out, err] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(found.code(), Some(status), "dexhone {args}\n{out}{err}");
        Printed { out, err }
    }

    /// Runs `optimize`, which must succeed, and returns its report.
    #[track_caller]
    pub fn optimize(&self, args: &str) -> Value {
        self.run(&format!("optimize {args} --report report.json"), 0);
        let report = self.json("report.json");
        fs::remove_file(self.path("report.json")).unwrap();
        report
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// What a command prints.
    #[track_caller]
    pub fn json_of(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(args, 0).out).unwrap()
    }

    /// Checks that `optimize` fails with one line that has all the `parts`, and creates nothing.
    #[track_caller]
    pub fn refuses(&self, args: &str, status: i32, parts: &[&str]) {
        let before = self.list(".");
        let Printed { out, err } = self.run(&format!("optimize {args}"), status);
        assert!(err.starts_with("error: ") && err.lines().count() == 1, "{err}");
        for part in parts {
            assert!(err.contains(part), "no {part:?} in {err}");
        }
        assert_eq!(out, "");
        assert_eq!(self.list("."), before);
    }
}
