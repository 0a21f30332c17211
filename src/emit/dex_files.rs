//! From the optimized program to the output's dex files, each of them new or the input's own.
//!
//! While every file keeps its classes, names and lines, each is judged by itself, and one that is
//! no smaller keeps its input's bytes. Otherwise the new files stand or fall together.

use std::borrow::Cow;

use rayon::prelude::*;

use super::destination::Target;
use super::guard::{Accepted, Candidate};
use super::output_file::OutputFile;
use super::slots::{self, Slot};
use crate::archive::{Entry, InputFile};
use crate::dex::WriteOptions;
use crate::error::Error;
use crate::input::homes::Home;
use crate::options::{Choice, Options};
use crate::pipeline::progress::{Hook, Meter, Stage};
use crate::program::Program;
use crate::report::{Bytes, FileReport, Report, Size};
use crate::transform::Goal;

/// What the writing of every file depends on.
pub struct Rewrite<'r> {
    pub options: &'r Options,
    pub write_options: WriteOptions,
    pub targets: &'r [Target<'r>],
    pub inputs: &'r [InputFile<'r>],
    pub homes: &'r [Home],
    /// For each input, its size by `guard::estimate`.
    pub estimates: Vec<Size>,
    /// For each input, how many of its methods have new code.
    pub changed_methods: Vec<usize>,
    /// Whether no new file works with the others' inputs, or with the input's mapping.
    pub is_joint: bool,
}

pub struct Output<'r> {
    pub files: Vec<OutputFile<'r>>,
    /// Whether the files are all the input's, since the new ones were refused together.
    pub fell_back: bool,
    /// Whether any file is not the input's, or one of those is gone.
    pub has_new_dex: bool,
}

/// New files, and the inputs that they would replace.
struct Group {
    old: Vec<usize>,
    new: Vec<(Slot, Result<Vec<u8>, String>)>,
}

enum Refusal {
    NoSmaller,
    Faulty(String),
}

impl<'r> Rewrite<'r> {
    /// Writes the files in parallel, and reports their sizes and the methods that stay changed.
    pub fn run(
        &self,
        program: &Program<'_>,
        hook: Hook<'_>,
        report: &mut Report,
    ) -> Result<Output<'r>, Error> {
        let keeps_layout = |part: usize| self.targets[part].source.is_some();
        let assign = |files| slots::assign(program, files, (self.inputs, self.homes), keeps_layout);
        let old_slots = assign((0..self.inputs.len()).collect());
        let slots =
            if self.is_joint { assign(slots::files_in_use(program)) } else { old_slots.clone() };
        let keeps_input = self.options.choice == Choice::Input;
        let groups = if keeps_input { Vec::new() } else { self.write(program, &slots, hook) };
        let verdicts: Vec<_> =
            groups.into_par_iter().with_max_len(1).map(|group| self.judge(group)).collect();

        let (mut new_files, mut fell_back) = (Vec::new(), keeps_input);
        for verdict in verdicts {
            fell_back |= self.is_joint && verdict.is_err();
            match verdict {
                Ok(files) => new_files.extend(files),
                Err(refusal) => self.tell(refusal, report)?,
            }
        }
        let slots = if fell_back { old_slots } else { slots };
        let has_new_dex = !new_files.is_empty() || slots.len() < self.inputs.len();
        let mut new_files = new_files.into_iter().peekable();
        let files = slots.into_iter().map(|slot| {
            new_files.next_if(|new| new.slot.file == slot.file).unwrap_or_else(|| {
                let (bytes, size) = (&*self.inputs[slot.file].bytes, self.estimates[slot.file]);
                let sizes = Bytes { before: size, after: size };
                OutputFile { slot, bytes: Cow::Borrowed(bytes), entry: None, sizes }
            })
        });
        let files: Vec<_> = files.collect();
        self.record(&files, report);
        Ok(Output { files, fell_back, has_new_dex })
    }

    /// A file that comes out as it went in is in no group.
    fn write(&self, program: &Program<'_>, slots: &[Slot], hook: Hook<'_>) -> Vec<Group> {
        let meter = Meter::start(hook, Stage::Writing, slots.len());
        let forbidden = program.forbidden_references();
        let write = |slot: &Slot| {
            meter.stop_if_cancelled();
            let place = slot.origin.map_or(&slot.name, |origin| &self.inputs[origin].place);
            let bytes = match forbidden.iter().find(|(file, _)| *file == slot.file) {
                Some(&(_, class)) => Err(format!(
                    "{place}: would come to name {}, a class of another module",
                    program.names.show(class)
                )),
                None => program
                    .write(slot.file, self.write_options)
                    .map_err(|error| format!("{place}: {error}")),
            };
            meter.advance(1);
            let old = slot.origin.filter(|_| !slot.is_renamed).map(|it| &*self.inputs[it].bytes);
            (old.is_none() || old != bytes.as_deref().ok()).then(|| (slot.clone(), bytes))
        };
        // Files differ too much in size for any two to share a task.
        let new: Vec<_> = slots.par_iter().with_max_len(1).filter_map(write).collect();
        if !self.is_joint {
            return new
                .into_iter()
                .map(|it| Group { old: vec![it.0.file], new: vec![it] })
                .collect();
        }
        let is_replaced = |&input: &usize| {
            new.iter().any(|it| it.0.file == input) || slots.iter().all(|it| it.file != input)
        };
        let old: Vec<_> = (0..self.inputs.len()).filter(is_replaced).collect();
        if old.is_empty() && new.is_empty() { Vec::new() } else { vec![Group { old, new }] }
    }

    fn judge(&self, Group { old, new }: Group) -> Result<Vec<OutputFile<'r>>, Refusal> {
        let (slots, new): (Vec<_>, Vec<_>) = new.into_iter().unzip();
        let new = new.into_iter().collect::<Result<Vec<_>, _>>().map_err(Refusal::Faulty)?;
        let candidate = Candidate {
            old: old.iter().map(|&it| (&*self.inputs[it].bytes, self.estimates[it])).collect(),
            new: new.iter().map(Vec::as_slice).collect(),
            has_new_code: self.is_joint || old.iter().any(|&it| self.changed_methods[it] > 0),
        };
        let Options { goal, force_codegen, choice, .. } = *self.options;
        let may_grow = goal == Goal::Speed || force_codegen || choice == Choice::New;
        let accepted = if may_grow { Some(candidate.accept()) } else { candidate.judge() };
        let Accepted { before, after } = accepted.ok_or(Refusal::NoSmaller)?;

        let files = slots.into_par_iter().zip(new).zip(after).with_max_len(1);
        let files = files.map(|((slot, bytes), (after, deflated))| {
            let entry = self.targets[slot.part].source.map(|source| {
                let model = &self.inputs[slot.model].name;
                Entry::new(model, &bytes, deflated, Some(source)).renamed(&slot.name)
            });
            let position = old.iter().position(|&input| Some(input) == slot.origin);
            let sizes = Bytes { before: position.map(|it| before[it]).unwrap_or_default(), after };
            OutputFile { slot, bytes: Cow::Owned(bytes), entry, sizes }
        });
        let files: Vec<_> = files.collect();
        // The input may have been packed by a slower and better encoder.
        let packed_size = |&input: &usize| {
            self.targets[self.homes[input].part].source?.packed_size(&self.inputs[input].name)
        };
        let new = files.iter().flat_map(|file| &file.entry).map(Entry::packed_size);
        if !may_grow && new.sum::<usize>() > old.iter().filter_map(packed_size).sum() {
            return Err(Refusal::NoSmaller);
        }
        Ok(files)
    }

    fn tell(&self, refusal: Refusal, report: &mut Report) -> Result<(), Error> {
        let outcome = if self.is_joint {
            "The new files only work together, so all are left as they were"
        } else {
            "The file is left as it was"
        };
        match refusal {
            Refusal::Faulty(why) if self.options.force_codegen => return Err(Error::Failed(why)),
            Refusal::Faulty(why) => report.warn(format!("{why}. {outcome}")),
            Refusal::NoSmaller if self.is_joint => {
                report.warn(format!("the new dex was no smaller as a whole. {outcome}"));
            }
            Refusal::NoSmaller => {}
        }
        Ok(())
    }

    fn record(&self, files: &[OutputFile<'_>], report: &mut Report) {
        for OutputFile { slot, bytes, sizes, .. } in files {
            let unchanged = slot.origin.is_some_and(|origin| self.inputs[origin].bytes == *bytes);
            if !unchanged {
                report.methods.changed += self.changed_methods.get(slot.file).unwrap_or(&0);
            }
            let name = self.targets[slot.part].prefix.clone() + &slot.name;
            report.add_file(FileReport { name, bytes: *sizes, unchanged });
        }
        for input in
            (0..self.inputs.len()).filter(|&it| files.iter().all(|new| new.slot.file != it))
        {
            report.bytes.before += self.estimates[input];
            report.removed.files += 1;
        }
    }
}
