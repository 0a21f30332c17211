//! Dexhone's place among the steps of `android_binary`: what it is given, and who gets its outputs.

use std::collections::BTreeSet;
use std::fs;

use crate::outputs::{assert_mapping_fits, assert_metadata_fits, contains, dex, entry, run_on_art};
use crate::workspace::Workspace;
use crate::{Result, Test, tools};

pub const TESTS: &[Test] = &[
    ("pipeline::all_that_r8_kept_by_rule_stays", all_that_r8_kept_by_rule_stays),
    ("pipeline::services_survive_library_desugaring", services_survive_library_desugaring),
    ("pipeline::no_mapping_or_metadata_is_stale", no_mapping_or_metadata_is_stale),
    ("pipeline::a_bundle_builds_without_metadata", bundle_builds_without_metadata),
    ("pipeline::what_native_code_and_tests_call_stays", what_native_code_and_tests_call_stays),
    ("pipeline::without_r8_all_stays_and_the_profile_follows", without_r8),
];

/// Prints the names of the classes that only a rule keeps, and runs the service.
const MAIN: &str = "cases.Plugins cases.Plugins$InManifest cases.Plugins$InLibraryRules";
const PRINTED: &str = "cases.Plugins$InManifest\ncases.Plugins$InLibraryRules\nInServices\n";

const BUNDLED_MAPPING: &str = "BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map";
const BUNDLED_METADATA: &str = "BUNDLE-METADATA/com.android.tools/r8.json";

fn all_that_r8_kept_by_rule_stays(workspace: &Workspace) -> Result {
    workspace.build("-c opt //cases:minified_unsigned.apk")?;
    let apk = workspace.output("cases/minified_unsigned.apk");
    assert!(dex(&apk)? == dex(&workspace.output("cases/minified_dexhone.zip"))?);
    assert_eq!(run_on_art(&apk, MAIN)?, PRINTED);
    Ok(())
}

fn services_survive_library_desugaring(workspace: &Workspace) -> Result {
    workspace.build("-c opt --define=desugar=1 //cases:minified_unsigned.apk")?;
    let apk = workspace.output("cases/minified_unsigned.apk");
    assert!(dex(&apk)? == dex(&workspace.output("cases/minified_dexhone.zip"))?);
    assert!(contains(&entry(&apk, "classes2.dex")?, "Lj$/util/Optional;"));
    assert_eq!(run_on_art(&apk, MAIN)?, PRINTED);
    Ok(())
}

fn no_mapping_or_metadata_is_stale(workspace: &Workspace) -> Result {
    let base = |suffix| workspace.output(&format!("cases/bundle_base{suffix}"));
    let mut earlier_dex = Vec::new();
    // Each build finds the files of the one before it in bazel-bin, and asks for the bundle alone.
    for flags in ["--define=after=0.7.3 --@dexhone//:off", "--define=after=0.7.3"] {
        workspace.build(&format!("-c opt {flags} //cases:bundle_unsigned.aab"))?;
        let bundle = workspace.output("cases/bundle_unsigned.aab");
        let dex = dex(&bundle)?;
        assert!(dex != earlier_dex);
        assert_mapping_fits(&entry(&bundle, BUNDLED_MAPPING)?, &dex)?;
        assert_mapping_fits(&fs::read(base("_proguard.map"))?, &dex)?;
        assert_metadata_fits(&entry(&bundle, BUNDLED_METADATA)?, &dex)?;
        assert_metadata_fits(&fs::read(base("_r8_optimization_info.json"))?, &dex)?;
        earlier_dex = dex;
    }

    let groups = "--output_groups=+dexhone_mapping,+dexhone_metadata";
    let query = format!("cquery -c opt --define=after=0.7.3 --output=files {groups}");
    let files = tools::run(workspace.bazel(&query).arg("//cases:bundle_base"))?;
    let names: BTreeSet<_> =
        files.lines().filter_map(|it| it.rsplit("/bundle_base").next()).collect();
    assert_eq!(
        Vec::from_iter(names).join(" "),
        ".apk _dexhone.html _dexhone.json _dexhone.map _proguard.map _r8_optimization_info.json _unsigned.apk"
    );
    Ok(())
}

fn bundle_builds_without_metadata(workspace: &Workspace) -> Result {
    workspace.build("-c opt //cases:bundle //cases:bundle_base_deploy.jar")?;
    let bundle = workspace.output("cases/bundle_unsigned.aab");
    assert_mapping_fits(&entry(&bundle, BUNDLED_MAPPING)?, &dex(&bundle)?)?;
    assert!(entry(&bundle, BUNDLED_METADATA).is_err());
    entry(&workspace.output("cases/bundle_base_deploy.jar"), "cases/Called.class")?;
    Ok(())
}

fn what_native_code_and_tests_call_stays(workspace: &Workspace) -> Result {
    workspace.build("-c opt //cases:bundle")?;
    let before = dex(&workspace.output("cases/bundle_base_before_dexhone_dexes.zip"))?;
    let after = dex(&workspace.output("cases/bundle_unsigned.aab"))?;
    assert!(contains(&before, "byNobody") && !contains(&after, "byNobody"));
    for method in ["byLibrary", "byAar", "byFeature", "byTest"] {
        assert!(contains(&after, method), "{method} is gone");
    }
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
