//! What instrumented tests use of the app.
//!
//! Tests are compiled apart, run in the app's process, and leave out the libraries that the app
//! has. They work after R8 where it happened to leave what they use. So each class that they name
//! stays as R8 left it, with its supertypes: a test may call it, extend it or mock it.

use rustc_hash::FxHashSet;

use super::source::Source;
use crate::mapping::text;
use crate::program::pins::Found;
use crate::program::{Item, KeepFlags, When, Why, members};

/// Names are as Java writes them. Most are of no class of the app.
#[derive(Default)]
pub struct Instrumentation {
    source_names: FxHashSet<String>,
    dex_names: FxHashSet<String>,
}

impl Instrumentation {
    /// All that may be the name of a class in the constant pool of a class file, which has those of
    /// instructions, declarations and annotations alike. `None` if it is no class file.
    pub fn named_by(class_file: &[u8]) -> Option<Vec<&str>> {
        let (count, mut rest) =
            class_file.strip_prefix(b"\xca\xfe\xba\xbe")?.get(4..)?.split_first_chunk()?;
        let (mut index, mut names) = (1, Vec::new());
        while index < u32::from(u16::from_be_bytes(*count)) {
            let (size, slots) = match *rest {
                [1, high, low, ..] => (3 + usize::from(u16::from_be_bytes([high, low])), 1),
                [7 | 8 | 16 | 19 | 20, ..] => (3, 1),
                [15, ..] => (4, 1),
                [3 | 4 | 9..=12 | 17 | 18, ..] => (5, 1),
                [5 | 6, ..] => (9, 2),
                _ => return None,
            };
            let (constant, after) = rest.split_at_checked(size)?;
            if let [1, _, _, bytes @ ..] = constant {
                let text = str::from_utf8(bytes).unwrap_or_default();
                if text.contains(';') {
                    let types = text.split([';', '<', ':']).filter_map(|it| it.split_once('L'));
                    names.extend(types.map(|it| it.1));
                } else {
                    names.push(text);
                }
            }
            (index, rest) = (index + slots, after);
        }
        Some(names)
    }

    pub fn add_source_names(&mut self, names: Vec<&str>) {
        self.source_names.extend(names.into_iter().map(|name| name.replace('/', ".")));
    }

    /// A descriptor, or text for `Class.forName`. Dex has been through R8's mapping already.
    pub fn add_dex_string(&mut self, string: &[u8]) {
        let string = text(string);
        let class =
            string.trim_start_matches('[').strip_prefix('L').and_then(|it| it.strip_suffix(';'));
        self.dex_names.insert(class.unwrap_or(&string).replace('/', "."));
    }

    pub fn is_empty(&self) -> bool {
        self.source_names.is_empty() && self.dex_names.is_empty()
    }

    pub(super) fn find(&self, source: &Source<'_, '_, '_>) -> Found {
        let definitions = source.definitions;
        let by_source_name =
            source.classes.iter().filter(|it| self.source_names.contains(&it.name));
        let by_dex_name = self.dex_names.iter().filter_map(|name| definitions.class_named(name));
        let named = by_source_name.map(|it| it.ty).chain(by_dex_name.map(|it| it.ty));
        let used: FxHashSet<_> =
            named.flat_map(|ty| definitions.with_supertypes(ty)).map(|it| it.ty).collect();

        let mut found = Found::default();
        for class in definitions.classes.iter().filter(|class| used.contains(&class.ty)) {
            found.add(Item::Class(class.ty), KeepFlags::USED_CLASS, When::Always, Why::Test);
            members(class)
                .for_each(|item| found.add(item, KeepFlags::USED, When::Always, Why::Test));
        }
        found
    }
}
