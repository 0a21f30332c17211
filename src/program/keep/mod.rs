//! Closing the world: finding all that code outside the program's sight depends on.

mod annotations;
mod code;
mod declarations;
mod excluded;
mod matcher;
mod minified;
mod proxies;
mod resources;
mod serialization;
mod source;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use annotations::{AnnotationPolicy, SystemAnnotation};
pub use resources::Resources;
pub use serialization::may_serialize;

use super::definitions::MAX_ANCESTORS;
use super::pins::Found;
use super::{Definitions, Hold, Program, World};
use crate::dex::TypeId;
use crate::mapping::Mapping;
use crate::rules::{Keep, Rules};

/// The marker of an output from which things were removed that the rules go by.
pub(super) const MARKER: &[u8] = b"~~Dexhone";

/// Why the world is still open.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unclosed {
    /// Rules use the source's names, and nothing leads back to them.
    NeedsMapping,
    /// The class has thousands of supertypes.
    TooDeep(TypeId),
}

impl Program<'_> {
    /// Declares that only the rules and resources, and what the dex shows, reach into the program.
    pub fn close(
        &mut self,
        rules: &Rules,
        mapping: Option<&Mapping<'_>>,
        resources: &Resources,
    ) -> Result<&World, Unclosed> {
        if mapping.is_none()
            && !rules.dont_obfuscate
            && (self.is_from_r8() || self.looks_minified())
        {
            return Err(Unclosed::NeedsMapping);
        }
        let is_shrunk =
            mapping.is_some() || self.is_from_r8() || self.markers().any(|it| it == MARKER);
        let mut everywhere = Hold::empty();
        everywhere.set(Hold::EXISTENCE | Hold::INSTANCES, rules.dont_shrink);
        everywhere.set(Hold::SHAPE | Hold::ACCESS, rules.dont_optimize.is_some());
        everywhere.set(Hold::NAME, rules.dont_obfuscate);
        let mut world = World {
            pins: Default::default(),
            everywhere,
            annotations: AnnotationPolicy::default(),
            is_shrunk,
            rule_files: rules.files.clone(),
            needs_marker: !is_shrunk && rules.keeps.iter().any(depends_on_what_may_go),
        };

        let minified = mapping.map(|mapping| minified::method_names(self, mapping));
        self.minified_names = minified.into_iter().flatten().collect();
        let definitions = &Definitions::new(self);
        let is_too_deep = |ty| definitions.ancestors(ty).len() > MAX_ANCESTORS;
        if let Some(class) = definitions.classes.par_iter().find_first(|it| is_too_deep(it.ty)) {
            return Err(Unclosed::TooDeep(class.ty));
        }
        let source = source::Source::new(definitions, mapping, is_shrunk);
        let by_rule = rules.keeps.par_iter().map(|rule| matcher::find(&source, rule));
        let in_class = definitions.classes.par_iter().map(|class| {
            let mut found = Found::default();
            declarations::find(definitions, class, is_shrunk, &mut found);
            serialization::find(definitions, class, source.is_renamed(class.ty), &mut found);
            found
        });
        let found: Vec<Found> = by_rule.chain(in_class).collect();
        let others = [code::find(definitions), resources.find(definitions)];
        world.add(found.into_iter().chain(others).flat_map(|found| found.0));

        world.annotations = AnnotationPolicy::new(definitions, rules, &world);
        let found = annotations::find(definitions, &world);
        world.add(found.0);
        world.add(proxies::find(definitions, &world).0);
        world.add(declarations::overrides_of_pinned(definitions, &world).0);
        Ok(self.world.insert(world))
    }

    fn markers(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().flat_map(|file| &file.markers).map(|&it| self.names.string(it))
    }

    /// D8 carries over the marker of a library that R8 compiled to class files.
    fn is_from_r8(&self) -> bool {
        self.markers().filter_map(|marker| marker.strip_prefix(b"~~R8")).any(|json| {
            !serde_json::from_slice::<serde_json::Value>(json).is_ok_and(|it| it["backend"] == "cf")
        })
    }

    /// ProGuard leaves no marker. Most classes then have names such as `a` and `ab`.
    fn looks_minified(&self) -> bool {
        const FEWEST_CLASSES: usize = 20;
        let classes = || self.files.iter().flat_map(|file| &file.classes);
        let is_minified = |descriptor: &[u8]| {
            let name = &descriptor[1..descriptor.len() - 1];
            let simple = name.rsplit(|byte| b"/$".contains(byte)).next().unwrap_or(name);
            matches!(simple, [b'a'..=b'z'] | [b'a'..=b'z', _])
        };
        let minified = classes().filter(|it| is_minified(self.names.descriptor(it.ty))).count();
        minified >= FEWEST_CLASSES && 2 * minified > classes().count()
    }
}

fn depends_on_what_may_go(rule: &Keep) -> bool {
    rule.condition.is_some()
        || !rule.class.annotations.is_empty()
        || rule.class.supertype.as_ref().is_some_and(|it| !it.annotations.is_empty())
        || rule.class.members.iter().any(|it| !it.annotations.is_empty())
}
