//! What Dexhone takes off a program of real libraries, after R8, must not fall.

use crate::program::Source;
use crate::release::{Evidence, Project, Shrinker};
use crate::{Result, tools};
use flate2::{Compression, write::DeflateEncoder};
use libtest_mimic::Trial;
use std::path::Path;
use std::{fs, io};

/// By goal: the percent of raw and of deflated bytes saved, less a tenth. Raise them as they rise.
const FLOORS: [(&str, [f64; 2]); 2] = [("size", [8.45, 12.64]), ("balanced", [6.43, 9.73])];

const SOURCE: &str = r#"
public class Main {
    public static void main(String[] args) {
        var page = org.jsoup.Jsoup.parse("<title>T</title><ul><li class=a>1<li><a href=x>2</a></ul><p>3");
        var links = new com.google.gson.JsonArray();
        page.select("ul > li:not(.a) a[href]").forEach(link -> links.add(link.attr("href")));
        System.out.println(com.google.gson.JsonParser.parseString("{links: " + links + "}"));
        System.out.println(org.jsoup.Jsoup.clean(page.html(), org.jsoup.safety.Safelist.basic()));
    }
}"#;

pub fn trial() -> Trial {
    Trial::test("gain", test)
}

fn test() -> Result {
    let project = Project {
        sources: vec![Source { file_name: "Main.java".into(), text: SOURCE.into() }],
        jars: vec![tools::fetched("jsoup.jar")?, tools::fetched("gson.jar")?],
        platform: Vec::new(),
        rules: "-keep class Main { public static void main(java.lang.String[]); }\n-dontwarn **"
            .into(),
        shrinker: Shrinker::R8Full,
        min_api: 26,
        desugaring: None,
    };
    let release = project.build(tools::workspace("gain"))?;
    let mut variants = release.variants();
    variants.retain(|it| it.evidence == Evidence::Seeds);
    let (before, mut losses) = (sizes(&release.folder)?, Vec::new());
    for (&variant, (goal, floors)) in variants.iter().zip(FLOORS) {
        assert_eq!(variant.goal, goal);
        tools::run(&mut release.dexhone(variant)?)?;
        let after = sizes(&release.output(variant))?;
        let saved = [0, 1].map(|it| 100.0 * (1.0 - after[it] / before[it]));
        if saved[0] < floors[0] || saved[1] < floors[1] {
            losses.push(format!("`{goal}` saves {saved:.2?} percent, and has to save {floors:?}"));
        }
    }
    let printed = release.run(&["Main".into()], &variants)?.concat();
    assert!(printed[0].contains(r#"{"links":["x"]}"#), "{}", printed[0]);
    printed.iter().try_for_each(|it| crate::judge::compare(&printed[0], it))?;
    if losses.is_empty() { Ok(()) } else { Err(losses.join("\n").into()) }
}

/// Of the dex in the folder's `app.zip`: raw, and deflated.
fn sizes(folder: &Path) -> Result<[f64; 2]> {
    let mut archive = zip::ZipArchive::new(fs::File::open(folder.join("app.zip"))?)?;
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
    let raw = io::copy(&mut archive.by_name("classes.dex")?, &mut encoder)?;
    Ok([raw as f64, encoder.finish()?.len() as f64])
}
