//! The classes that a program runs against, of which only the declarations matter.

use cafebabe::{ParseError, ParseOptions};
use rayon::prelude::*;

use super::declare;
use super::summary::{Origin, Summaries, Summary};
use crate::dex::{Access, DexFile, Names};

/// Summaries of library classes. Of two with one name the first is kept, as on a class path.
#[derive(Default)]
pub struct Library {
    pub(super) classes: Summaries,
}

#[derive(Debug, thiserror::Error)]
#[error("not a valid class file: {reason}")]
pub struct ClassFileError {
    /// Which of the given files it is.
    pub index: usize,
    reason: ParseError,
}

impl Library {
    pub fn add_dex(&mut self, names: &Names<'_>, file: &DexFile<'_>) {
        for class in &file.classes {
            self.classes.insert(Summary::new(names, class, Origin::Library));
        }
    }

    /// Parses the files in parallel, and adds them in order.
    pub fn add_class_files(
        &mut self,
        names: &mut Names<'_>,
        files: &[impl AsRef<[u8]> + Sync],
    ) -> Result<(), ClassFileError> {
        let outlines: Vec<_> = files.par_iter().map(|file| Outline::parse(file.as_ref())).collect();
        for (index, outline) in outlines.into_iter().enumerate() {
            let outline = outline.map_err(|reason| ClassFileError { index, reason })?;
            self.classes.insert(outline.intern(names));
        }
        Ok(())
    }
}

/// The declarations of a class file as descriptors, which can cross threads.
struct Outline {
    access: Access,
    descriptor: String,
    superclass: Option<String>,
    interfaces: Vec<String>,
    /// Flags, name and type.
    fields: Vec<(Access, String, String)>,
    /// Flags, name, parameters and result.
    methods: Vec<(Access, String, Vec<String>, String)>,
}

impl Outline {
    fn parse(bytes: &[u8]) -> Result<Outline, ParseError> {
        let mut options = ParseOptions::default();
        let file = cafebabe::parse_class_with_options(bytes, options.parse_bytecode(false))?;
        let access = |bits: u16| Access::from_bits_retain(bits.into());
        let fields = file.fields.iter().map(|field| {
            let ty = field.descriptor.to_string();
            (access(field.access_flags.bits()), field.name.to_string(), ty)
        });
        let methods = file.methods.iter().map(|method| {
            let params = method.descriptor.parameters.iter().map(ToString::to_string).collect();
            let returns = method.descriptor.return_type.to_string();
            (access(method.access_flags.bits()), method.name.to_string(), params, returns)
        });
        Ok(Outline {
            access: access(file.access_flags.bits()),
            descriptor: format!("L{};", file.this_class),
            superclass: file.super_class.as_ref().map(|name| format!("L{name};")),
            interfaces: file.interfaces.iter().map(|name| format!("L{name};")).collect(),
            fields: fields.collect(),
            methods: methods.collect(),
        })
    }

    fn intern(&self, names: &mut Names<'_>) -> Summary {
        let mut class = declare::class(declare::ty(names, &self.descriptor), self.access);
        class.superclass = self.superclass.as_ref().map(|name| declare::ty(names, name));
        class.interfaces = self.interfaces.iter().map(|name| declare::ty(names, name)).collect();
        for (access, name, ty) in &self.fields {
            declare::add_field(names, &mut class, *access, name, ty);
        }
        for (access, name, params, returns) in &self.methods {
            let params = params.iter().map(String::as_str);
            declare::add_method(names, &mut class, *access, name, params, returns);
        }
        Summary::new(names, &class, Origin::Library)
    }
}
