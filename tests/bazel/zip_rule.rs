//! `dexhone_optimize`, and how a build finds the command.

use std::fs;
use std::path::Path;

use crate::outputs::{assert_metadata_fits, contains, dex, entry, run_on_art};
use crate::workspace::{DEXHONE, Workspace};
use crate::{Result, Test, tools};

pub const TESTS: &[Test] = &[
    ("zip_rule::it_shrinks_the_dex_and_carries_the_rest", shrinks_the_dex_and_carries_the_rest),
    ("zip_rule::it_takes_rules_a_mapping_and_a_profile", takes_rules_a_mapping_and_a_profile),
    ("zip_rule::it_reads_only_the_seeds_that_it_is_given", reads_only_the_seeds_that_it_is_given),
    ("zip_rule::off_passes_the_input_on", off_passes_the_input_on),
    ("zip_rule::bad_input_fails_the_build", bad_input_fails_the_build),
    ("zip_rule::the_command_comes_from_a_toolchain", command_comes_from_a_toolchain),
];

fn shrinks_the_dex_and_carries_the_rest(workspace: &Workspace) -> Result {
    workspace.build("//cases:zip")?;
    let (before, after) = (workspace.output("cases/hello.zip"), workspace.output("cases/zip.zip"));
    assert!(dex(&after)?.len() < dex(&before)?.len());
    assert_eq!(entry(&after, "profile.txt")?, entry(&before, "profile.txt")?);
    assert_eq!(run_on_art(&after, "Main")?, run_on_art(&before, "Main")?);
    Ok(())
}

fn takes_rules_a_mapping_and_a_profile(workspace: &Workspace) -> Result {
    let groups =
        "--output_groups=+dexhone_mapping,+dexhone_metadata,+dexhone_profile,+dexhone_report";
    workspace.build(&format!("{groups} //cases:zip_with_everything //cases:zip_with_rules"))?;
    let output = |suffix| workspace.output(&format!("cases/zip_with_everything{suffix}"));
    let shrunk = dex(&workspace.output("cases/zip_with_rules.zip"))?;
    assert!(contains(&shrunk, "fibonacci") && !contains(&shrunk, "Calculator"));
    assert!(contains(&shrunk, "Rectangle"), "the resources name it as a service");
    assert!(contains(&dex(&output(".zip"))?, "Calculator"), "the mapping shows that R8 left it");
    assert!(contains(&fs::read(output(".map"))?, "com.example.Hello -> Main:"));
    assert!(contains(&fs::read(output("_profile.txt"))?, "HSPLMain;->fibonacci(I)J"));
    assert_metadata_fits(&fs::read(output("_metadata.json"))?, &dex(&output(".zip"))?)?;

    let report: serde_json::Value = serde_json::from_slice(&fs::read(output(".json"))?)?;
    assert_eq!(report["min_api"], 27);
    let passes = report["passes"].as_array().ok_or("the report has no passes")?;
    let names: Vec<_> = passes.iter().map(|pass| &pass["name"]).collect();
    assert_eq!(names, ["remove-unreachable", "dead-code"]);

    let line = workspace.command_line("", "//cases:zip_with_everything")?;
    assert!(line.contains("--goal=size") && line.contains("--lib="), "{line}");
    Ok(())
}

fn reads_only_the_seeds_that_it_is_given(workspace: &Workspace) -> Result {
    fs::create_dir_all(workspace.source("cases/r8"))?;
    fs::copy(workspace.source("cases/hello.pro"), workspace.source("cases/r8/configuration.txt"))?;
    let seeds = workspace.source("cases/r8/seeds.txt");
    fs::write(&seeds, "com.example.Hello\ncom.example.Hello: long fibonacci(int)\n")?;
    workspace.build("//cases:zip_with_seeds")?;

    fs::write(&seeds, "not (a seed\n")?;
    workspace.refuse("//cases:zip_with_seeds", "cases/r8/seeds.txt:1")?;
    let actions = workspace.build("--strategy=Dexhone=local //cases:zip_beside_seeds")?;
    assert_eq!(actions["Dexhone"], "local");
    Ok(())
}

fn off_passes_the_input_on(workspace: &Workspace) -> Result {
    let files = tools::run(&mut workspace.bazel("cquery --output=files //cases:zip_off"))?;
    assert!(files.trim().ends_with("/cases/hello.zip"), "{files}");
    Ok(())
}

fn bad_input_fails_the_build(workspace: &Workspace) -> Result {
    workspace.refuse("//cases:zip_without_dex", "cases/library.jar: has no classes.dex at its root")
}

fn command_comes_from_a_toolchain(workspace: &Workspace) -> Result {
    workspace
        .refuse("--repo_env=DEXHONE=gone //cases:zip", "DEXHONE is gone, which is not a file")?;

    let nowhere = "--repo_env=DEXHONE= --repo_env=PATH=/nowhere";
    workspace.refuse(&format!("{nowhere} //cases:zip"), "there is no dexhone command")?;
    workspace.build(&format!("{nowhere} //cases:zip_off"))?;
    let folder = Path::new(DEXHONE).parent().ok_or("the command is in no folder")?;
    let mut build = workspace.bazel("build --repo_env=DEXHONE= //cases:zip");
    tools::run(build.arg(format!("--repo_env=PATH={}", folder.display())))?;

    let line = workspace.command_line("--extra_toolchains=//cases:registered", "//cases:zip")?;
    assert!(line.contains("exec cases/dexhone"), "{line}");
    Ok(())
}
