//! The parts of an app: what is read from one place and written to one.
//!
//! | Input | Parts |
//! |---|---|
//! | An APK, bundle, zip or jar | That archive. A bundle has all of its modules in one part |
//! | Dex files and directories | All of them together |
//! | Either, with `--feature` | That, and then each feature |
//! | Split APKs | The base, and then the others by their names as splits |

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::archive::{self, Archive, Input, Split};
use crate::error::{Error, usage};
use crate::options::{Options, name_of};

pub struct Parts {
    /// The base comes first.
    pub all: Vec<Part>,
    /// Whether they are APKs that go into one directory.
    pub are_splits: bool,
}

pub struct Part {
    pub inputs: Vec<Input>,
    /// The name of its file or directory, which its output gets too.
    pub name: OsString,
    pub split: Split,
}

impl Parts {
    pub fn open(options: &Options) -> Result<Parts, Error> {
        let (mut inputs, mut has_directory_of_apks) = (Vec::new(), false);
        for path in &options.inputs {
            let apks = archive::apks_in(path)?;
            has_directory_of_apks |= !apks.is_empty();
            for path in if apks.is_empty() { vec![path.clone()] } else { apks } {
                inputs.push(Input::open(&path)?);
            }
        }
        if inputs.is_empty() {
            return Err(Error::Usage(
                "there is no input. Name an APK, bundle, zip or jar, or dex files and directories"
                    .into(),
            ));
        }
        let are_apks = inputs.iter().all(|it| it.archive().is_some_and(Archive::is_apk));
        let are_splits = are_apks && (inputs.len() > 1 || has_directory_of_apks);
        let mut all = if are_splits { splits(inputs)? } else { vec![base(inputs)?] };
        all[0].archive().map(Archive::require_dex).transpose()?;

        for path in &options.feature {
            if are_splits || all[0].archive().is_some_and(Archive::is_bundle) {
                return Err(usage(path, "the input has its own features. Leave out --feature"));
            }
            all.push(feature(path)?);
        }
        let named = &all[usize::from(!are_splits)..];
        for (position, part) in named.iter().enumerate() {
            if named[..position].iter().any(|it| it.name.eq_ignore_ascii_case(&part.name)) {
                let problem = "is the name of two inputs, and would be that of their outputs. \
                               Rename one of them";
                return Err(usage(part.name.as_ref(), problem));
            }
        }
        Ok(Parts { all, are_splits })
    }

    /// The base, if it is an archive.
    pub fn archive(&self) -> Option<&Archive> {
        self.all[0].archive()
    }

    /// A split that the APKs show to be missing: the base, or a feature that has components.
    pub fn missing_split(&self) -> Option<&str> {
        let base = &self.all[0].split;
        if base.name.is_some() {
            return Some("base");
        }
        let is_given =
            |name: &&String| self.all.iter().any(|it| it.split.name.as_ref() == Some(name));
        base.features.iter().find(|name| !is_given(name)).map(String::as_str)
    }
}

impl Part {
    fn new(path: &Path, inputs: Vec<Input>) -> Result<Part, Error> {
        let split = inputs[0].archive().map(Archive::split).transpose()?.unwrap_or_default();
        Ok(Part { name: name_of(path), inputs, split })
    }

    pub fn archive(&self) -> Option<&Archive> {
        self.inputs[0].archive()
    }

    fn path(&self) -> &Path {
        self.inputs[0].paths()[0]
    }
}

fn base(inputs: Vec<Input>) -> Result<Part, Error> {
    if let Some(archive) = inputs.iter().find_map(Input::archive).filter(|_| inputs.len() > 1) {
        return Err(usage(
            archive.path(),
            "an archive must be the only input, unless all are split APKs of one app. Pass the \
             others with --feature or --lib, or in runs of their own",
        ));
    }
    let path = inputs[0].paths()[0].to_owned();
    Part::new(&path, inputs)
}

fn feature(path: &Path) -> Result<Part, Error> {
    let input = Input::open_even_if_empty(path)?;
    let is_archive = archive::is_archive_path(path) && !path.is_dir();
    if !(path.is_dir() || is_archive) || input.archive().is_some_and(Archive::is_bundle) {
        return Err(usage(path, "is no feature. Pass --feature a directory, zip or jar of dex"));
    }
    Part::new(path, vec![input])
}

fn splits(apks: Vec<Input>) -> Result<Vec<Part>, Error> {
    let paths: Vec<PathBuf> = apks.iter().map(|it| it.paths()[0].to_owned()).collect();
    let parts = paths.iter().zip(apks).map(|(path, apk)| Part::new(path, vec![apk]));
    let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
    parts.sort_by(|left, right| left.split.name.cmp(&right.split.name));

    let base = &parts[0];
    if base.split.name.is_some() {
        return Err(usage(base.path(), "is a split, and no input is its base. Add the base APK"));
    }
    for [before, part] in parts.array_windows() {
        if part.split.package != base.split.package {
            let base = base.path().display();
            return Err(usage(
                part.path(),
                &format!("is of another app than {base}. Leave it out"),
            ));
        }
        if part.split.name == before.split.name {
            let problem = format!(
                "is the {} as well as {}. Pass the APKs that one device gets, or the app bundle",
                part.split.name.as_ref().map_or("base".into(), |name| format!("split {name}")),
                before.path().display()
            );
            return Err(usage(part.path(), &problem));
        }
    }
    Ok(parts)
}
