//! What a call does, as far as its callee's code tells: its effects, the arguments that it lets
//! escape, and for a constructor what it stores.
//!
//! A summary is made when it is first asked for, from the callee's code and the summaries of what
//! that calls, down to a fixed depth. It is a function of the method and the depth left, and is
//! cached under both. So recursion needs no fixed point, threads never wait for each other in a
//! circle, and it does not matter which of them asks first.

use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::effects::{Effects, Region};
use super::intrinsics::Intrinsic;
use super::java_lang;
use crate::dex::{Access, Action, Dispatch, FieldId, IdKind, Method, Names, Reference, TypeId};
use crate::ir::Op;
use crate::platform::{self, MethodFacts};
use crate::program::{Definitions, Program};

/// How many calls deep a summary looks.
const DEPTH: usize = 5;
/// Longer methods nearly all call something unknown.
const MAX_UNITS: usize = 96;
const MAX_TARGETS: usize = 4;
const MAX_REGIONS: usize = 16;

#[derive(Clone)]
pub struct Summary {
    /// Provided that no `dereferenced` argument is null. Filling in new objects is no write.
    pub effects: Effects,
    pub dereferenced: Operands,
    /// The arguments that may be kept, returned or thrown.
    pub escaping: Operands,
    /// All that it may write. `None` if that is unknown, or if it may synchronize.
    pub written: Option<SmallVec<[Region; 4]>>,
    /// Whether it may return an object that it has made, and that escape analysis could remove.
    pub is_factory: bool,
    /// For a *trivial* constructor, which only copies arguments and constants into fields of its
    /// object: the last source of each such field.
    pub stores: Option<Arc<[(FieldId, Source)]>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    /// By its place among the operands, where the receiver is 0.
    Operand(usize),
    Constant(i64),
}

/// A set of a call's operands. A method with too many for it has no summary.
#[derive(Clone, Copy, Default)]
pub struct Operands(u64);

impl Operands {
    pub fn contains(self, index: usize) -> bool {
        (self.0 >> index) & 1 == 1
    }

    pub(super) fn insert(&mut self, index: usize) {
        self.0 |= 1 << index;
    }
}

/// What is cached of one method, by the depth that is left below it.
#[derive(Clone, Default)]
struct Slots {
    /// `None` if the method is beyond a summary.
    summaries: [OnceLock<Option<Box<Summary>>>; DEPTH],
    is_opaque: [OnceLock<bool>; DEPTH],
    has_fence: [OnceLock<bool>; DEPTH],
}

/// Good for as long as the program does not change.
pub struct SummaryCache(Vec<OnceLock<Box<Slots>>>);

impl SummaryCache {
    pub fn new(program: &Program<'_>) -> SummaryCache {
        SummaryCache(vec![OnceLock::new(); program.names.count(IdKind::Method)])
    }
}

#[derive(Clone, Copy)]
pub struct Summaries<'s, 'a> {
    pub definitions: &'s Definitions<'s, 'a>,
    cache: &'s SummaryCache,
    depth: usize,
    follows_objects: bool,
}

impl<'s, 'a> Summaries<'s, 'a> {
    pub fn new(definitions: &'s Definitions<'s, 'a>, cache: &'s SummaryCache) -> Self {
        Summaries { definitions, cache, depth: DEPTH, follows_objects: true }
    }

    /// For those who do not ask what escapes. A callee that may do anything then has no summary,
    /// which spares most of the lifting.
    pub fn of_effects_only(self) -> Self {
        Summaries { follows_objects: false, ..self }
    }

    /// What the methods that a call in `host` can run do, without what the call itself does.
    /// `exact` is the receiver's class, if that is known.
    pub fn of_call(self, host: TypeId, op: Op, exact: Option<TypeId>) -> Option<Summary> {
        let Op::Invoke(dispatch, method) = op else { return None };
        let (definitions, program) = (self.definitions, self.definitions.program);
        if definitions.class(program.names.method(method).class).is_none() {
            return Summary::of_library(&program.names, op);
        }
        if exact.is_some() || matches!(dispatch, Dispatch::Static | Dispatch::Direct) {
            return self.of(definitions.only_target(host, dispatch, method, exact)?).cloned();
        }
        let targets = definitions.targets(host, dispatch, method)?;
        let (first, others) = targets.split_first().filter(|_| targets.len() <= MAX_TARGETS)?;
        let mut summary = self.of(first)?.clone();
        for other in others {
            summary.include(self.of(other)?);
        }
        Some(summary)
    }

    fn of(self, method: &Method<'a>) -> Option<&'s Summary> {
        let code = method.code.as_ref().filter(|code| code.units() <= MAX_UNITS)?;
        let below = Summaries { depth: self.depth.checked_sub(1)?, follows_objects: true, ..self };
        if !self.follows_objects && self.is_opaque(method) {
            return None;
        }
        let slots = self.cache.0[method.id.index()].get_or_init(Box::default);
        let make = || {
            let names = &self.definitions.program.names;
            let is_own = |(_, callee)| self.definitions.class(names.method(callee).class).is_some();
            match below.depth == 0 || code.calls().any(is_own) {
                true => below.summarize(method).map(Box::new),
                // Every depth gives the same, so the method need be lifted only once.
                false => Summaries { depth: 1, ..self }.of(method).cloned().map(Box::new),
            }
        };
        slots.summaries[below.depth].get_or_init(make).as_deref()
    }

    /// Whether the method is short, and leads to a call that has no summary.
    pub fn calls_unknown(self, method: &Method<'a>) -> bool {
        method.code.as_ref().is_some_and(|code| code.units() <= MAX_UNITS) && self.is_opaque(method)
    }

    /// Whether the method is too long, or leads to such a call, going by its references alone.
    fn is_opaque(self, method: &Method<'a>) -> bool {
        let code = method.code.as_ref().filter(|code| code.units() <= MAX_UNITS);
        let Some((code, depth)) = code.zip(self.depth.checked_sub(1)) else { return true };
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let (host, below) = (names.method(method.id).class, Summaries { depth, ..self });
        let hides = |dispatch, callee| match definitions.class(names.method(callee).class) {
            None => Summary::of_library(names, Op::Invoke(dispatch, callee)).is_none(),
            Some(_) => definitions.targets(host, dispatch, callee).is_none_or(|all| {
                all.len() > MAX_TARGETS || all.iter().any(|target| below.is_opaque(target))
            }),
        };
        let find = || code.calls().any(|(dispatch, callee)| hides(dispatch, callee));
        *self.cache.0[method.id.index()].get_or_init(Box::default).is_opaque[depth]
            .get_or_init(find)
    }

    /// Whether an operation in `host` is a memory fence, or calls a short method that leads to one.
    pub fn is_fence(self, host: TypeId, op: Op) -> bool {
        let Op::Invoke(dispatch, callee) = op else { return false };
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        if definitions.class(names.method(callee).class).is_none() {
            return platform::facts(names, names.method(callee)).contains(MethodFacts::FENCE);
        }
        let targets = definitions.targets(host, dispatch, callee);
        targets
            .is_some_and(|all| all.len() <= MAX_TARGETS && all.iter().any(|it| self.has_fence(it)))
    }

    fn has_fence(self, method: &Method<'a>) -> bool {
        let code = method.code.as_ref().filter(|code| code.units() <= MAX_UNITS);
        let Some((code, depth)) = code.zip(self.depth.checked_sub(1)) else { return false };
        let host = self.definitions.program.names.method(method.id).class;
        let below = Summaries { depth, ..self };
        let find = || {
            is_volatile_round_trip(self.definitions, code.references())
                || code.calls().any(|(dispatch, id)| below.is_fence(host, Op::Invoke(dispatch, id)))
        };
        *self.cache.0[method.id.index()].get_or_init(Box::default).has_fence[depth]
            .get_or_init(find)
    }
}

impl Summary {
    pub(super) fn of_nothing() -> Summary {
        Summary {
            effects: Effects::empty(),
            dereferenced: Operands::default(),
            escaping: Operands::default(),
            written: Some(SmallVec::new()),
            is_factory: false,
            stores: None,
        }
    }

    fn of_library(names: &Names<'_>, op: Op) -> Option<Summary> {
        let (mut summary, facts) = (Summary::of_nothing(), java_lang::facts(names, op));
        summary.effects = match Intrinsic::of(names, op) {
            Some(Intrinsic::ObjectConstructor) => {
                summary.stores = Some(Arc::default());
                Effects::empty()
            }
            Some(Intrinsic::RequireNonNull) => {
                summary.dereferenced.insert(0);
                Effects::empty()
            }
            Some(Intrinsic::Box(_)) => {
                summary.is_factory = true;
                Effects::ALLOCATES
            }
            _ if facts.contains(MethodFacts::PURE) => Effects::READS | Effects::ALLOCATES,
            // What it writes is the library's own, and in no region.
            _ if facts.contains(MethodFacts::TOTAL) => Effects::READS | Effects::WRITES,
            _ => return None,
        };
        Some(summary)
    }

    fn include(&mut self, other: &Summary) {
        self.effects |= other.effects;
        self.dereferenced.0 |= other.dereferenced.0;
        self.escaping.0 |= other.escaping.0;
        self.is_factory |= other.is_factory;
        self.add_written(other.written.as_deref());
    }

    pub(super) fn add_written(&mut self, regions: Option<&[Region]>) {
        self.written = self.written.take().zip(regions).and_then(|(mut all, regions)| {
            all.retain(|region| !regions.contains(region));
            all.extend_from_slice(regions);
            (all.len() <= MAX_REGIONS).then_some(all)
        });
    }
}

/// Whether code only writes a volatile field and reads it back, as Dexhone's own fence does.
fn is_volatile_round_trip(definitions: &Definitions<'_, '_>, references: &[Reference]) -> bool {
    let &[
        Reference::Field(Action::StaticPut(_), written),
        Reference::Field(Action::StaticGet(_), read),
    ] = references
    else {
        return false;
    };
    written == read
        && definitions.field(read).is_some_and(|it| it.access.contains(Access::VOLATILE))
}
