//! Each toggle changes the dex of its own variants of the sample, and of no other.

use std::fs;

use crate::outputs::dex;
use crate::workspace::Workspace;
use crate::{Result, Test};

pub const TESTS: &[Test] = &[
    ("toggles::each_changes_just_its_variants", each_changes_just_its_variants),
    ("toggles::off_leaves_the_dex_of_the_compiler", off_leaves_the_dex_of_the_compiler),
    ("toggles::the_goal_reaches_the_command", goal_reaches_the_command),
    ("toggles::mistakes_fail_the_build", mistakes_fail_the_build),
];

/// Signing would add nothing but time.
pub const TARGETS: &str = "//app:free_unsigned.apk //app:paid_unsigned.apk";

fn each_changes_just_its_variants(workspace: &Workspace) -> Result {
    fs::write(workspace.source("app/all.pro"), "-keep class ** { *; }")?;
    let all_on = variants(workspace, "dexhone_enabled = True")?;
    let by_build_type = |release, debug| {
        format!("select({{':release': {release}, '//conditions:default': {debug}}})")
    };
    let on_with = |attribute, value| format!("dexhone_enabled = True, {attribute} = {value}");
    let passes_if_paid = "['propagate-values', 'layout'] if name == 'paid' else []";
    let gson_if_paid =
        "['com.google.gson.**', 'inline:**$*.<init>(int,%)'] if name == 'paid' else []";
    let rules_if_paid = "['all.pro'] if name == 'paid' else []";
    for (toggles, expected) in [
        // The default.
        ("dexhone_enabled = None".to_owned(), "free debug, paid debug"),
        // By build type, by flavor, and by variant.
        (
            format!("dexhone_enabled = {}", by_build_type("False", "True")),
            "free release, paid release",
        ),
        ("dexhone_enabled = name != 'free'".to_owned(), "free debug, free release"),
        (format!("dexhone_enabled = {}", by_build_type("True", "name != 'paid'")), "paid debug"),
        (on_with("dexhone_only", by_build_type("[]", "['none']")), "free debug, paid debug"),
        (on_with("dexhone_disable", by_build_type(passes_if_paid, "[]")), "paid release"),
        (on_with("dexhone_exclude", by_build_type(gson_if_paid, "[]")), "paid release"),
        // Without R8, everything is kept anyway.
        (
            on_with("dexhone_keep_rules", by_build_type(rules_if_paid, "['all.pro']")),
            "paid release",
        ),
    ] {
        let mut changed = variants(workspace, &toggles)?;
        changed.retain(|variant| !all_on.contains(variant));
        let names: Vec<_> = changed.into_iter().map(|(name, _)| name).collect();
        assert_eq!(names.join(", "), expected, "with {toggles}");
    }
    Ok(())
}

/// The name and the dex of all four variants.
fn variants(workspace: &Workspace, toggles: &str) -> Result<Vec<(String, Vec<u8>)>> {
    workspace.set_toggles(toggles)?;
    let mut variants = Vec::new();
    for build_type in ["debug", "release"] {
        workspace.build(&format!("--config={build_type} {TARGETS}"))?;
        for flavor in ["free", "paid"] {
            let apk = workspace.output(&format!("app/{flavor}_unsigned.apk"));
            variants.push((format!("{flavor} {build_type}"), dex(&apk)?));
        }
    }
    Ok(variants)
}

fn off_leaves_the_dex_of_the_compiler(workspace: &Workspace) -> Result {
    workspace.set_toggles("dexhone_enabled = True")?;
    for (build_type, compiled) in [("debug", "classes.dex.zip"), ("release", "dexes.zip")] {
        workspace
            .build(&format!("--config={build_type} --@dexhone//:off //app:paid_unsigned.apk"))?;
        let packaged = dex(&workspace.output("app/paid_unsigned.apk"))?;
        assert!(packaged == dex(&workspace.output(&format!("app/paid_{compiled}")))?);
    }
    Ok(())
}

/// Whether two goals give different code depends on the app, so this looks at the action.
fn goal_reaches_the_command(workspace: &Workspace) -> Result {
    let goal = "select({':release': 'size', '//conditions:default': 'speed'})";
    workspace.set_toggles(&format!("dexhone_enabled = True, dexhone_goal = {goal}"))?;
    for (build_type, flag) in [("debug", "--goal=speed"), ("release", "--goal=size")] {
        let line = workspace.command_line(&format!("--config={build_type}"), "//app:paid")?;
        assert!(line.contains(flag) && line.contains("--lib=external/jars"), "{line}");
    }
    Ok(())
}

fn mistakes_fail_the_build(workspace: &Workspace) -> Result {
    fs::write(workspace.source("app/bad.pro"), "\n-kep class Main")?;
    fs::write(workspace.source("app/old.json"), r#"{"bytes": {"after": {"raw": 100}}}"#)?;
    for (toggles, message) in [
        ("dexhone_disable = ['dead-cod']", "Did you mean `dead-code`?"),
        ("dexhone_only = ['--help']", "`--help`"),
        ("dexhone_goal = 'small'", "one of 'size', 'balanced'"),
        ("dexhone_max_dex_size = '1.5kB'", "more than the 1,500 of --max-dex-size"),
        ("dexhone_max_dex_download_size = '300'", "the 300 of --max-download-size"),
        ("dexhone_baseline_report = 'old.json', dexhone_max_growth = '10%'", "the 110 that"),
        ("dexhone_keep_rules = ['bad.pro']", "error: app/bad.pro:2:"),
    ] {
        workspace.set_toggles(toggles)?;
        workspace.refuse("--config=release //app:free_unsigned.apk", message)?;
    }
    Ok(())
}
