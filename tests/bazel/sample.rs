//! What `demo` leaves, and how Bazel caches it.

use std::{fs, io};

use crate::outputs::{assert_mapping_fits, contains, dex, run_on_art, size};
use crate::workspace::{Actions, DEXHONE, Workspace};
use crate::{Result, Test, tools};

pub const TESTS: &[Test] = &[
    ("sample::the_demo_is_smaller_and_prints_the_same", demo_is_smaller_and_prints_the_same),
    ("sample::every_variant_prints_the_same", every_variant_prints_the_same),
    ("sample::a_second_build_is_up_to_date", second_build_is_up_to_date),
    ("sample::a_copy_comes_from_the_disk_cache", copy_comes_from_the_disk_cache),
    ("sample::a_copy_gives_the_same_bytes_without_the_cache", copy_gives_the_same_bytes),
    ("sample::the_mapping_and_the_report_fit_the_apk", mapping_and_report_fit_the_apk),
];

const MAIN: &str = "com.example.receipt.Main";
const PAID_RELEASE: &str = "--config=release //app:paid";

fn demo_is_smaller_and_prints_the_same(workspace: &Workspace) -> Result {
    let (off, on) = (workspace.demo("off.apk"), workspace.demo("on.apk"));
    assert!(dex(&on)?.len() < dex(&off)?.len());
    assert!(size(&on)? < size(&off)?);
    tools::run(tools::command("apksigner").arg("verify").arg(&on))?;
    tools::run(tools::command(DEXHONE).arg("verify").arg(&on))?;
    let printed = run_on_art(&off, MAIN)?;
    assert!(printed.contains("Exported 5710 cents"), "{printed}");
    assert_eq!(run_on_art(&on, MAIN)?, printed);
    Ok(())
}

fn every_variant_prints_the_same(workspace: &Workspace) -> Result {
    workspace.set_toggles("dexhone_enabled = True")?;
    for (build_type, compiled) in
        [("debug", "classes.dex.zip"), ("release", "before_dexhone_dexes.zip")]
    {
        workspace.build(&format!("--config={build_type} {}", crate::toggles::TARGETS))?;
        for flavor in ["free", "paid"] {
            let before = workspace.output(&format!("app/{flavor}_{compiled}"));
            let after = workspace.output(&format!("app/{flavor}_unsigned.apk"));
            assert_ne!(dex(&after)?, dex(&before)?, "{flavor} {build_type}");
            assert_eq!(run_on_art(&after, MAIN)?, run_on_art(&before, MAIN)?);
        }
    }
    Ok(())
}

fn second_build_is_up_to_date(workspace: &Workspace) -> Result {
    workspace.build(PAID_RELEASE)?;
    assert_eq!(workspace.build(PAID_RELEASE)?, Actions::new());
    Ok(())
}

fn copy_comes_from_the_disk_cache(workspace: &Workspace) -> Result {
    let actions = &workspace.first_build;
    assert!(actions.contains_key("Dexhone"), "{actions:?}");
    assert!(actions.values().all(|runner| runner == "disk cache hit"), "{actions:?}");
    Ok(())
}

fn copy_gives_the_same_bytes(workspace: &Workspace) -> Result {
    workspace.build(PAID_RELEASE)?;
    let files = ["dexhone.zip", "proguard.map", "dexhone.html"]
        .map(|it| workspace.output(&format!("app/paid_{it}")));
    let read = || files.iter().map(fs::read).collect::<io::Result<Vec<_>>>();
    let cached = read()?;

    // The action's result cannot depend on a variable that it does not see.
    let (configuration, target) = PAID_RELEASE.split_once(' ').ok_or("there is no target")?;
    let flags = format!("{configuration} --action_env=SOME_VARIABLE=1");
    let action = workspace.command_line(&flags, target)?;
    assert!(action.contains("Dexhone") && !action.contains("SOME_VARIABLE"), "{action}");

    let flags = "--modify_execution_info=Dexhone=+no-cache --action_env=SOME_VARIABLE=1";
    let actions = workspace.build(&format!("{flags} {PAID_RELEASE}"))?;
    assert!(actions["Dexhone"].contains("sandbox"), "{actions:?}");
    assert!(cached == read()?);
    assert!(dex(&files[0])? == dex(&workspace.demo("on.apk"))?);
    Ok(())
}

fn mapping_and_report_fit_the_apk(workspace: &Workspace) -> Result {
    for (toggle, apk) in [("--@dexhone//:off", "off.apk"), ("", "on.apk")] {
        let query = format!("cquery --output=files --output_groups=dexhone_mapping {toggle}");
        let path = tools::run(&mut workspace.bazel(&format!("{query} {PAID_RELEASE}")))?;
        let (_, name) = path.trim().split_once("/bin/").ok_or("the group has no file")?;
        workspace.build(&format!("--output_groups=dexhone_mapping {toggle} {PAID_RELEASE}"))?;
        let mapping = fs::read(workspace.output(name))?;
        assert!(contains(&mapping, "com.google.gson.Gson -> "));
        assert_mapping_fits(&mapping, &dex(&workspace.demo(apk))?)?;
    }

    let path = workspace.output("app/paid_dexhone.json");
    fs::remove_file(&path)?;
    workspace.build(&format!("--output_groups=dexhone_report {PAID_RELEASE}"))?;
    let report: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
    assert_eq!(report["bytes"]["before"]["raw"], dex(&workspace.demo("off.apk"))?.len());
    assert_eq!(report["bytes"]["after"]["raw"], dex(&workspace.demo("on.apk"))?.len());
    assert_eq!(report["min_api"], 28);
    let largest = report["owners"][0]["name"].as_str().ok_or("there is no owner")?;
    assert!(largest.contains("gson"), "{}", report["owners"]);
    let outputs =
        tools::run(&mut workspace.bazel(&format!("cquery --output=files {PAID_RELEASE}")))?;
    assert!(outputs.contains("/paid_dexhone.html"), "{outputs}");
    assert!(fs::read_to_string(workspace.output("app/paid_dexhone.html"))?.contains("<html"));
    Ok(())
}
