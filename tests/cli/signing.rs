//! Signing, with the real `apksigner` and with scripts that stand in for it.

use crate::make::*;
use crate::sandbox::Sandbox;

const PASSWORD: &str = "open#sesame";

fn app(manifest: &[u8]) -> Vec<u8> {
    archive(&[
        ("AndroidManifest.xml", DEFLATED, manifest),
        ("classes.dex", Stored, &without_marker(HELLO)),
        ("lib/arm64-v8a/liba.so", Stored, b"odd"),
        ("lib/arm64-v8a/libb.so", Stored, b"library"),
    ])
}

#[test]
fn a_signed_apk_verifies_and_stays_aligned_and_a_wrong_password_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", app(&sandbox.manifest(21, false)));
    let key = "-genkeypair -keyalg EC -alias release -dname CN=Test -keystore keys/test.p12";
    sandbox.write("keys/password", PASSWORD);
    sandbox.tool("keytool", &format!("{key} -storepass:file keys/password"));
    sandbox.write("keys/password", format!("\u{feff}{PASSWORD}\r\n"));
    sandbox.write("keys/sign.toml", "ks = 'test.p12'\nks-pass = 'file:password'");

    let args = "optimize app.apk -o out/app.apk --config keys/sign.toml --report out/report.json";
    let mut command = sandbox.command(&format!("{args} --ks-key-alias release --key-pass env:KEY"));
    let printed = command.env("KEY", PASSWORD).output().unwrap();
    assert!(printed.status.success() && printed.stderr.is_empty(), "{printed:?}");
    assert!(contains(&printed.stdout, "signed") && !contains(&printed.stdout, PASSWORD));
    assert_eq!(sandbox.json("out/report.json")["signed"], true);
    assert!(!sandbox.text("out/report.json").contains(PASSWORD));
    assert_eq!(sandbox.list("out"), ["app.apk", "report.json"]);
    sandbox.tool("apksigner", "verify out/app.apk");
    sandbox.tool("zipalign", "-c -p 4 out/app.apk");
    let signed = sandbox.read("out/app.apk");
    let libraries = entries(&signed).into_iter().filter(|entry| entry.name.ends_with(".so"));
    assert_eq!(libraries.map(|entry| entry.offset % 16384).collect::<Vec<_>>(), [0, 0]);

    sandbox.write("keys/password", "mistyped");
    let error = sandbox.run(&format!("{args} --profile-out out/profile.txt"), 1).err;
    assert!(error.contains("password was incorrect") && !error.contains("mistyped"), "{error}");
    assert_eq!(error.lines().count(), 1);
    assert_eq!(sandbox.list("out"), ["app.apk", "report.json"]);
    assert_eq!(sandbox.read("out/app.apk"), signed);
}

/// A sandbox with `app.apk`, and the flags that sign it with a keystore that no tool will read.
fn unsignable() -> (Sandbox, &'static str) {
    let sandbox = Sandbox::new();
    sandbox.write("app.apk", app(&manifest(26)));
    sandbox.write("test.jks", "keys");
    sandbox.write("password", PASSWORD);
    (sandbox, "--ks test.jks --ks-pass file:password")
}

#[test]
fn what_cannot_be_signed_is_refused() {
    let (sandbox, flags) = unsignable();
    let modules = ["BundleConfig.pb", "base/manifest/AndroidManifest.xml", "base/dex/classes.dex"];
    sandbox.write("app.aab", archive(&modules.map(|name| (name, Stored, HELLO))));
    sandbox.write("empty", "");
    for (args, status, part) in [
        (format!("app.aab -o out.aab {flags}"), 2, "sign the bundle with jarsigner"),
        (format!("app.apk -o out {flags}"), 2, "a directory cannot be signed"),
        (format!("hello.dex -o out.apk {flags}"), 2, "no AndroidManifest.xml"),
        (format!("app.apk -o out.apk {flags} --apksigner ./gone"), 1, "./gone: cannot be run"),
        (format!("app.apk -o out.apk {flags} --mapping-out test.jks"), 2, "is an input"),
        (format!("app.apk -o out.apk {flags} --profile-out password"), 2, "is an input"),
        ("app.apk -o out.apk --ks test.jks".into(), 2, "needs a password"),
        ("app.apk -o out.apk --ks-pass env:A".into(), 2, "no keystore"),
        ("app.apk -o out.apk --ks gone.jks --ks-pass env:A".into(), 1, "gone.jks: cannot be read"),
        ("app.apk -o out.apk --ks test.jks --ks-pass env:DEXHONE_UNSET".into(), 1, "not set"),
        ("app.apk -o out.apk --ks test.jks --ks-pass file:gone".into(), 1, "cannot be read"),
        ("app.apk -o out.apk --ks test.jks --ks-pass file:empty".into(), 1, "is empty"),
    ] {
        sandbox.refuses(&args, status, &[part]);
    }
}

#[test]
fn a_password_that_is_given_itself_is_refused_and_not_repeated() {
    let (sandbox, _) = unsignable();
    sandbox.write("text.toml", "ks-pass = 'pass:271828'");
    sandbox.write("number.toml", "key-pass = 271828");
    for flags in [
        "--ks-pass pass:271828",
        "--ks-pass=271828",
        "--key-pass --271828",
        "--config text.toml",
        "--config number.toml",
    ] {
        let error =
            sandbox.run(&format!("optimize app.apk -o out.apk --ks test.jks {flags}"), 2).err;
        assert!(error.contains("env:NAME or file:PATH") && !error.contains("271828"), "{error}");
    }
}

#[cfg(unix)]
pub fn script(sandbox: &Sandbox, name: &str, when_signing: &str) {
    sandbox.write("script", format!("#!/bin/sh\n[ \"$1\" = version ] && exit\n{when_signing}\n"));
    // A file that this process has open for writing, in any thread's fork, cannot be run.
    sandbox.tool("install", &format!("-D script {name}"));
}

#[cfg(unix)]
#[test]
fn the_tool_is_the_flags_else_the_sdks_newest_else_the_paths_and_sees_no_password_argument() {
    let (sandbox, flags) = unsignable();
    for place in ["mine", "bin", "9.0.0", "35.0.0", "35.0.0-rc1"] {
        let directory = if place.contains('.') { "sdk/build-tools/" } else { "" };
        let body = format!("echo \"from {place}: $*\" >&2; exit 3");
        script(&sandbox, &format!("{directory}{place}/apksigner"), &body);
    }
    sandbox.write("sdk/build-tools/36.0.0/unfinished", "");
    for (flag, home, place) in
        [(" --apksigner mine/apksigner", "sdk", "mine"), ("", "sdk", "35.0.0"), ("", "gone", "bin")]
    {
        let mut command = sandbox.command(&format!("optimize app.apk -o out.apk {flags}{flag}"));
        command.env("ANDROID_HOME", sandbox.path(home)).env("PATH", sandbox.path("bin"));
        let error = String::from_utf8(command.output().unwrap().stderr).unwrap();
        assert!(
            error.contains(&format!("from {place}: sign --ks test.jks --ks-pass env:")),
            "{error}"
        );
        assert!(!error.contains(PASSWORD), "{error}");
    }
}

#[cfg(unix)]
#[test]
fn a_tool_that_does_not_sign_or_undoes_the_alignment_leaves_no_output() {
    let (sandbox, flags) = unsignable();
    sandbox.write("packed.apk", with_signing_block(&sandbox.read("app.apk")));
    for (result, problem) in
        [("app.apk", "wrote no signed APK"), ("packed.apk", "undid the alignment")]
    {
        script(&sandbox, "tool", &format!("cp {result} \"$7\""));
        sandbox.refuses(&format!("app.apk -o out.apk {flags} --apksigner ./tool"), 1, &[problem]);
    }
}
