//! Test programs, and the ways in which each is compiled to dex.

use crate::tools;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

pub struct Program {
    /// Also the name of the class whose public static methods are called.
    pub name: String,
    pub language: Language,
    pub sources: Vec<Source>,
    pub builds: Vec<Build>,
    /// How many of its methods Dexhone may skip or revert.
    pub left_alone: u64,
    /// For R8, beyond those that keep the methods to call.
    pub rules: &'static str,
}

#[derive(Clone)]
pub struct Source {
    pub file_name: String,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Java,
    Kotlin,
    Smali,
}

#[derive(Clone, Copy)]
pub struct Build {
    pub compiler: Compiler,
    pub min_api: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    D8Debug,
    D8Release,
    R8,
    Smali,
}

/// Level 21 turns every device workaround on, and 29 turns most of them off. At 21, R8 shares line
/// tables between methods; at 29, it leaves them out.
const CLASS_FILE_BUILDS: [Build; 5] = [
    Build { compiler: Compiler::D8Debug, min_api: 21 },
    Build { compiler: Compiler::D8Debug, min_api: 29 },
    Build { compiler: Compiler::D8Release, min_api: 26 },
    Build { compiler: Compiler::R8, min_api: 21 },
    Build { compiler: Compiler::R8, min_api: 29 },
];

/// Each file or folder in `tests/programs` is a program.
pub fn on_disk() -> Vec<Program> {
    entries(&tools::in_repository("tests/programs"))
        .into_iter()
        .map(|path| {
            let files = if path.is_dir() { entries(&path) } else { vec![path.clone()] };
            let name = path.file_stem().unwrap().to_str().unwrap();
            Program::new(name, files.iter().map(|file| Source::read(file)).collect())
        })
        .collect()
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

impl Source {
    pub fn read(path: &Path) -> Source {
        Source {
            file_name: path.file_name().unwrap().to_str().unwrap().to_owned(),
            text: expand(&fs::read_to_string(path).unwrap()),
        }
    }

    /// The file's name may have folders in it.
    pub fn write_into(&self, folder: &Path) -> io::Result<PathBuf> {
        let path = folder.join(&self.file_name);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(&path, &self.text)?;
        Ok(path)
    }
}

/// Repeats the lines under a comment such as `// test repeat: 12`, with a number for `NTH`. They end
/// at an empty line, or with the block that the comment is in.
pub fn expand(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let (mut lines, mut expanded) = (text.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        expanded += line;
        let Some((_, count)) = line.split_once(" test repeat: ") else { continue };
        let continues = |next: &&str| !next.trim().is_empty() && indent(next) >= indent(line);
        let repeated: String = std::iter::from_fn(|| lines.next_if(continues)).collect();
        for copy in 0..count.trim().parse::<u32>().unwrap() {
            expanded += &repeated.replace("NTH", &copy.to_string());
        }
    }
    expanded
}

impl Program {
    pub fn new(name: &str, sources: Vec<Source>) -> Program {
        let language = match sources[0].file_name.rsplit('.').next() {
            Some("java") => Language::Java,
            Some("kt") => Language::Kotlin,
            Some("smali") => Language::Smali,
            _ => panic!("{} is not Java, Kotlin or smali", sources[0].file_name),
        };
        let builds = match language {
            Language::Java | Language::Kotlin => CLASS_FILE_BUILDS.to_vec(),
            Language::Smali => declared(&sources, "min-api")
                .unwrap_or(vec![21, 29])
                .into_iter()
                .map(|min_api| Build { compiler: Compiler::Smali, min_api })
                .collect(),
        };
        let left_alone = declared(&sources, "left-alone").map_or(0, |count| count[0].into());
        Program { name: name.to_owned(), language, sources, builds, left_alone, rules: "" }
    }

    /// The pass that the program is there to test, from a comment such as `// test changed-by: inline`.
    pub fn changed_by(&self) -> Option<&str> {
        directive(&self.sources, "changed-by")
    }

    pub fn single(file_name: &str, text: String) -> Program {
        let (name, _) = file_name.split_once('.').unwrap();
        Program::new(name, vec![Source { file_name: file_name.to_owned(), text }])
    }
}

/// The rest of the line of a comment such as `# test min-api: 26 29`.
pub fn directive<'s>(sources: &'s [Source], key: &str) -> Option<&'s str> {
    let marker = format!(" test {key}: ");
    sources.iter().find_map(|source| source.text.split_once(&marker))?.1.lines().next()
}

/// The numbers of a [`directive`].
pub fn declared(sources: &[Source], key: &str) -> Option<Vec<u32>> {
    Some(directive(sources, key)?.split_whitespace().map(|it| it.parse().unwrap()).collect())
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let compiler = match self.compiler {
            Compiler::D8Debug => "d8-debug",
            Compiler::D8Release => "d8-release",
            Compiler::R8 => "r8",
            Compiler::Smali => "smali",
        };
        write!(f, "{compiler}-{}", self.min_api)
    }
}
