//! Which dex file each class is written to. Until the passes are done, a class has only a wish.

use rayon::prelude::*;

use super::Program;
use crate::dex::{self, Class, FileInfo, IdKind, IdSet, WriteError, WriteOptions};

impl<'a> Program<'a> {
    pub fn classes_in(&self, file: usize) -> &[Class<'a>] {
        let start = |file| self.classes.partition_point(|class| class.file < file);
        &self.classes[start(file)..start(file + 1)]
    }

    /// The classes of each file, in the files' order.
    pub fn classes_by_file(&self) -> Vec<&[Class<'a>]> {
        (0..self.files.len()).map(|file| self.classes_in(file)).collect()
    }

    pub fn write(&self, file: usize, options: WriteOptions) -> Result<Vec<u8>, WriteError> {
        dex::write(&self.names, &self.files[file], self.classes_in(file), options)
    }

    /// Moves classes out of each file that is over a limit: to the last file of the module if that
    /// has room, else to a new one. Startup classes are the last to go. Returns how many moved.
    ///
    /// A class that is over a limit by itself ends up alone, for the writer to refuse.
    pub fn fit_files(&mut self) -> usize {
        let files = (0..self.files.len()).into_par_iter().with_max_len(1);
        let full: Vec<_> = files.filter(|&file| !self.fits(file, self.classes_in(file))).collect();
        let mut moved = 0;
        for file in full {
            let mut surplus = self.fill(file, Vec::new());
            moved += surplus.len();
            self.is_restructured |= moved > 0;
            while !surplus.is_empty() {
                surplus = self.rehouse(file, surplus);
            }
        }
        moved
    }

    fn fits(&self, file: usize, classes: &[Class<'_>]) -> bool {
        let within = |count: &dyn Fn(IdKind) -> usize| {
            IdKind::ALL.into_iter().all(|kind| count(kind) <= self.id_limit(file, kind))
        };
        // Most apps have too few names in all to fill one file.
        within(&|kind| self.names.count(kind)) || {
            let references = IdSet::of(&self.names, &self.files[file], classes);
            within(&|kind| references.count(kind))
        }
    }

    /// Leaves the file as many of its own classes and `more` as fit, but at least one, and returns
    /// the others.
    fn fill(&mut self, file: usize, more: Vec<Class<'a>>) -> Vec<Class<'a>> {
        let own = self.classes.extract_if(.., |class| class.file == file);
        let mut numbered: Vec<_> = own.chain(more).enumerate().collect();
        numbered.sort_by_cached_key(|(_, class)| !self.is_startup_class(class));
        let (places, mut classes): (Vec<_>, Vec<_>) = numbered.into_iter().unzip();
        let counts: Vec<_> = (2..=classes.len()).collect();
        let count = 1 + counts.partition_point(|&count| self.fits(file, &classes[..count]));
        let surplus = classes.split_off(count.min(classes.len()));
        let mut staying: Vec<_> = places.into_iter().zip(classes).collect();
        staying.sort_by_key(|&(place, _)| place);
        self.classes.extend(staying.into_iter().map(|(_, class)| Class { file, ..class }));
        self.classes.sort_by_key(|class| class.file);
        surplus
    }

    /// Finds a file for classes of `source`, and returns those that even a new one cannot take.
    fn rehouse(&mut self, source: usize, classes: Vec<Class<'a>>) -> Vec<Class<'a>> {
        let (module, version) = (self.module(source), self.files[source].version);
        let last = (source + 1..self.files.len()).rfind(|&file| self.module(file) == module);
        let has_room = |&last: &usize| {
            !self.is_for_startup(last)
                && self.fits(last, &[self.classes_in(last), &classes].concat())
        };
        let file = last.filter(has_room).unwrap_or_else(|| {
            self.modules.resize(self.files.len(), 0);
            self.modules.push(module);
            self.files.push(FileInfo::new(version, self.files[source].markers.clone()));
            self.files.len() - 1
        });
        self.files[file].version = version.max(self.files[file].version);
        self.fill(file, classes)
    }
}
