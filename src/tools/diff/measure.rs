//! The sizes of one build, by the names of its source.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::places::Place;
use crate::archive::{Archive, DeflateCost};
use crate::audit::attribution;
use crate::dex::section_extents;
use crate::emit::bundle::Bundle;
use crate::emit::mappings::{self, MappingFile, Sources};
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::input::mapping_files;
use crate::mapping::split_package;
use crate::options::Options;
use crate::program::Item;
use crate::report::Size;

pub type Table = BTreeMap<String, Size>;

/// A method has its code. A class has its methods, its definition and its list of members.
#[derive(Default)]
pub struct Build {
    pub archive: Option<Size>,
    pub contents: Table,
    pub sections: Table,
    pub packages: Table,
    pub classes: Table,
    pub methods: Table,
    /// The dex's map id, if its mapping was not found.
    pub unmapped_id: Option<String>,
}

impl Build {
    /// The mapping may also lie near the `other` input, if both have the same.
    pub fn measure(input: &Path, mapping: Option<&Path>, other: &Path) -> Result<Build, Error> {
        let opened =
            OpenInputs::open(&Options { inputs: vec![input.into()], ..Options::default() })?;
        let files = opened.unpack()?;
        let program = files.load()?;
        let ids = mapping_files::ids_in(&program);
        let bundle = opened.parts.archive().filter(|it| it.is_bundle());
        let bundle = bundle.map(|it| Bundle::read(it, &files.dex)).transpose()?;
        let nearby = || [input, other].into_iter().find_map(|it| mapping_files::near(it, &ids));
        let has_own = bundle.as_ref().is_some_and(Bundle::has_mapping);
        let path = mapping.map(PathBuf::from).or_else(|| (!has_own).then(nearby)?);
        let file = Bundle::choose_mapping(path.as_deref(), bundle.as_ref());
        let mapping = file.map(MappingFile::read).transpose()?;
        mappings::check_fit(mapping.as_ref(), &program)?;

        let unmapped_id = ids.into_iter().next().filter(|_| mapping.is_none());
        let mut build = Build { unmapped_id, ..Build::default() };
        let archives: Option<Vec<_>> =
            opened.parts.all.iter().map(|it| it.archive().filter(|it| it.is_app())).collect();
        archives.iter().flatten().try_for_each(|archive| build.add_archive(archive))?;
        let costs: Vec<_> = files.dex.par_iter().map(|it| DeflateCost::new(&it.bytes)).collect();
        let sources = Sources { mapping: mapping.as_ref(), program: &program };
        for (file, (input, cost)) in files.dex.iter().zip(&costs).enumerate() {
            build.add_dex(sources, file, &input.bytes, cost);
        }
        Ok(build)
    }

    fn add_archive(&mut self, archive: &Archive) -> Result<(), Error> {
        let whole = self.archive.get_or_insert_default();
        whole.raw += archive.file_size();
        for entry in archive.downloads()? {
            whole.deflated += entry.deflated;
            let size = Size { raw: entry.packed, deflated: entry.deflated };
            *self.contents.entry(entry.kind.into()).or_default() += size;
        }
        Ok(())
    }

    fn add_dex(&mut self, sources: Sources<'_>, file: usize, bytes: &[u8], cost: &DeflateCost) {
        let (program, size) = (sources.program, |it: Range<usize>| Size {
            raw: it.len() as u64,
            deflated: cost.of(&it) as u64,
        });
        for (name, extent) in section_extents(bytes) {
            *self.sections.entry(name.into()).or_default() += size(extent);
        }
        // An item that several methods share counts for the first.
        let mut items = BTreeSet::new();
        let extents = program.files[file].class_extents(bytes);
        for (class, extents) in program.classes_in(file).iter().zip(extents) {
            let declarer = attribution::declarer(sources, Item::Class(class.ty));
            self.add_to_class(&Place::of(&declarer, "").class, extents.into_iter().map(size).sum());
            for method in &class.methods {
                let extent = method.code.as_ref().map(|code| code.extent());
                let Some(Range { start, end }) = extent.filter(|it| items.insert(it.start)) else {
                    continue;
                };
                let shares = attribution::shares(sources, method);
                for (share, part) in attribution::divide_code(&shares, end - start) {
                    let (place, size) = (
                        Place::of(&share.class, &share.method),
                        size(start + part.start..start + part.end),
                    );
                    self.add_to_class(&place.class, size);
                    *self.methods.entry(place.method).or_default() += size;
                }
            }
        }
    }

    fn add_to_class(&mut self, class: &str, size: Size) {
        let package = match split_package(class).0 {
            "" if class == attribution::HELPERS => class,
            "" => "(default)",
            package => package,
        };
        *self.packages.entry(package.into()).or_default() += size;
        *self.classes.entry(class.into()).or_default() += size;
    }
}
