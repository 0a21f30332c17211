//! The members that one class has, declared or inherited, share a name afterwards if they did before.
//! Otherwise a reference would resolve to another member, or a call would run another override.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::merging::is_retyped;
use super::{Changes, Refusal};
use crate::dex::{Access, FieldId, Method, Renumbering, TypeId};
use crate::program::definitions::is_visible;
use crate::program::resolve::same_package;
use crate::program::{Definitions, Item, members};

/// `merged` has the types and prototypes as merging and renaming classes leaves them.
pub fn check(
    definitions: &Definitions<'_, '_>,
    changes: &Changes<'_>,
    merged: &Renumbering,
) -> Vec<Refusal> {
    let names = &definitions.program.names;
    let fields = changes.fields.iter().map(|(&from, &to)| (Item::Field(from), Item::Field(to)));
    let methods = changes.methods.iter().map(|(&from, &to)| (Item::Method(from), Item::Method(to)));
    let (mut touched, mut arrivals) = (FxHashSet::default(), FxHashMap::<_, Vec<_>>::default());
    for (from, to) in fields.chain(methods) {
        touched.extend([from.class(names), to.class(names)]);
        if from.class(names) != to.class(names) {
            arrivals.entry(to.class(names)).or_default().push(from);
        }
    }
    touched.extend(changes.classes.keys());
    touched.extend(changes.widened.iter().map(|item| item.class(names)));
    let replaces_types = !changes.merges.is_empty() || !changes.classes.is_empty();
    for class in definitions.classes.iter().filter(|_| replaces_types) {
        if members(class).any(|item| is_retyped(names, item, merged)) {
            touched.insert(class.ty);
        }
    }
    let of_class = |ty: TypeId| {
        let ancestors = definitions.ancestors(ty);
        if !ancestors.iter().any(|it| touched.contains(it)) {
            return Vec::new();
        }
        let arrivals = ancestors.iter().filter_map(|it| arrivals.get(it)).flatten();
        let family = Family {
            definitions,
            changes,
            merged,
            arrivals: arrivals.copied().collect(),
            ancestors: &ancestors,
        };
        [family.methods(), family.overrides(), family.visibility(), family.fields()].concat()
    };
    let classes = definitions.classes.par_iter().map(|class| class.ty);
    classes.filter(|&ty| changes.lives_on(ty)).flat_map_iter(of_class).collect()
}

/// A class and all that is above it.
struct Family<'f, 'p, 'a> {
    definitions: &'f Definitions<'p, 'a>,
    changes: &'f Changes<'f>,
    merged: &'f Renumbering,
    ancestors: &'f [TypeId],
    /// The members that move into one of these classes.
    arrivals: Vec<Item>,
}

impl<'p, 'a> Family<'_, 'p, 'a> {
    fn methods(&self) -> Vec<Refusal> {
        let (definitions, changes) = (self.definitions, self.changes);
        let arrivals = self.arrivals.iter().filter_map(|&item| match item {
            Item::Method(id) => definitions.method(id),
            _ => None,
        });
        let staying = self.old_methods().filter(|it| !self.moves(Item::Method(it.id)));
        let (mut by_name, mut refusals) = (FxHashMap::default(), Vec::new());
        for method in staying.chain(arrivals) {
            let (item, to) = (Item::Method(method.id), changes.new_method(method.id));
            let (name, proto) = definitions.selector(to);
            let new = (name, self.merged.get(proto));
            if definitions.program.names.string(new.0).starts_with(b"<") {
                continue;
            }
            // What has moved shared its name with nothing here.
            let old = (!self.moves(item)).then(|| definitions.selector(method.id));
            let (first_old, first) = *by_name.entry(new).or_insert((old, item));
            if first != item && (old != first_old || old.is_none()) {
                refusals.push(Refusal::Collision(if old == Some(new) { first } else { item }));
            }
            let is_virtual =
                !changes.new_access(method).intersects(Access::STATIC | Access::PRIVATE);
            if old != Some(new) && definitions.may_meet_library(self.ancestors, new, is_virtual) {
                refusals.push(Refusal::Collision(item));
            }
        }
        refusals
    }

    fn overrides(&self) -> Vec<Refusal> {
        let (definitions, changes) = (self.definitions, self.changes);
        let (mut by_name, mut refusals) = (FxHashMap::default(), Vec::new());
        for method in self.old_methods().filter(|it| definitions.is_virtual(it)) {
            let is_direct = changes.new_access(method).intersects(Access::STATIC | Access::PRIVATE);
            let arguments = changes.signatures.get(&method.id).map(|it| &it.arguments);
            let new = (definitions.selector(changes.new_method(method.id)), arguments);
            let new = (!is_direct && !self.moves(Item::Method(method.id))).then_some(new);
            let (first_new, first) =
                *by_name.entry(definitions.selector(method.id)).or_insert((new, method.id));
            if first != method.id && (new != first_new || new.is_none()) {
                let changed = [method.id, first].into_iter();
                let changed = changed.filter(|it| changes.methods.contains_key(it));
                refusals.extend(changed.map(Refusal::Overrides));
            }
        }
        refusals
    }

    /// A method that is package-private is overridden only from its package.
    fn visibility(&self) -> Vec<Refusal> {
        let (definitions, changes) = (self.definitions, self.changes);
        let (names, mut refusals) = (&definitions.program.names, Vec::new());
        let is_hidden = |it: &&Method<'_>| definitions.is_virtual(it) && !is_visible(it);
        for hidden in self.old_methods().filter(is_hidden) {
            let (item, selector) = (Item::Method(hidden.id), definitions.selector(hidden.id));
            for &class in
                self.ancestors.iter().filter(|&&it| definitions.find(it, selector).is_some())
            {
                let pair = [class, item.class(names)];
                let [rival, owner] = pair.map(|it| changes.classes.get(&it).copied().unwrap_or(it));
                let will_meet =
                    changes.widened.contains(&item) || same_package(names, rival, owner);
                if will_meet != same_package(names, pair[0], pair[1]) {
                    let moved = pair.into_iter().filter(|it| changes.classes.contains_key(it));
                    refusals.extend(moved.map(Refusal::Inaccessible));
                    refusals
                        .extend(changes.widened.get(&item).map(|_| Refusal::Overrides(hidden.id)));
                }
            }
        }
        refusals
    }

    fn fields(&self) -> Vec<Refusal> {
        let (definitions, changes) = (self.definitions, self.changes);
        let program = definitions.program;
        let key = |id: FieldId| (program.names.field(id).name, program.names.field(id).ty);
        let classes = self.ancestors.iter().filter_map(|&ty| definitions.class(ty));
        let staying = classes.flat_map(|it| &it.fields).map(|it| Item::Field(it.id));
        let staying = staying.filter(|item| !changes.removed.contains(item) && !self.moves(*item));
        let (mut by_name, mut refusals) = (FxHashMap::default(), Vec::new());
        for item in staying.chain(self.arrivals.iter().copied()) {
            let Item::Field(id) = item else { continue };
            let (name, ty) = key(changes.new_field(id));
            let new = (name, self.merged.get(ty));
            let old = (!self.moves(item)).then(|| key(id));
            let (first_old, first) = *by_name.entry(new).or_insert((old, item));
            if first != item && (old != first_old || old.is_none()) {
                refusals.push(Refusal::Collision(if old == Some(new) { first } else { item }));
            }
            let mut library = self.ancestors.iter().filter_map(|&ty| definitions.outside(ty));
            if old != Some(new) && library.any(|class| class.fields.find(new).is_some()) {
                refusals.push(Refusal::Collision(item));
            }
        }
        refusals
    }

    /// Those that the classes have now, and that are not removed.
    fn old_methods(&self) -> impl Iterator<Item = &'p Method<'a>> {
        let classes = self.ancestors.iter().filter_map(|&ty| self.definitions.class(ty));
        let methods = classes.flat_map(|class| &class.methods);
        methods.filter(|it| !self.changes.removed.contains(&Item::Method(it.id)))
    }

    fn moves(&self, item: Item) -> bool {
        let names = &self.definitions.program.names;
        self.changes.destination(names, item) != item.class(names)
    }
}
