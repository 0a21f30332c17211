//! A stack trace from ART must retrace to what the JVM prints, by R8's retracer and by Sentry's.

use crate::compile::{compile, text};
use crate::program::{Build, Compiler, Program, expand};
use crate::{Result, tools};
use libtest_mimic::Trial;
use proguard::{ProguardMapper, StackTrace};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

const SOURCE: &str = "tests/art/java/Crashes.java";
/// The first line of each trace ends so.
const THROWN: &str = ": thrown";

pub fn all() -> Vec<Trial> {
    let builds = [Compiler::R8, Compiler::D8Release]
        .into_iter()
        .flat_map(|compiler| [21, 26].map(|min_api| Build { compiler, min_api }));
    builds.map(|build| Trial::test(format!("retrace::{build}"), move || test(build))).collect()
}

/// A dex file, and the mapping that leads from it to the source.
struct App {
    dex: PathBuf,
    mapping: Option<PathBuf>,
}

fn test(build: Build) -> Result {
    let source = source()?;
    // R8 must not inline this method, and nothing may show Dexhone that it was kept.
    let rules = "-keepattributes SourceFile,LineNumberTable
        -keepclassmembers,allowobfuscation class Crashes { int inlined(int); }";
    let dex = compile(&Program { rules, ..Program::single("Crashes.java", source) }, build)?.dex;
    let mapping = (build.compiler == Compiler::R8).then(|| dex.with_file_name("mapping.txt"));
    let input = App { dex, mapping };
    let folder = tools::workspace(&format!("retrace-{build}"));
    fs::create_dir_all(&folder)?;

    if let Some(mapping) = &input.mapping {
        let text = fs::read_to_string(mapping)?;
        for feature in ["outlineCallsite", "rewriteFrame", "synthesized", "residualsignature"] {
            if !text.contains(feature) {
                return Err(format!("R8 no longer gives the program a {feature} record").into());
            }
        }
        let same_lines = optimize(&input, &folder.join("same-lines"), &["--force-codegen"], false)?;
        check(&same_lines, Some(&input))?;
    }
    let default = optimize(&input, &folder.join("default"), &[], true)?;
    if !fs::read_to_string(folder.join("default.txt"))?.contains(r#""outline":"L$"#) {
        return Err("Dexhone no longer gives the program an outline".into());
    }
    check(&default, None)?;
    let forced = optimize(&input, &folder.join("forced"), &["--force-codegen"], true)?;
    check(&forced, None)?;
    check(&optimize(&forced, &folder.join("again"), &["--force-codegen"], true)?, None)?;

    // In a closed world, methods go into their callers.
    let rules = folder.join("keep.pro");
    fs::write(&rules, "-keep class Crashes { void main(...); }")?;
    let closing = ["--goal", "size", "--keep-rules", &text(&rules)];
    let partitions = folder.join("closed.prt");
    let partitioned = ["--partitioned-mapping-out", &text(&partitions)];
    let closed =
        optimize(&input, &folder.join("closed"), &[&closing[..], &partitioned].concat(), true)?;
    let mapping = fs::read_to_string(closed.mapping.as_ref().ok_or("there is no mapping")?)?;
    // R8 has put `inner` and `middle` into `inlined`, so their frames now come from two inliners.
    if !mapping.contains("removeInnerFrames")
        || !["inner(int)", "inlined(int)"].iter().all(|it| is_only_inlined(&mapping, it))
    {
        return Err("the closed world no longer has inlined frames".into());
    }
    check(&closed, None)?;
    let printed = on_art(&closed)?;
    compare(
        &closed,
        "R8, from partitions,",
        &by_r8(&folder.join("closed.txt"), &printed)?,
        &by_r8(&partitions, &printed)?,
    )?;
    if let Some(mapping) = &input.mapping {
        let input = App { dex: input.dex.clone(), mapping: Some(partition(mapping, &folder)?) };
        let again = optimize(&input, &folder.join("of-partitions"), &closing, true)?;
        if fs::read(&again.dex)? != fs::read(&closed.dex)? {
            return Err("R8's partitions give another dex than its text does".into());
        }
    }
    Ok(fs::remove_dir_all(&folder)?)
}

/// Whether the method has frames, and each is followed by a caller's for the same lines.
fn is_only_inlined(mapping: &str, method: &str) -> bool {
    let lines: Vec<_> = mapping.lines().filter(|it| !it.trim().starts_with('#')).collect();
    let range = |line: &str| line.trim().split(':').take(2).collect::<Vec<_>>().join(":");
    let mut frames = lines.windows(2).filter(|pair| pair[0].contains(method)).peekable();
    frames.peek().is_some() && frames.all(|pair| range(pair[0]) == range(pair[1]))
}

fn source() -> Result<String> {
    Ok(expand(&fs::read_to_string(tools::in_repository(SOURCE))?))
}

fn on_jvm() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("Crashes.java");
    fs::write(&path, source()?)?;
    tools::run(tools::command("java").arg(path))
}

fn optimize(input: &App, folder: &Path, options: &[&str], writes_mapping: bool) -> Result<App> {
    let mut command = tools::command(env!("CARGO_BIN_EXE_dexhone"));
    command.arg("optimize").arg(&input.dex).arg("-o").arg(folder).args(options);
    let mut mapping = input.mapping.clone();
    if let Some(path) = &mapping {
        command.arg("--mapping-in").arg(path);
    }
    if writes_mapping {
        command.arg("--mapping-out").arg(mapping.insert(folder.with_extension("txt")));
    }
    tools::run(&mut command)?;
    Ok(App { dex: folder.join("classes.dex"), mapping })
}

/// Sentry's retracer loses the line of address 0 in a mapping that R8 wrote. So an app that keeps
/// the mapping of its `input` need only fare as that does.
fn check(app: &App, input: Option<&App>) -> Result {
    static ON_JVM: LazyLock<Result<String>> = LazyLock::new(on_jvm);
    let expected = own_frames(&ON_JVM.clone()?);
    let mapping = app.mapping.as_ref().ok_or("the app has no mapping")?;
    let (printed, text) = (on_art(app)?, fs::read_to_string(mapping)?);

    compare(app, "R8", &expected, &own_frames(&by_r8(mapping, &printed)?))?;

    let expected = match input {
        Some(input) => by_sentry(&text, &on_art(input)?)?,
        None => expected,
    };
    compare(app, "Sentry", &expected, &by_sentry(&text, &printed)?)
}

fn on_art(app: &App) -> Result<String> {
    let mut command = tools::command(tools::art("bin/dalvikvm")?);
    tools::run(command.arg("-cp").arg(&app.dex).arg("Crashes"))
}

pub fn by_r8(mapping: &Path, printed: &str) -> Result<String> {
    let trace = tempfile::NamedTempFile::new()?;
    fs::write(&trace, printed)?;
    let retracer = match mapping.extension().is_some_and(|it| it == "prt") {
        true => text(tools::in_repository("tests/art/java/RetracePartitions.java")),
        false => "com.android.tools.r8.retrace.Retrace".into(),
    };
    tools::run(with_r8()?.arg(retracer).arg(mapping).arg(trace.path()))
}

fn partition(mapping: &Path, folder: &Path) -> Result<PathBuf> {
    let path = folder.join("r8.prt");
    let mut command = with_r8()?;
    command.args(["com.android.tools.r8.retrace.Partition", "--output"]).arg(&path);
    tools::run(command.arg(mapping))?;
    Ok(path)
}

fn with_r8() -> Result<Command> {
    let mut command = tools::command("java");
    command.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(tools::r8()?);
    Ok(command)
}

fn by_sentry(mapping: &str, printed: &str) -> Result<String> {
    let mapper = ProguardMapper::from(mapping);
    let mut retraced = String::new();
    for text in printed.replace("\njava.", "\n\0java.").split('\0') {
        let trace = StackTrace::try_parse(text.as_bytes()).ok_or("Sentry cannot read the trace")?;
        retraced += &format!("{}\n", trace.exception().ok_or("the trace has no exception")?);
        let trace = mapper.remap_stacktrace_typed(&trace);
        let frames = trace.frames().iter().filter(|frame| !frame.method_synthesized());
        retraced.extend(frames.map(|frame| format!("{frame}\n")));
    }
    Ok(own_frames(&retraced))
}

/// The libraries of the two runtimes differ, and the JVM hides the classes of lambdas. A helper's
/// frame counts, since a retracer has to drop it.
fn own_frames(traces: &str) -> String {
    let is_own = |line: &&str| {
        line.starts_with("at $") || (line.starts_with("at Crashes") && !line.contains("$$External"))
    };
    let lines = traces.lines().map(str::trim).filter(|line| line.ends_with(THROWN) || is_own(line));
    lines.collect::<Vec<_>>().join("\n")
}

fn compare(app: &App, retracer: &str, expected: &str, found: &str) -> Result {
    if expected.contains(THROWN) && expected == found {
        return Ok(());
    }
    let dex = app.dex.display();
    Err(format!("{retracer} retraces {dex} to\n{found}\n\nand not to\n{expected}").into())
}
