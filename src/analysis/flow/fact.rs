//! What is known of a value, a parameter, a result or a field.

use cranelift_entity::EntitySet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::dex::{EncodedValue, Names, TypeId};
use crate::ir::Kind;

/// A larger set of classes counts as escaped.
const MAX_CLASSES: usize = 32;

/// The least of the 64 numbers that [`FlowFact::Few`] can hold: flags, tags and ordinals.
const LEAST: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum FlowFact {
    /// No value ever arrives.
    #[default]
    Nothing,
    /// The bits of a number.
    Constant(i64),
    /// Two or more small numbers, a bit for each.
    Few(u64),
    Number,
    Reference {
        may_be_null: bool,
        objects: Objects,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Objects {
    /// Instances of exactly these classes, by the set's number in [`Classes`].
    Of(u32),
    /// Any object of the library, or of an escaped class.
    Escaped,
}

impl Objects {
    pub const NONE: Objects = Objects::Of(0);
}

impl FlowFact {
    pub const NULL: FlowFact = FlowFact::Reference { may_be_null: true, objects: Objects::NONE };
    /// What a call without a result gives if it returns, and any other cell that only says yes.
    pub const YES: FlowFact = FlowFact::Constant(1);

    pub fn object(objects: Objects) -> FlowFact {
        FlowFact::reference(false, objects)
    }

    pub fn reference(may_be_null: bool, objects: Objects) -> FlowFact {
        match may_be_null || objects != Objects::NONE {
            true => FlowFact::Reference { may_be_null, objects },
            false => FlowFact::Nothing,
        }
    }

    /// Whatever unseen code may give. `None` is the kind of `void`.
    pub fn any(kind: Option<Kind>) -> FlowFact {
        match kind {
            None => FlowFact::YES,
            Some(Kind::Ref) => FlowFact::reference(true, Objects::Escaped),
            Some(_) => FlowFact::Number,
        }
    }

    pub fn of_bits(kind: Kind, bits: i64) -> FlowFact {
        if kind == Kind::Ref { FlowFact::NULL } else { FlowFact::Constant(bits) }
    }

    /// What a field holds before anything is written to it.
    pub fn initial(names: &Names<'_>, ty: TypeId, value: Option<&EncodedValue>) -> FlowFact {
        use EncodedValue::*;
        FlowFact::Constant(match value.unwrap_or(&EncodedValue::zero(names.letter(ty))) {
            Boolean(it) => (*it).into(),
            Byte(it) => (*it).into(),
            Short(it) => (*it).into(),
            Char(it) => (*it).into(),
            Int(it) => (*it).into(),
            Long(it) => *it,
            Float(bits) => (*bits as i32).into(),
            Double(bits) => *bits as i64,
            Null => return FlowFact::NULL,
            _ => return FlowFact::object(Objects::Escaped),
        })
    }

    /// The bits of the one value that this allows. Null is zero.
    pub fn bits(self) -> Option<i64> {
        match self {
            FlowFact::Constant(bits) => Some(bits),
            FlowFact::NULL => Some(0),
            _ => None,
        }
    }

    /// Every number that this allows, if they are few.
    pub fn numbers(self) -> Option<impl Iterator<Item = i64> + Clone> {
        let (one, few) = match self {
            FlowFact::Constant(bits) => (Some(bits), 0),
            FlowFact::Few(mask) => (None, mask),
            _ => return None,
        };
        let rest = |&mask: &u64| Some(mask & mask.wrapping_sub(1));
        let masks = std::iter::successors(Some(few), rest).take_while(|&mask| mask != 0);
        Some(one.into_iter().chain(masks.map(|mask| LEAST + i64::from(mask.trailing_zeros()))))
    }

    pub fn objects(self) -> Objects {
        if let FlowFact::Reference { objects, .. } = self { objects } else { Objects::NONE }
    }

    pub fn may_be_null(self) -> bool {
        matches!(self, FlowFact::Reference { may_be_null: true, .. })
    }

    /// What is read back from a place of the type. One that is narrower than an int may cut a
    /// number short.
    pub fn stored_as(self, names: &Names<'_>, ty: TypeId) -> FlowFact {
        let range = match names.letter(ty) {
            b'Z' => 0..=1,
            b'B' => i8::MIN.into()..=i8::MAX.into(),
            b'S' => i16::MIN.into()..=i16::MAX.into(),
            b'C' => 0..=u16::MAX.into(),
            _ => return self,
        };
        let is_cut = self.numbers().is_some_and(|mut all| all.any(|it| !range.contains(&it)));
        if is_cut { FlowFact::Number } else { self }
    }

    fn mask(self) -> Option<u64> {
        match self {
            FlowFact::Constant(bits) => {
                1_u64.checked_shl(bits.checked_sub(LEAST)?.try_into().ok()?)
            }
            FlowFact::Few(mask) => Some(mask),
            _ => None,
        }
    }
}

/// The sets of classes that facts name, and which classes have escaped.
pub struct Classes {
    /// Each is sorted.
    sets: IndexSet<Box<[TypeId]>, FxBuildHasher>,
    escaped: EntitySet<TypeId>,
    /// Escaped classes whose consequences are still to be drawn.
    pub newly_escaped: Vec<TypeId>,
}

impl Classes {
    pub fn new() -> Classes {
        let sets = IndexSet::from_iter([Box::default()]);
        Classes { sets, escaped: EntitySet::new(), newly_escaped: Vec::new() }
    }

    pub fn set(&mut self, sorted: &[TypeId]) -> Objects {
        let index = self.sets.get_index_of(sorted);
        Objects::Of(index.unwrap_or_else(|| self.sets.insert_full(sorted.into()).0) as u32)
    }

    /// Empty for escaped objects.
    pub fn members(&self, objects: Objects) -> &[TypeId] {
        match objects {
            Objects::Of(index) => &self.sets[index as usize],
            Objects::Escaped => &[],
        }
    }

    pub fn copy_members(&self, objects: Objects) -> SmallVec<[TypeId; 2 * MAX_CLASSES]> {
        SmallVec::from_slice(self.members(objects))
    }

    pub fn escape_class(&mut self, class: TypeId) {
        if self.escaped.insert(class) {
            self.newly_escaped.push(class);
        }
    }

    pub fn escape(&mut self, objects: Objects) {
        if let Objects::Of(index) = objects {
            let classes = self.sets[index as usize].iter();
            self.newly_escaped.extend(classes.filter(|&&class| self.escaped.insert(class)));
        }
    }

    /// The least fact that allows all that either does. Classes that meet escaped objects
    /// escape, which keeps that true.
    pub fn join(&mut self, a: FlowFact, b: FlowFact) -> FlowFact {
        match (a, b) {
            _ if a == b => a,
            (FlowFact::Nothing, other) | (other, FlowFact::Nothing) => other,
            (FlowFact::Reference { .. }, _) | (_, FlowFact::Reference { .. }) => {
                let objects = self.unite(a.objects(), b.objects());
                FlowFact::reference(a.may_be_null() || b.may_be_null(), objects)
            }
            _ => a.mask().zip(b.mask()).map_or(FlowFact::Number, |(a, b)| FlowFact::Few(a | b)),
        }
    }

    fn unite(&mut self, a: Objects, b: Objects) -> Objects {
        if a == b || b == Objects::NONE {
            return a;
        }
        if a != Objects::Escaped && b != Objects::Escaped {
            if self.members(b).iter().all(|class| self.members(a).contains(class)) {
                return a;
            }
            let mut all = self.copy_members(a);
            all.extend_from_slice(self.members(b));
            all.sort_unstable();
            all.dedup();
            if all.len() <= MAX_CLASSES {
                return self.set(&all);
            }
        }
        self.escape(a);
        self.escape(b);
        Objects::Escaped
    }
}
