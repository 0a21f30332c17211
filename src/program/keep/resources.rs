//! What an app's other files name: its manifest, layouts, services and native libraries.

use std::io::{self, Read};

use rustc_hash::FxHashSet;

use super::Instrumentation;
use super::declarations::{constructors, pin_instantiated};
use crate::dex::{Access, Class};
use crate::mapping::{java_name, text};
use crate::program::pins::Found;
use crate::program::{Definitions, Item, KeepFlags, When, Why};

/// How much of a native library is read at a time. No name or signature in a class file is longer.
const CHUNK_BYTES: usize = 1 << 16;

/// The names are those of the dex, since R8 keeps or rewrites each of them.
#[derive(Default)]
pub struct Resources {
    words: FxHashSet<String>,
    /// An interface, and a class that provides it.
    services: Vec<(String, String)>,
    native_words: FxHashSet<String>,
    pub tests: Instrumentation,
}

impl Resources {
    /// Any string of the manifest, of an XML resource or of the resource table.
    pub fn add_string(&mut self, string: &str) {
        // Text with spaces is for people. A name may have a prefix, as Firebase's registrars do.
        if !string.trim().contains(' ') {
            self.words.extend(words(string, '.').map(str::to_owned));
        }
    }

    /// A file of `META-INF/services`.
    pub fn add_service(&mut self, interface: &str, content: &str) {
        let lines = content.split(['\n', '\r']).filter_map(|line| line.split('#').next());
        let providers = lines.flat_map(|line| words(line, '.'));
        self.services.extend(providers.map(|it| (interface.to_owned(), it.to_owned())));
    }

    /// JNI takes names as C strings: `a/B`, `run`, or `(La/B;)V`.
    pub fn add_native_library(&mut self, mut library: impl Read) -> io::Result<()> {
        let mut bytes = Vec::new();
        while library.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut bytes)? > 0 {
            // What follows the last zero may be the start of a string, and waits for its end.
            let ended = bytes.iter().rposition(|&byte| byte == 0).unwrap_or(0);
            self.add_c_strings(&bytes[..ended]);
            bytes.drain(..ended.max(bytes.len().saturating_sub(CHUNK_BYTES)));
        }
        self.add_c_strings(&bytes);
        Ok(())
    }

    fn add_c_strings(&mut self, bytes: &[u8]) {
        for piece in bytes.split(|&byte| byte == 0).filter(|piece| piece.len() > 1) {
            let length = piece.iter().rev().take_while(|byte| byte.is_ascii_graphic()).count();
            let string = str::from_utf8(&piece[piece.len() - length..]).unwrap_or_default();
            let mut add = |word: &str| {
                if word.len() > 1 && !self.native_words.contains(word) {
                    self.native_words.insert(word.to_owned());
                }
            };
            if string.contains(';') {
                string.split(';').filter_map(|it| it.split_once('L')).for_each(|it| add(it.1));
            } else if words(string, '/').eq([string]) {
                add(string);
            }
        }
    }

    pub(super) fn find(&self, definitions: &Definitions<'_, '_>) -> Found {
        let mut found = Found::default();
        for class in &definitions.classes {
            if !self.words.is_empty() {
                self.find_in_xml(definitions, class, &mut found);
            }
            if !self.native_words.is_empty() {
                self.find_in_native_code(definitions, class, &mut found);
            }
        }
        for (interface, provider) in &self.services {
            let interface = definitions.class_named(interface).map(|it| Item::Class(it.ty));
            if let Some(interface) = interface {
                found.add(interface, KeepFlags::FORM, When::Always, Why::Service);
            }
            if let Some(provider) = definitions.class_named(provider) {
                let when = interface.map_or(When::Always, When::Present);
                pin_instantiated(definitions, provider, (when, Why::Service), &mut found);
            }
        }
        found
    }

    fn find_in_xml(&self, definitions: &Definitions<'_, '_>, class: &Class<'_>, found: &mut Found) {
        let names = &definitions.program.names;
        let mut pin = |item, flags| found.add(item, flags, When::Always, Why::Resource);
        let (name, has) =
            (java_name(names.descriptor(class.ty)), |it: &str| self.words.contains(it));
        // `.Main` and `Main` are short for a class in the manifest's package.
        let is_relative =
            |at: usize| has(&name[..at]) && (has(&name[at..]) || has(&name[at + 1..]));
        if has(&name) || name.match_indices('.').any(|(at, _)| is_relative(at)) {
            pin(Item::Class(class.ty), KeepFlags::USED_CLASS);
            constructors(definitions, class)
                .for_each(|it| pin(Item::Method(it.id), KeepFlags::USED));
        }
        // What `android:onClick` may name.
        for method in class.methods.iter().filter(|it| it.access.contains(Access::PUBLIC)) {
            let (name, proto) = definitions.selector(method.id);
            if let &[parameter] = &names.proto(proto).params[..]
                && let b"Landroid/view/View;" | b"Landroid/view/MenuItem;" =
                    names.descriptor(parameter)
                && has(&text(names.string(name)))
            {
                pin(Item::Method(method.id), KeepFlags::USED);
            }
        }
    }

    fn find_in_native_code(
        &self,
        definitions: &Definitions<'_, '_>,
        class: &Class<'_>,
        found: &mut Found,
    ) {
        let names = &definitions.program.names;
        let has = |name: &[u8]| self.native_words.contains(&*text(name));
        let mut pin = |item, flags| found.add(item, flags, When::Always, Why::NativeLibrary);
        let descriptor = names.descriptor(class.ty);
        let is_named = descriptor.contains(&b'/') && has(&descriptor[1..descriptor.len() - 1]);
        if is_named {
            pin(Item::Class(class.ty), KeepFlags::USED_CLASS);
            constructors(definitions, class)
                .for_each(|it| pin(Item::Method(it.id), KeepFlags::USED));
        }
        // A native method gets its own class without naming it.
        if is_named || class.methods.iter().any(|it| it.access.contains(Access::NATIVE)) {
            for owner in definitions.with_supertypes(class.ty) {
                let fields =
                    owner.fields.iter().map(|it| (Item::Field(it.id), names.field(it.id).name));
                let methods = owner.methods.iter();
                let methods = methods.map(|it| (Item::Method(it.id), names.method(it.id).name));
                // Names of one letter are too many among a library's bytes to collect.
                let is_used = |name: &[u8]| name.len() == 1 || has(name);
                let named = fields.chain(methods).filter(|it| is_used(names.string(it.1)));
                named.for_each(|(item, _)| pin(item, KeepFlags::USED));
            }
        }
    }
}

/// The runs of characters that a qualified name may have.
fn words(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let is_part = move |it: char| it.is_alphanumeric() || ['_', '$', '-', separator].contains(&it);
    text.split(move |it| !is_part(it)).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_wherever_a_chunk_ends() {
        let strings = b"(La/Peer;)V\0called\0";
        for filler in [0, 0xff] {
            for length in 2 * CHUNK_BYTES - strings.len()..=2 * CHUNK_BYTES {
                let library = io::repeat(filler).take(length as u64).chain(&strings[..]);
                let mut resources = Resources::default();
                resources.add_native_library(library).unwrap();
                let expected = ["a/Peer", "called"].map(str::to_owned);
                assert_eq!(resources.native_words, FxHashSet::from_iter(expected));
            }
        }
    }
}
