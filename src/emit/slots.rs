//! Which dex files the output has, in what order, and under what names.

use crate::archive::{self, InputFile};
use crate::input::homes::Home;
use crate::program::Program;

/// The place of one of the program's files in the output.
#[derive(Clone)]
pub struct Slot {
    /// Its index in `Program::files`.
    pub file: usize,
    /// Its index among the inputs, unless the run added it.
    pub origin: Option<usize>,
    pub part: usize,
    pub module: u16,
    pub name: String,
    /// Whether the entry of that name in the input archive was another file, or none.
    pub is_renamed: bool,
    /// The input whose entry says how to pack this file.
    pub model: usize,
}

/// Slots for `files`, by module. In a part that `keeps_layout`, files stay in the directories of
/// its archive, and close up but for a gap that it had. In any other, all are numbered in a row.
pub fn assign(
    program: &Program<'_>,
    mut files: Vec<usize>,
    (inputs, homes): (&[InputFile<'_>], &[Home]),
    keeps_layout: impl Fn(usize) -> bool,
) -> Vec<Slot> {
    let model = |file: usize| {
        let sibling = || (0..inputs.len()).rfind(|&it| program.module(it) == program.module(file));
        if file < inputs.len() { file } else { sibling().unwrap_or(0) }
    };
    // The inputs are in order already, and a new file follows the last of its module.
    files.sort_by_key(|&file| (model(file), file));

    let mut slots: Vec<Slot> = Vec::new();
    for file in files {
        let (module, model) = (program.module(file), model(file));
        let (part, keeps_layout) = (homes[model].part, keeps_layout(homes[model].part));
        let earlier = &slots[slots.partition_point(|it| it.part < part)..];
        let mut name = archive::dex_name(earlier.len());
        if keeps_layout {
            let (directory, own) = archive::split_entry_name(&inputs[model].name);
            let previous =
                earlier.last().filter(|it| archive::split_entry_name(&it.name).0 == directory);
            let number = |name| archive::dex_number(name).unwrap_or(0);
            let mut next =
                previous.map_or(0, |it| number(archive::split_entry_name(&it.name).1)) + 1;
            if homes[model].gap.is_some() {
                let is_first = previous.is_none_or(|it| it.module != module);
                next = number(own).max(next + usize::from(is_first));
            }
            name = format!("{directory}{}", archive::dex_name(next - 1));
        }
        let origin = Some(file).filter(|&file| file < inputs.len());
        let is_renamed = keeps_layout && origin.is_none_or(|origin| inputs[origin].name != name);
        slots.push(Slot { file, origin, part, module, name, is_renamed, model });
    }
    slots
}

/// The files that have classes, and the first of a module that has none: an APK needs a
/// `classes.dex`, and bundletool refuses a module that declares code and has no dex.
pub fn files_in_use(program: &Program<'_>) -> Vec<usize> {
    let files = 0..program.files.len();
    let has_classes = |file: usize| !program.classes_in(file).is_empty();
    let is_needed = |&file: &usize| {
        let mut siblings = files.clone().filter(|&it| program.module(it) == program.module(file));
        has_classes(file) || siblings.all(|sibling| sibling >= file && !has_classes(sibling))
    };
    files.clone().filter(is_needed).collect()
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::dex::Names;
    use crate::input::homes::missing_before;

    /// Each file is its input's name or `+`, its module, and whether it has a class.
    fn names(files: &[(&str, u16, bool)], keeps_layout: bool) -> String {
        let texts = files.iter().zip(0..).map(|(&(_, module, has_class), number)| {
            (module, if has_class { format!("class LA{number}; {{}}") } else { String::new() })
        });
        let program = Program::of_files(Names::default(), texts);
        let inputs = files.iter().filter(|file| file.0 != "+").map(|file| InputFile {
            name: file.0.into(),
            place: String::new(),
            bytes: Cow::Borrowed(&[]),
        });
        let inputs: Vec<_> = inputs.collect();
        let home =
            |it: usize| Home { part: 0, module: files[it].1, gap: missing_before(&inputs, it) };
        let homes: Vec<_> = (0..inputs.len()).map(home).collect();
        let slots = assign(&program, files_in_use(&program), (&inputs, &homes), |_| keeps_layout);
        slots.iter().map(|it| format!("{}={}", it.name, it.file)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_close_up_within_each_module_and_none_is_left_without_a_file() {
        let files = [
            ("base/dex/classes.dex", 0, false),
            ("base/dex/classes2.dex", 0, true),
            ("maps/dex/classes.dex", 1, false),
            ("maps/dex/classes2.dex", 1, false),
            ("+", 0, true),
        ];
        let expected = "base/dex/classes.dex=1 base/dex/classes2.dex=4 maps/dex/classes.dex=2";
        assert_eq!(names(&files, true), expected);
    }

    #[test]
    fn a_new_file_does_not_close_a_gap() {
        let files = [("classes.dex", 0, true), ("classes3.dex", 1, true), ("+", 0, true)];
        assert_eq!(names(&files[..2], true), "classes.dex=0 classes3.dex=1");
        assert_eq!(names(&files, true), "classes.dex=0 classes2.dex=2 classes4.dex=1");
        assert_eq!(names(&files, false), "classes.dex=0 classes2.dex=2 classes3.dex=1");
    }
}
