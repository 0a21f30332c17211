//! An app that R8 has split into a base and two features, and an instrumented test of it.

use crate::compile::{dex_library, javac, step, text};
use crate::program::{Source, entries};
use crate::{Result, tools};
use libtest_mimic::Trial;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const FEATURES: [(&str, &str); 2] = [("maps", "Maps"), ("scan", "Scan")];
/// R8 leaves the methods of the last rule as they are, and nothing may show Dexhone why.
const APP_RULES: &str = "-keep class Main { void main(...); void run(...); }
    -keep class Maps,Scan { <init>(); }
    -keep class Ballast { *** run(int); }
    -keep,allowobfuscation class Prices,Prices$Tax { int rounded(int); int taxed(...); int on(int); }";

pub fn all() -> Vec<Trial> {
    vec![Trial::test("modules::features", features), Trial::test("modules::tests", tests)]
}

/// A feature need not be installed, so each choice of them has to run: with one class loader for
/// all modules, and with one for each.
fn features() -> Result {
    let app = App::build()?;
    let output = app.optimize("features", &[])?;
    let launcher = dex_library(&javac(&sources("launcher"), &[])?)?;
    for installed in [&FEATURES[..0], &FEATURES[..1], &FEATURES[1..], &FEATURES] {
        let printed = |app: &Path| -> Result<_> {
            let (modules, classes): (Vec<_>, Vec<_>) = installed.iter().copied().unzip();
            let mut isolated = on_art(&launcher)?;
            isolated.arg("Isolated").arg(dex(app, "base"));
            for (module, class) in installed {
                isolated.arg(dex(app, module)).arg(class);
            }
            let together = run(app, &modules, None, &[&["Main"], &classes[..]].concat())?;
            Ok([together, tools::run(&mut isolated)?])
        };
        let (before, after) = (printed(&app.dex)?, printed(&output)?);
        let has_maps = installed.contains(&FEATURES[0]);
        if before != after || before[0].contains("true\n") != has_maps {
            return Err(
                format!("{} prints {after:?}, and R8's {before:?}", output.display()).into()
            );
        }
    }
    for module in ["base", "maps", "scan"] {
        if fs::read(dex(&app.dex, module))? == fs::read(dex(&output, module))? {
            return Err(format!("{module} is not optimized").into());
        }
    }
    Ok(())
}

/// A build gives the test's class files, and compiles the test with the new mapping. A user of the
/// command has the test's APK, which is compiled with R8's.
fn tests() -> Result {
    let app = App::build()?;
    let classes = javac(&sources("test"), std::slice::from_ref(&app.base))?;
    let compile = |against: &Path| -> Result<PathBuf> {
        let mapping = fs::read_to_string(against.join("mapping.txt"))?;
        // The result is kept under a hash of the rules, which so covers the mapping too.
        let covered: String = mapping.lines().map(|line| format!("# {line}\n")).collect();
        let path = against.join("mapping.txt");
        let rules = format!(
            "{covered}-applymapping '{}'\n-dontshrink -dontoptimize -dontwarn Tiles\n-keep class PricesTest {{ *; }}",
            path.display()
        );
        let arguments = ["--classpath", &text(&app.base), "--output", "{}", &text(&classes)];
        Ok(r8(&arguments, &rules)?.join("classes.dex"))
    };
    let passes = |dex: &Path, test: &Path| {
        run(dex, &[], Some(test), &["PricesTest"]).is_ok_and(|printed| printed == "85 5\n")
    };

    let old_test = compile(&app.dex)?;
    let unaware = app.optimize("unaware", &[])?;
    if !passes(&app.dex, &old_test) || passes(&unaware, &compile(&unaware)?) {
        return Err("the test no longer needs what only R8 leaves".into());
    }
    let by_classes = app.optimize("by-classes", &["--tests", &text(&classes)])?;
    let by_dex = app.optimize("by-dex", &["--tests", &text(&old_test)])?;
    for (output, test) in [(&by_classes, compile(&by_classes)?), (&by_dex, old_test)] {
        if !passes(output, &test) {
            return Err(format!("the test fails against {}", output.display()).into());
        }
    }
    Ok(())
}

struct App {
    /// The base's class files.
    base: PathBuf,
    /// Has `mapping.txt`, and a folder of dex for each module.
    dex: PathBuf,
}

impl App {
    fn build() -> Result<App> {
        let ballast = Source::read(&tools::in_repository("tests/art/java/Ballast.java"));
        // The base names a class of `maps`, and so is compiled against it.
        let tiles = javac(
            &[Source::read(&tools::in_repository("tests/art/modules/maps/Tiles.java"))],
            &[],
        )?;
        let base = javac(&[sources("base"), vec![ballast]].concat(), &[tiles])?;
        let mut arguments = vec![text(&base), "--output".into(), "{}/base.zip".into()];
        for (module, _) in FEATURES {
            let classes = javac(&sources(module), std::slice::from_ref(&base))?;
            arguments.extend(["--feature".into(), text(classes), format!("{{}}/{module}.zip")]);
        }
        arguments
            .extend(["--isolated-splits", "--pg-map-output", "{}/mapping.txt"].map(String::from));
        let dex = r8(&Vec::from_iter(arguments.iter().map(String::as_str)), APP_RULES)?;
        Ok(App { base, dex })
    }

    fn optimize(&self, name: &str, options: &[&str]) -> Result<PathBuf> {
        let output = tools::workspace(&format!("modules-{name}"));
        fs::create_dir_all(&output)?;
        let rules = output.join("keep.pro");
        fs::write(&rules, APP_RULES.rsplit_once('\n').map_or("", |it| it.0))?;
        let mut command = tools::dexhone();
        command.arg("optimize").arg(dex(&self.dex, "base")).arg("-o").arg(dex(&output, "base"));
        for (module, _) in FEATURES {
            command.arg("--feature").arg(dex(&self.dex, module));
        }
        command.arg("--features-out").arg(&output).arg("--keep-rules").arg(rules);
        command.arg("--mapping-in").arg(self.dex.join("mapping.txt"));
        command.arg("--mapping-out").arg(output.join("mapping.txt"));
        command.arg("--lib").arg(tools::art("framework/core.jar")?);
        tools::run(command.args(["--goal", "size"]).args(options))?;
        Ok(output)
    }
}

fn sources(module: &str) -> Vec<Source> {
    let folder = tools::in_repository(&format!("tests/art/modules/{module}"));
    entries(&folder).iter().map(|path| Source::read(path)).collect()
}

fn r8(arguments: &[&str], rules: &str) -> Result<PathBuf> {
    let library = text(tools::java_base()?);
    let command = [&["r8", "--min-api", "26", "--lib", &library], arguments, &["--pg-conf"]];
    step(&command.concat(), &[Source { file_name: "keep.pro".into(), text: rules.into() }])
}

fn dex(folder: &Path, module: &str) -> PathBuf {
    folder.join(module).with_extension("zip")
}

fn run(app: &Path, features: &[&str], test: Option<&Path>, arguments: &[&str]) -> Result<String> {
    let modules = ["base"].iter().chain(features).map(|module| dex(app, module));
    let class_path = env::join_paths(modules.chain(test.map(PathBuf::from)))?;
    tools::run(on_art(class_path)?.args(arguments))
}

fn on_art(class_path: impl AsRef<OsStr>) -> Result<Command> {
    let mut command = tools::command(tools::art("bin/dalvikvm")?);
    command.arg("-cp").arg(class_path);
    Ok(command)
}
