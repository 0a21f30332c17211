//! Closing the world: finding all that code outside the program's sight depends on.
//!
//! For input that R8 has not seen, the rules say so. After R8, matching them again pins too much,
//! since R8 strips the annotations that they test for, and too little, since it keeps more than they
//! say. So its output is the evidence: `seeds` and `source_names` here, and in the layer `evidence`
//! what takes a look at the code.

mod annotations;
mod code;
mod declarations;
mod excluded;
mod instrumentation;
mod matcher;
mod minified;
mod proxies;
mod resources;
mod seeds;
mod serialization;
mod source;
mod source_names;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use annotations::{SystemAnnotation, annotated_items};
pub use instrumentation::Instrumentation;
pub use resources::Resources;
pub use serialization::may_serialize;

use super::annotation_policy::AnnotationPolicy;
use super::definitions::MAX_ANCESTORS;
use super::pins::Found;
use super::{Definitions, Item, KeepFlags, Pin, Program, World};
use crate::dex::{R8Mode, TypeId};
use crate::mapping::Mapping;
use crate::rules::{Keep, Modifiers, Rules, Seeds};
use source::{Minifier, Source};

/// The marker of an output from which things were removed that the rules go by.
pub(super) const MARKER: &[u8] = b"~~Dexhone";

/// What says who reaches into the program.
#[derive(Clone, Copy)]
pub struct KeepInputs<'k> {
    pub rules: &'k Rules,
    pub seeds: Option<&'k Seeds>,
    pub mapping: Option<&'k Mapping>,
    pub resources: &'k Resources,
}

/// Why the world is still open.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Unclosed {
    /// Rules use the source's names, and nothing leads back to them.
    NeedsMapping,
    /// The class has thousands of supertypes.
    TooDeep(TypeId),
    /// The input lacks most of the seeds: so many, from the one at this index on.
    ForeignSeeds { missing: usize, first: usize },
}

impl Program<'_> {
    /// Declares that only these inputs, and what the dex shows, reach into the program.
    pub fn close(&mut self, inputs: KeepInputs<'_>) -> Result<(), Unclosed> {
        let KeepInputs { rules, seeds, mapping, resources } = inputs;
        if mapping.is_none()
            && !rules.dont_obfuscate
            && (self.r8_mode().is_some() || self.looks_minified())
        {
            return Err(Unclosed::NeedsMapping);
        }
        let minified = mapping.map(|mapping| minified::method_names(self, mapping));
        self.minified_names = minified.into_iter().flatten().collect();
        let definitions = &Definitions::new(self);
        let is_too_deep = |ty| definitions.ancestors(ty).len() > MAX_ANCESTORS;
        if let Some(class) = definitions.classes.par_iter().find_first(|it| is_too_deep(it.ty)) {
            return Err(Unclosed::TooDeep(class.ty));
        }

        let source = self.source(definitions, inputs);
        let (is_shrunk, is_minified) = (source.is_shrunk, source.minifier.is_some());
        let is_obfuscated =
            is_minified && !rules.dont_obfuscate && source_names::is_obfuscated(&source);
        let mut everywhere = KeepFlags::empty();
        everywhere.set(KeepFlags::EXISTENCE | KeepFlags::INSTANCES, rules.dont_shrink);
        everywhere.set(KeepFlags::NAME, rules.dont_obfuscate || (is_minified && !is_obfuscated));
        let mut world = World {
            everywhere,
            annotations: AnnotationPolicy::default(),
            is_shrunk,
            is_minified,
            rule_files: rules.files.clone(),
            needs_marker: !is_shrunk && rules.keeps.iter().any(depends_on_what_may_go),
        };

        let mut registry = self.registry.clone();
        let seeded = seeds.map(|seeds| fitting(&source, seeds)).transpose()?;
        let seed_set = seeded.as_ref().map(|all| FxHashSet::from_iter(all.iter().copied()));
        let may_be_kept = |item: &Item| seed_set.as_ref().is_none_or(|all| all.contains(item));
        let matches = matcher::find_all(&source, &rules.keeps, |modifiers, item, pin| {
            // Who uses an item without its name has to list it, and that shows in the code. So such a
            // rule, as is AndroidX's for `@DoNotInline`, need not pin all that it might have matched.
            let needs_proof =
                is_obfuscated && seeds.is_none() && modifiers.contains(Modifiers::ALLOWOBFUSCATION);
            !pin.why.is_doubtful() || (!needs_proof && may_be_kept(&item))
        });
        registry.pin(match seeded {
            Some(seeded) => seeds::pin(&source, &seeded, matches),
            None => matches,
        });
        let in_class = definitions.classes.par_iter().flat_map_iter(|class| {
            let mut found = Found::default();
            declarations::find(definitions, class, is_shrunk, &mut found);
            serialization::find(&source, class, &mut found);
            found.0
        });
        registry.pin(Found(in_class.collect()));
        registry.pin(code::find(definitions, source.minifier == Some(Minifier::Compatible)));
        registry.pin(resources.find(definitions));
        world.annotations = AnnotationPolicy::new(definitions, rules, is_shrunk, &registry);
        registry.pin(annotations::find(definitions, world.annotations, &registry));
        if is_obfuscated {
            registry.pin(source_names::find(&source, &registry, seeds.is_some()));
        }
        // R8 has not seen the tests, so they must not pass for the reason of a source name.
        registry.pin(resources.tests.find(&source));
        (self.world, self.registry) = (Some(world), registry);
        Ok(())
    }

    /// Adds pins to a closed world, and those that follow from all that it has by now.
    pub fn add_pins(&mut self, pins: Vec<(Item, Pin)>) {
        if self.world.is_none() {
            return;
        }
        let mut registry = std::mem::take(&mut self.registry);
        let definitions = &Definitions::new(self);
        registry.pin(Found(pins));
        registry.pin(proxies::find(definitions, &registry));
        registry.pin(declarations::overrides_of_pinned(definitions, &registry));
        registry.pin(declarations::classes_in_kept_signatures(definitions, &registry));
        self.registry = registry;
    }

    /// Gives up a closed world, before any pass has run.
    pub fn reopen(&mut self) {
        self.world = None;
        self.drop_ir();
        self.registry.retain_pins(|_| false);
        self.minified_names.clear();
    }

    /// The methods whose very code the rules keep, which an open world has to respect too.
    pub fn kept_code(&self, inputs: KeepInputs<'_>) -> Vec<Item> {
        let keeps_code = |rule: &&Keep| rule.modifiers.contains(Modifiers::INCLUDECODE);
        let rules: Vec<_> = inputs.rules.keeps.iter().filter(keeps_code).collect();
        if rules.is_empty() {
            return Vec::new();
        }
        let definitions = Definitions::new(self);
        let source = self.source(&definitions, inputs);
        let pins = rules.into_iter().flat_map(|rule| matcher::find(&source, rule).0);
        pins.filter(|(_, pin)| pin.flags.contains(KeepFlags::CODE)).map(|(item, _)| item).collect()
    }

    /// The mode that promised most, if R8 made any of the files.
    pub fn r8_mode(&self) -> Option<R8Mode> {
        self.files.iter().filter_map(|file| file.r8_mode(&self.names)).max()
    }

    fn source<'d, 'p, 'a>(
        &self,
        definitions: &'d Definitions<'p, 'a>,
        KeepInputs { seeds, mapping, .. }: KeepInputs<'_>,
    ) -> Source<'d, 'p, 'a> {
        // D8 and Dexhone write mappings too, and have not applied the rules as R8 does.
        let is_of_minifier = |mapping: &Mapping| {
            !mapping
                .header
                .iter()
                .any(|it| matches!(it.as_str(), "compiler: D8" | "compiler: Dexhone"))
        };
        let minifier = match self.r8_mode() {
            Some(R8Mode::Full) => Some(Minifier::Full),
            Some(_) => Some(Minifier::Compatible),
            None if seeds.is_some() || mapping.is_some_and(is_of_minifier) => {
                Some(Minifier::Compatible)
            }
            None => None,
        };
        let mut markers = self.files.iter().flat_map(|file| &file.markers);
        let is_shrunk = minifier.is_some()
            || mapping.is_some()
            || markers.any(|&it| self.names.string(it) == MARKER);
        Source::new(definitions, mapping, is_shrunk, minifier)
    }

    /// ProGuard leaves no marker. Most classes then have names such as `a` and `ab`.
    fn looks_minified(&self) -> bool {
        const FEWEST_CLASSES: usize = 20;
        let classes = || self.classes.iter();
        let is_minified = |descriptor: &[u8]| {
            let name = &descriptor[1..descriptor.len() - 1];
            let simple = name.rsplit(|byte| b"/$".contains(byte)).next().unwrap_or(name);
            matches!(simple, [b'a'..=b'z'] | [b'a'..=b'z', _])
        };
        let minified = classes().filter(|it| is_minified(self.names.descriptor(it.ty))).count();
        minified >= FEWEST_CLASSES && 2 * minified > classes().count()
    }
}

/// The seeds that the input has. R8 removes some that allow shrinking after it has listed them.
fn fitting(source: &Source<'_, '_, '_>, seeds: &Seeds) -> Result<Vec<Item>, Unclosed> {
    let resolved = seeds::resolve(source, seeds);
    let missing = resolved.iter().filter(|it| it.is_empty()).count();
    match resolved.iter().position(Vec::is_empty) {
        Some(first) if 2 * missing > resolved.len() => {
            Err(Unclosed::ForeignSeeds { missing, first })
        }
        _ => Ok(resolved.concat()),
    }
}

fn depends_on_what_may_go(rule: &Keep) -> bool {
    rule.condition.is_some()
        || !rule.class.annotations.is_empty()
        || rule.class.supertype.as_ref().is_some_and(|it| !it.annotations.is_empty())
        || rule.class.members.iter().any(|it| !it.annotations.is_empty())
}
