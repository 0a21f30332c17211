//! Which module or library each class of the source came from, by the class files that R8 was given.

use std::path::{Path, PathBuf};
use std::{fs, iter};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::load::is_class_file;
use crate::archive::Tree;
use crate::error::Error;
use crate::options::Options;

#[derive(Default)]
pub struct Owners {
    names: Vec<String>,
    /// Indexes `names`.
    by_class: FxHashMap<String, usize>,
}

impl Owners {
    /// Of several that have a class, the first counts.
    pub fn read(options: &Options) -> Result<Owners, Error> {
        let mut all = options.owners.as_deref().map(read_list).transpose()?.unwrap_or_default();
        all.extend_from_slice(&options.own_classes);
        let classes: Vec<_> = all.par_iter().map(|(_, path)| classes_in(path)).collect();
        let mut owners = Owners::default();
        for ((name, _), classes) in all.into_iter().zip(classes) {
            for class in classes? {
                owners.by_class.entry(class).or_insert(owners.names.len());
            }
            owners.names.push(name);
        }
        Ok(owners)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// A nested class that a compiler has made goes with its outer one.
    pub fn of(&self, class: &str) -> Option<&str> {
        let mut names = iter::successors(Some(class), |name| Some(name.rsplit_once('$')?.0));
        Some(&self.names[*names.find_map(|name| self.by_class.get(name))?])
    }
}

/// Each line is `NAME=PATH`.
fn read_list(path: &Path) -> Result<Vec<(String, PathBuf)>, Error> {
    let shown = path.display();
    let text = fs::read_to_string(path).map_err(|error| {
        Error::Failed(format!(
            "{shown}: cannot be read: {error}. Check the path, and that the file is UTF-8 text"
        ))
    })?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lines = (1..).zip(text.split(['\n', '\r']).map(str::trim));
    let entry = |(number, line): (u32, &str)| {
        let parts = line.split_once('=').map(|(name, path)| (name.trim(), path.trim()));
        match parts.filter(|(name, path)| !name.is_empty() && !path.is_empty()) {
            Some((name, path)) => Ok((name.to_owned(), path.into())),
            None => Err(Error::Failed(format!(
                "{shown}:{number}: expected NAME=PATH. Give a module or library, and its jar or \
                 directory of class files"
            ))),
        }
    };
    lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')).map(entry).collect()
}

fn classes_in(path: &Path) -> Result<Vec<String>, Error> {
    let trees = Tree::open_all(iter::once(path))?;
    let files = trees.iter().flat_map(Tree::names).filter(|name| is_class_file(name));
    Ok(files.map(|name| name.trim_end_matches(".class").replace('/', ".")).collect())
}
