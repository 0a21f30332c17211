//! The classes that a program runs against, of which only the declarations matter.
//!
//! An app names a few hundred of the platform's many thousand classes. Only those and their
//! supertypes are declared, since every name that is interned takes a place in many tables.

use std::borrow::Cow;

use cafebabe::{ClassFile, ParseError, ParseOptions};
use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::declare;
use super::summary::{ClassSummary, ClassTable, Origin};
use crate::dex::{Access, Class, IdKind, LibraryFile, Names, ReadError, TypeId};
use crate::platform;

/// ClassTable of library classes.
#[derive(Default)]
pub struct Library {
    pub(super) classes: ClassTable,
}

/// A file of a library.
#[derive(Clone, Copy)]
pub enum Binary<'a> {
    Class(&'a [u8]),
    Dex(&'a [u8]),
}

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    /// `file` is its position among those given.
    #[error("not a valid class file: {reason}")]
    Class { file: usize, reason: ParseError },
    #[error(transparent)]
    Dex(#[from] ReadError),
}

type Descriptor<'a> = Cow<'a, [u8]>;

enum Opened<'a> {
    Class(&'a [u8]),
    Dex(Box<LibraryFile<'a>>),
}

impl Library {
    /// The classes that `names` has a type for, the core classes, and all that is above them. Of
    /// two with one name the first is kept, as on a class path.
    pub fn read<'a>(names: &mut Names<'a>, files: &[Binary<'a>]) -> Result<Library, LibraryError> {
        let opened: Vec<_> = files.par_iter().enumerate().map(open).collect();
        let (mut files, mut places) = (Vec::new(), FxHashMap::default());
        for (file, opened) in opened.into_iter().enumerate() {
            let (opened, descriptors) = opened?;
            for (place, descriptor) in descriptors.into_iter().enumerate() {
                places.entry(descriptor).or_insert((file, place));
            }
            files.push(opened);
        }

        // Passes bring in core classes that the program has not named.
        declare::parse(names, platform::CORE_CLASSES);
        let mut wanted: Vec<_> = (0..names.count(IdKind::Type)).map(TypeId::new).collect();
        let mut library = Library::default();
        while let Some(ty) = wanted.pop() {
            let Some((file, place)) = places.remove(names.descriptor(ty)) else { continue };
            let class = match &mut files[file] {
                Opened::Class(bytes) => declare_class(names, &parse(file, bytes)?),
                Opened::Dex(dex) => dex.class(names, place)?,
            };
            wanted.extend(class.superclass.iter().chain(&class.interfaces));
            library.add(names, &class);
        }
        Ok(library)
    }

    pub(super) fn add(&mut self, names: &Names<'_>, class: &Class<'_>) {
        self.classes.insert(ClassSummary::new(names, class, Origin::Library));
    }
}

/// Also gives the descriptors of the file's classes.
fn open<'a>(
    (file, &binary): (usize, &Binary<'a>),
) -> Result<(Opened<'a>, Vec<Descriptor<'a>>), LibraryError> {
    Ok(match binary {
        Binary::Class(bytes) => {
            let descriptor = declare::mutf8(&format!("L{};", parse(file, bytes)?.this_class));
            (Opened::Class(bytes), vec![descriptor.into()])
        }
        Binary::Dex(bytes) => {
            let dex = LibraryFile::open(file, bytes)?;
            let descriptors = dex.descriptors()?.into_iter().map(Cow::from).collect();
            (Opened::Dex(Box::new(dex)), descriptors)
        }
    })
}

fn parse(file: usize, bytes: &[u8]) -> Result<ClassFile<'_>, LibraryError> {
    cafebabe::parse_class_with_options(bytes, ParseOptions::default().parse_bytecode(false))
        .map_err(|reason| LibraryError::Class { file, reason })
}

fn declare_class(names: &mut Names<'_>, file: &ClassFile<'_>) -> Class<'static> {
    let access = |bits: u16| Access::from_bits_retain(bits.into());
    let mut ty = |name: &str| declare::ty(names, &format!("L{name};"));
    let mut class = declare::class(ty(&file.this_class), access(file.access_flags.bits()));
    class.superclass = file.super_class.as_deref().map(&mut ty);
    class.interfaces = file.interfaces.iter().map(|name| ty(name)).collect();
    for field in &file.fields {
        let (access, ty) = (access(field.access_flags.bits()), field.descriptor.to_string());
        declare::add_field(names, &mut class, access, &field.name, &ty);
    }
    for method in &file.methods {
        let params: Vec<_> = method.descriptor.parameters.iter().map(ToString::to_string).collect();
        let (params, access) =
            (params.iter().map(String::as_str), access(method.access_flags.bits()));
        let returns = method.descriptor.return_type.to_string();
        declare::add_method(names, &mut class, access, &method.name, params, &returns);
    }
    class
}
