//! From classes to the bytes of a file.
//!
//! The ids in use are found and sorted first, which fixes every index and the size of all that
//! precedes the code. The code is then written in place while the other data is encoded beside it.
//! Sections and their items come in the order that D8 and R8 give them, so a file of theirs that
//! no pass has touched comes out as it went in. Only the code has another order, on request.

mod annotations;
mod classes;
mod clustering;
mod code;
mod code_order;
mod error;
mod id_set;
mod ids;
mod indexes;
mod jumbo;
mod output;
mod pool;
mod used;
mod values;

use super::header::{NO_INDEX, Section};
use super::{Class, FileInfo, Layout, Names};
use annotations::AnnotationSections;
use classes::SortedClass;
pub use error::WriteError;
pub use id_set::{IdSet, Mention};
use indexes::Indexes;
use output::Output;
use pool::{Item, Pool};

#[derive(Clone, Copy, Default, Debug)]
pub struct WriteOptions {
    /// Whether equal code items may become one, which some runtimes mishandle. Those that were
    /// one in the input stay one either way.
    pub share_code: bool,
}

/// Writes the classes, the markers, and the ids that these use.
pub fn write(
    names: &Names<'_>,
    file: &FileInfo,
    classes: &[Class<'_>],
    options: WriteOptions,
) -> Result<Vec<u8>, WriteError> {
    let indexes = &Indexes::new(names, &used::find(names, file, classes))?;
    let classes = &classes::sort(names, indexes, classes)?;
    let mut out = Output::new(indexes, classes.len(), file.layout.file_size);
    let (code_offsets, shared) = rayon::join(
        || code::write(&mut out, names, indexes, classes, &file.layout, options),
        || SharedItems::encode(names, indexes, classes, &file.layout),
    );
    let code_offsets = code_offsets?;

    let type_lists = shared.type_lists.write(&mut out, Section::TypeLists);
    ids::write(&mut out, names, indexes, shared.parameters.iter().map(|&it| type_lists.of(it)));
    let annotations = shared.annotations.write_items(&mut out);
    let data = classes::write_data(&mut out, classes, &file.layout, &code_offsets);
    let arrays = shared.arrays.write(&mut out, Section::EncodedArrays);
    for (index, &site) in shared.call_sites.iter().enumerate() {
        out.set_row(Section::CallSiteIds, index, [arrays.of(site)]);
    }
    let directories = shared.annotations.write_directories(&mut out, &annotations);

    for (index, SortedClass { class, .. }) in classes.iter().enumerate() {
        let definition = [
            indexes.of(class.ty),
            class.access.bits(),
            class.superclass.map_or(NO_INDEX, |ty| indexes.of(ty)),
            type_lists.of(shared.interfaces[index]),
            class.source_file.map_or(NO_INDEX, |name| indexes.of(name)),
            directories[index],
            data[index],
            arrays.of(shared.static_values[index]),
        ];
        out.set_row(Section::ClassDefs, index, definition);
    }
    out.finish(file.version)
}

/// The items that do not depend on the code, and which of them each class, proto or call site has.
#[derive(Default)]
struct SharedItems {
    type_lists: Pool,
    interfaces: Vec<Item>,
    parameters: Vec<Item>,
    arrays: Pool,
    static_values: Vec<Item>,
    call_sites: Vec<Item>,
    annotations: AnnotationSections,
}

impl SharedItems {
    fn encode(
        names: &Names<'_>,
        indexes: &Indexes,
        classes: &[SortedClass<'_, '_>],
        layout: &Layout,
    ) -> Self {
        let mut this = SharedItems::default();
        let mut type_list =
            |types| this.type_lists.add(|out| ids::put_type_list(out, indexes, types));
        this.interfaces = classes.iter().map(|it| type_list(&it.class.interfaces)).collect();
        this.parameters = indexes.ids().map(|id| type_list(&names.proto(id).params)).collect();
        for class in classes {
            let fields = class.static_fields.iter().map(|member| member.definition);
            let item =
                this.arrays.add(|out| values::put_static_values(out, names, indexes, fields));
            this.static_values.push(item);
        }
        // Equal call sites keep their own ids, and share their array as D8's do.
        for site in indexes.ids().map(|id| names.call_site(id)) {
            this.call_sites.push(this.arrays.add(|out| values::put_call_site(out, indexes, site)));
        }
        this.annotations = AnnotationSections::encode(indexes, classes, layout);
        this
    }
}
