//! Dexhone's place among the steps of `android_binary`: what it is given, and who gets its outputs.

use crate::workspace::{Workspace, contains, dex, entry, run_on_art};
use crate::{Result, Test, tools};

pub const TESTS: &[Test] = &[
    ("pipeline::all_that_r8_kept_by_rule_stays", all_that_r8_kept_by_rule_stays),
    ("pipeline::services_survive_library_desugaring", services_survive_library_desugaring),
    ("pipeline::a_bundle_gets_the_new_mapping", bundle_gets_the_new_mapping),
    ("pipeline::without_r8_all_stays_and_the_profile_follows", without_r8),
];

/// Prints the names of the classes that only a rule keeps, and runs the service.
const MAIN: &str = "cases.Plugins cases.Plugins$InManifest cases.Plugins$InLibraryRules";
const PRINTED: &str = "cases.Plugins$InManifest\ncases.Plugins$InLibraryRules\nInServices\n";

fn all_that_r8_kept_by_rule_stays(workspace: &Workspace) -> Result {
    workspace.build("-c opt //cases:minified_base_unsigned.apk")?;
    let apk = workspace.output("cases/minified_base_unsigned.apk");
    assert!(dex(&apk)? == dex(&workspace.output("cases/minified_base_dexhone.zip"))?);
    assert_eq!(run_on_art(&apk, MAIN)?, PRINTED);
    Ok(())
}

fn services_survive_library_desugaring(workspace: &Workspace) -> Result {
    workspace.build("-c opt --define=desugar=1 //cases:minified_base_unsigned.apk")?;
    let apk = workspace.output("cases/minified_base_unsigned.apk");
    assert!(dex(&apk)? == dex(&workspace.output("cases/minified_base_dexhone.zip"))?);
    assert!(contains(&entry(&apk, "classes2.dex")?, "Lj$/util/Optional;"));
    assert_eq!(run_on_art(&apk, MAIN)?, PRINTED);
    Ok(())
}

fn bundle_gets_the_new_mapping(workspace: &Workspace) -> Result {
    let files = tools::run(&mut workspace.bazel("cquery -c opt --output=files //cases:minified"))?;
    assert!(files.trim().ends_with("/minified_base_dexhone.map"), "{files}");
    Ok(())
}

fn without_r8(workspace: &Workspace) -> Result {
    workspace.build("-c opt //cases:plain_unsigned.apk")?;
    let apk = workspace.output("cases/plain_unsigned.apk");
    assert!(dex(&apk)? == dex(&workspace.output("cases/plain_dexhone.zip"))?);
    assert_eq!(run_on_art(&apk, MAIN)?, PRINTED);
    let profile = entry(&apk, "plain_dexhone_profile.txt")?;
    assert!(contains(&profile, "HSPLcases/Plugins;->main(") && !contains(&profile, "#"));
    Ok(())
}
