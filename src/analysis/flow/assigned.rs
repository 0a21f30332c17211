//! The fields that are written before anything can read them, and so never show their defaults.
//!
//! For an object, that is before its first use other than as the target of a write or a constructor.
//! For a class, it is before its initializer lets any other code run. Another thread may still see
//! a default through a race, but no program can count on that.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::Functions;
use crate::dex::{Class, Dispatch, FieldId, MethodId, TypeId};
use crate::ir::{Block, Function, Inst, Op, Value};
use crate::program::Definitions;

/// The instructions to look at for one object, and the constructors to follow in a chain.
const MAX_STEPS: usize = 1024;
const MAX_DEPTH: usize = 16;
/// The same for the constructors that a class initializer calls.
const MAX_QUIET_SIZE: usize = 32;
const MAX_QUIET_DEPTH: usize = 3;

type Fields = Vec<FieldId>;

pub struct Assignments<'s, 'p, 'a> {
    definitions: &'s Definitions<'p, 'a>,
    funcs: &'s Functions<'s>,
    constructors: FxHashMap<MethodId, AssignedFields>,
    seen_sites: FxHashSet<(MethodId, Inst)>,
    /// The block and place of each allocation in the methods that have been asked about.
    places: FxHashMap<MethodId, FxHashMap<Inst, (Block, usize)>>,
}

#[derive(Clone, Default)]
struct AssignedFields {
    /// Written on every path before the subject is exposed, and before a constructor returns.
    assigned: Fields,
    /// Whether nothing has seen the subject by the end.
    stays_hidden: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    New(Value),
    This(Value),
    Statics,
}

impl<'s, 'p, 'a> Assignments<'s, 'p, 'a> {
    pub fn new(definitions: &'s Definitions<'p, 'a>, funcs: &'s Functions<'s>) -> Self {
        let (constructors, seen_sites, places) = Default::default();
        Assignments { definitions, funcs, constructors, seen_sites, places }
    }

    /// For the object of a `new-instance`. `None` if that has been asked before.
    pub fn at_new_site(&mut self, func: &Function, inst: Inst) -> Option<Fields> {
        if !self.seen_sites.insert((func.method, inst)) {
            return None;
        }
        let places = self.places.entry(func.method).or_insert_with(|| {
            let of_block = |block: Block| {
                func[block].insts.iter().zip(0..).map(move |(&it, at)| (it, (block, at)))
            };
            func.blocks()
                .flat_map(of_block)
                .filter(|it| matches!(func[it.0].op, Op::NewInstance(_)))
                .collect()
        });
        let (block, index) = places[&inst];
        let object = func[inst].result?;
        Some(self.walk(func, Subject::New(object), (block, index + 1), 0).assigned)
    }

    /// Whether no initializer above the class can be seen to run first. One that does may read the
    /// class's fields, and finds even those that have a value in the file still zero.
    pub fn starts_initialization(&self, class: &Class<'_>) -> bool {
        let mut above = class.superclass.iter().chain(&class.interfaces);
        above
            .all(|&ty| self.definitions.program.initialization_is_unobservable(ty, class.ty, false))
    }

    pub fn by_initializer(&mut self, class: &Class<'_>) -> Fields {
        let program = self.definitions.program;
        let func = class.initializer(&program.names).and_then(|it| self.func(it.id));
        match func.filter(|_| self.starts_initialization(class) && program.is_own_class(class.ty)) {
            Some(func) => self.walk(func, Subject::Statics, (func.entry, 0), 0).assigned,
            None => Fields::new(),
        }
    }

    fn func(&self, method: MethodId) -> Option<&'s Function> {
        self.funcs[method]
    }

    fn constructor(&mut self, method: MethodId, depth: usize) -> AssignedFields {
        let program = self.definitions.program;
        if program.is_inert_constructor(method) {
            return AssignedFields { assigned: Fields::new(), stays_hidden: true };
        }
        if let Some(known) = self.constructors.get(&method) {
            return known.clone();
        }
        let is_ours = program.is_own_class(program.names.method(method).class);
        let func = self.func(method).filter(|it| is_ours && it.has_receiver && depth < MAX_DEPTH);
        let Some(func) = func else { return AssignedFields::default() };
        let summary = self.walk(func, Subject::This(func.params[0]), (func.entry, 0), depth + 1);
        self.constructors.insert(method, summary.clone());
        summary
    }

    /// Follows each path from `start` until the subject is exposed.
    fn walk(
        &mut self,
        func: &Function,
        subject: Subject,
        start: (Block, usize),
        depth: usize,
    ) -> AssignedFields {
        let mut result: Option<Fields> = None;
        let mut stays_hidden = true;
        let mut entered = SecondaryMap::<Block, Option<Fields>>::new();
        let (mut pending, mut steps) = (vec![(start, Fields::new())], 0);
        while let Some(((block, first), mut assigned)) = pending.pop() {
            // A handler sees what was written before its instruction.
            let mut edges: Vec<(Block, Fields)> = Vec::new();
            let mut is_exposed = false;
            for &inst in &func[block].insts[first..] {
                if func.guarded(block) == Some(inst) {
                    edges.extend(func[block].handlers.iter().map(|&it| (it, assigned.clone())));
                }
                steps += 1;
                is_exposed =
                    steps > MAX_STEPS || !self.step(func, inst, subject, &mut assigned, depth);
                let is_end = func[inst].op == Op::Return && !matches!(subject, Subject::New(_));
                if is_exposed || is_end {
                    intersect(&mut result, &assigned);
                    break;
                }
            }
            if !is_exposed {
                edges.extend(func[block].succs.iter().map(|&it| (it, assigned.clone())));
            }
            stays_hidden &= !is_exposed;
            for (next, assigned) in edges {
                let mut inputs = func[next].phis.iter().map(|phi| phi.input(block));
                if inputs.any(|it| subject == Subject::New(it) || subject == Subject::This(it)) {
                    intersect(&mut result, &assigned);
                    stays_hidden = false;
                } else if intersect(&mut entered[next], &assigned) {
                    pending.push(((next, 0), entered[next].clone().unwrap_or_default()));
                }
            }
        }
        AssignedFields { assigned: result.unwrap_or_default(), stays_hidden }
    }

    /// Returns whether the subject is still hidden after the instruction.
    fn step(
        &mut self,
        func: &Function,
        inst: Inst,
        subject: Subject,
        assigned: &mut Fields,
        depth: usize,
    ) -> bool {
        let program = self.definitions.program;
        let (op, args) = (func[inst].op, func.args(inst));
        let resolved = |field| program.resolve_field(field).map(|it| it.id);
        let (Subject::New(object) | Subject::This(object)) = subject else {
            let class = program.names.method(func.method).class;
            return match op {
                Op::StaticPut(field) if program.declares(class, field) => {
                    assigned.push(field);
                    true
                }
                Op::StaticGet(field) => assigned.contains(&field),
                _ => self.is_quiet(op, class, 0),
            };
        };
        match (op, args) {
            // The next turn of a loop makes another object.
            _ if func[inst].result == Some(object) => false,
            _ if !args.contains(&object) => true,
            (Op::InstancePut(field), &[value, _]) if value != object => {
                assigned.extend(resolved(field));
                true
            }
            (Op::InstanceGet(field), _) => resolved(field).is_some_and(|it| assigned.contains(&it)),
            (Op::Invoke(Dispatch::Direct, callee), [_, rest @ ..])
                if op.is_constructor_call(&program.names) && !rest.contains(&object) =>
            {
                let summary = self.constructor(callee, depth);
                assigned.extend(summary.assigned);
                summary.stays_hidden
            }
            _ => false,
        }
    }

    /// Whether the operation runs no code that could read a static field, while `class` is being
    /// initialized.
    fn is_quiet(&self, op: Op, class: TypeId, depth: usize) -> bool {
        let program = self.definitions.program;
        match op {
            Op::NewInstance(ty) => program.initialization_is_unobservable(ty, class, true),
            Op::StaticGet(_) | Op::StaticPut(_) | Op::InitClass(_) => false,
            Op::Invoke(_, callee) if program.is_inert_constructor(callee) => true,
            Op::Invoke(_, callee)
                if op.is_constructor_call(&program.names) && depth < MAX_QUIET_DEPTH =>
            {
                let callee = self.func(callee).filter(|it| it.size() <= MAX_QUIET_SIZE);
                callee.is_some_and(|it| {
                    it.insts().all(|inst| self.is_quiet(it[inst].op, class, depth + 1))
                })
            }
            Op::ConstMethodHandle(_) => false,
            _ => op.callee(&program.names).is_none(),
        }
    }
}

/// Returns whether `known` has changed. `None` has every field.
fn intersect(known: &mut Option<Fields>, other: &Fields) -> bool {
    let Some(fields) = known else {
        *known = Some(other.clone());
        return true;
    };
    let count = fields.len();
    fields.retain(|field| other.contains(field));
    fields.len() < count
}
