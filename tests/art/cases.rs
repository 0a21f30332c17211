//! Small apps that work after R8 for a reason that their rules do not state, and have to go on working.
//! Each folder of `tests/art/cases` is one. `docs/testing.md` has the format.

use crate::judge::{about, compare};
use crate::program::{Source, declared, directive, entries};
use crate::release::{Evidence, Project, Release, Shrinker, Variant};
use crate::{Result, retrace, tools};
use libtest_mimic::Trial;
use std::fs;
use std::path::Path;

const MAIN_RULE: &str = "-keep class Main { public static void main(java.lang.String[]); }";

pub fn all() -> Vec<Trial> {
    let trial = |folder: std::path::PathBuf| {
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        Trial::test(format!("cases::{name}"), move || test(&name, &folder))
    };
    entries(&tools::in_repository("tests/art/cases")).into_iter().map(trial).collect()
}

fn test(name: &str, folder: &Path) -> Result {
    let project = read(folder)?;
    let setting = |key| directive(&project.sources, key);
    let release = project.build(tools::workspace(&format!("cases-{name}")))?;
    let variants = match setting("cut-mapping-at") {
        Some(place) => optimize_with_cut_mapping(&release, place)?,
        None => optimize(&release)?,
    };

    let printed = release.run(&["Main".into()], &variants)?.concat();
    let view = |folder: &Path, printed: &String| match setting("compare") {
        Some("retraced") => retrace::by_r8(&folder.join("mapping.txt"), printed),
        Some(other) => Err(format!("`test compare: {other}` is unknown").into()),
        None => Ok(printed.clone()),
    };
    let expected = view(&release.folder, &printed[0])?;
    let sample = setting("prints").ok_or("the case lacks a `test prints` comment")?;
    if !expected.contains(sample) {
        return Err(format!("the input does not print `{sample}`, but:\n{expected}").into());
    }
    let mut failures = Vec::new();
    for (&variant, printed) in variants.iter().zip(&printed[1..]) {
        let output = release.output(variant);
        let mut result = compare(&expected, &view(&output, printed)?);
        if variant.evidence != Evidence::Nothing && !release.is_changed_by(variant)? {
            result = Err("Dexhone has changed nothing, so the case shows nothing".into());
        }
        failures.extend(about(&output, result).err());
    }
    if !failures.is_empty() {
        let messages: Vec<_> = failures.iter().filter_map(|it| it.message()).collect();
        return Err(messages.join("\n").into());
    }
    Ok(fs::remove_dir_all(release.folder)?)
}

fn read(folder: &Path) -> Result<Project> {
    let java_in = |folder: &Path| {
        let files = if folder.exists() { entries(folder) } else { Vec::new() };
        let files = files.iter().filter(|it| it.extension().is_some_and(|it| it == "java"));
        files.map(|it| Source::read(it)).collect::<Vec<_>>()
    };
    let sources = java_in(folder);
    let shrinker = match directive(&sources, "compiler") {
        None => Shrinker::R8Full,
        Some("r8-compat") => Shrinker::R8Compat,
        Some("d8") => Shrinker::None,
        Some(other) => return Err(format!("`test compiler: {other}` is unknown").into()),
    };
    let optional = |name| Some(folder.join(name)).filter(|it| it.exists());
    let rules = optional("keep.pro").map(fs::read_to_string).transpose()?.unwrap_or_default();
    Ok(Project {
        jars: Vec::from_iter(directive(&sources, "jar").map(tools::fetched).transpose()?),
        platform: java_in(&folder.join("platform")),
        rules: format!("{MAIN_RULE}\n{rules}"),
        shrinker,
        min_api: declared(&sources, "min-api").map_or(24, |levels| levels[0]),
        desugaring: optional("desugar.json"),
        sources,
    })
}

fn optimize(release: &Release) -> Result<Vec<Variant>> {
    for variant in release.variants() {
        tools::run(&mut release.dexhone(variant)?)?;
    }
    Ok(release.variants())
}

/// Dexhone may refuse such a mapping, if it names the file. Returns the variants that it has made.
fn optimize_with_cut_mapping(release: &Release, place: &str) -> Result<Vec<Variant>> {
    let path = release.folder.join("mapping.txt");
    let mapping = fs::read_to_string(&path)?;
    fs::write(&path, mapping.split_once(place).ok_or(format!("the mapping has no `{place}`"))?.0)?;
    let mut made = Vec::new();
    for variant in release.variants() {
        let mut command = release.dexhone(variant)?;
        let output = command.output()?;
        let names_file = String::from_utf8_lossy(&output.stderr).contains("mapping.txt");
        match output.status.code() {
            Some(0) => made.push(variant),
            Some(1) if names_file => {}
            _ => return Err(tools::describe_failure(&command, &output).into()),
        }
    }
    Ok(made)
}
