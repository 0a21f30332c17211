//! Compiles programs to dex. Results are kept under a hash of all that went into them, and one JVM
//! runs every compiler.

use crate::program::{Build, Compiler, Language, Program, Source};
use crate::{Result, tools};
use sha1::{Digest, Sha1};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

pub struct Compiled {
    pub dex: PathBuf,
    /// Dex that the program needs when it runs, and that Dexhone does not change.
    pub libraries: Vec<PathBuf>,
}

pub fn compile(program: &Program, build: Build) -> Result<Compiled> {
    let support = javac(&support_sources(), &[])?;
    let mut libraries = vec![dex_library(&support)?];
    let sources = &program.sources;
    let mut class_path = vec![support];
    let mut inputs = Vec::new();
    match program.language {
        Language::Smali => return Ok(Compiled { dex: smali(sources, build)?, libraries }),
        Language::Java => inputs.push(javac(sources, &class_path)?),
        Language::Kotlin => {
            let runtime = tools::kotlin("stdlib")?;
            class_path.push(tools::kotlin("annotations")?);
            let with_runtime: Vec<_> = class_path.iter().chain([&runtime]).cloned().collect();
            inputs.push(kotlinc(sources, &with_runtime)?);
            // R8 inlines the standard library and keeps little of it. D8 would only copy it.
            if build.compiler == Compiler::R8 {
                inputs.push(runtime);
            } else {
                libraries.push(dex_library(&runtime)?);
                class_path.push(runtime);
            }
        }
    }
    Ok(Compiled { dex: dex(&program.name, program.rules, &inputs, &class_path, build)?, libraries })
}

fn support_sources() -> [Source; 2] {
    [
        ("Runner.java", include_str!("java/Runner.java")),
        ("Trace.java", include_str!("java/Trace.java")),
    ]
    .map(|(file_name, text)| Source { file_name: file_name.into(), text: text.into() })
}

pub fn javac(sources: &[Source], class_path: &[PathBuf]) -> Result<PathBuf> {
    let class_path = text(env::join_paths(class_path)?);
    let command = ["javac", "--release", "11", "-g", "-cp", &class_path, "-d", "{}/classes"];
    let classes = step(&command, sources)?.join("classes");
    Ok(step(&["jar", "cfM", "{}/classes.jar", "-C", &text(classes), "."], &[])?.join("classes.jar"))
}

fn kotlinc(sources: &[Source], class_path: &[PathBuf]) -> Result<PathBuf> {
    let class_path = text(env::join_paths(class_path)?);
    let command =
        ["kotlinc", "-no-stdlib", "-no-reflect", "-cp", &class_path, "-d", "{}/classes.jar"];
    Ok(step(&command, sources)?.join("classes.jar"))
}

fn smali(sources: &[Source], build: Build) -> Result<PathBuf> {
    Ok(step(&["smali", &build.min_api.to_string(), "{}/classes.dex"], sources)?.join("classes.dex"))
}

pub fn dex_library(jar: &Path) -> Result<PathBuf> {
    dex("", "", &[jar.to_owned()], &[], Build { compiler: Compiler::D8Release, min_api: 29 })
}

fn dex(
    entry: &str,
    more_rules: &str,
    inputs: &[PathBuf],
    class_path: &[PathBuf],
    build: Build,
) -> Result<PathBuf> {
    let (min_api, library) = (build.min_api.to_string(), text(tools::java_base()?));
    let (inputs, class_path): (Vec<_>, Vec<_>) =
        (inputs.iter().map(text).collect(), class_path.iter().map(text).collect());
    let mut rules = Vec::new();
    let mut command = match build.compiler {
        Compiler::D8Debug => vec!["d8", "--debug"],
        Compiler::D8Release => vec!["d8", "--release"],
        Compiler::R8 => {
            // The second rule only stops R8 from making helpers public, and so into tests.
            let text = format!(
                "-keep class {entry} {{ public static <methods>; }}\n\
                 -keepclassmembers,allowshrinking,allowoptimization,allowobfuscation \
                 class {entry} {{ !public <methods>; }}\n{more_rules}"
            );
            rules.push(Source { file_name: "keep.pro".into(), text });
            vec!["r8", "--pg-map-output", "{}/mapping.txt"]
        }
        Compiler::Smali => unreachable!("smali takes no class files"),
    };
    command.extend(["--min-api", &min_api, "--lib", &library, "--output", "{}"]);
    command.extend(class_path.iter().flat_map(|jar| ["--classpath", jar]));
    command.extend(inputs.iter().map(String::as_str));
    command.extend(rules.first().map(|_| "--pg-conf"));
    Ok(step(&command, &rules)?.join("classes.dex"))
}

/// Runs a command of `Compilers.java` in a new folder, for which `{}` stands, unless that folder is
/// there already. The sources are written into it, and their paths end the command.
pub fn step(command: &[&str], sources: &[Source]) -> Result<PathBuf> {
    static TOOLS_HASH: LazyLock<Result<Vec<u8>>> = LazyLock::new(hash_tools);
    static COMPILERS: Mutex<Option<Child>> = Mutex::new(None);

    let mut hash = Sha1::new_with_prefix(TOOLS_HASH.clone()?);
    let contents = sources.iter().flat_map(|source| [&*source.file_name, &*source.text]);
    for part in command.iter().copied().chain(contents) {
        hash.update(part.len().to_le_bytes());
        hash.update(part);
    }
    let name: String = hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    let folder = tools::workspace("compiled").join(name);
    if folder.exists() {
        return Ok(folder);
    }
    let mut compilers = COMPILERS.lock()?;
    // Another test may have made it while this one waited.
    if folder.exists() {
        return Ok(folder);
    }

    fs::create_dir_all(tools::workspace("compiled"))?;
    let unfinished = tempfile::tempdir_in(tools::workspace("compiled"))?;
    let mut words: Vec<_> =
        command.iter().map(|word| word.replace("{}", &text(unfinished.path()))).collect();
    for source in sources {
        words.push(text(source.write_into(unfinished.path())?));
    }
    let jvm = match &mut *compilers {
        Some(jvm) => jvm,
        None => compilers.insert(start_compilers()?),
    };
    request(jvm, &words)?;
    fs::rename(unfinished.keep(), &folder)?;
    Ok(folder)
}

fn hash_tools() -> Result<Vec<u8>> {
    let hash = Sha1::new()
        .chain_update(fs::read(tools::r8()?)?)
        .chain_update(include_str!("../../scripts/tools.tsv"))
        .chain_update(include_str!("java/Compilers.java"));
    Ok(hash.finalize().to_vec())
}

/// The JVM ends with this process, which closes its input.
fn start_compilers() -> Result<Child> {
    let kotlin = ["compiler", "stdlib", "reflect", "script-runtime", "trove4j", "annotations"];
    let smali = ["smali", "smali-util", "dexlib2", "guava", "antlr3-runtime"];
    let jars = [tools::r8()]
        .into_iter()
        .chain(kotlin.map(tools::kotlin))
        .chain(smali.map(tools::debian_jar));
    Command::new("java")
        // The run is too short for the optimizing JIT to repay its cost. Without that, the room for
        // code would be too small for all the compilers, which would be compiled again and again.
        .args(["-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m"])
        .args(["-XX:+UseSerialGC", "-Xms512m", "-cp"])
        .arg(env::join_paths(jars.collect::<Result<Vec<_>>>()?)?)
        .arg(tools::in_repository("tests/art/java/Compilers.java"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("java does not start ({error}): {}", tools::CURE).into())
}

fn request(jvm: &mut Child, words: &[String]) -> Result {
    writeln!(jvm.stdin.as_mut().unwrap(), "{}", words.join("\t"))?;
    let mut reply = Vec::new();
    BufReader::new(jvm.stdout.as_mut().unwrap()).read_until(0, &mut reply)?;
    if reply != b"ok\0" {
        return Err(format!("{} failed:\n{}", words[0], String::from_utf8_lossy(&reply)).into());
    }
    Ok(())
}

pub fn text(path: impl AsRef<Path>) -> String {
    path.as_ref().display().to_string()
}
