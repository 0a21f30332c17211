//! Where a value goes: a walk forward through phis, casts, parameters, results and fields.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::api::{self, Api};
use super::body::Body;
use super::sources::Flow;
use crate::dex::MethodId;
use crate::ir::{Inst, Op, Value};
use crate::program::{Item, Program};

/// A value that has more aliases may go anywhere.
pub const MAX_VALUES: usize = 96;

/// A value, with the method that it belongs to.
pub type Located = (MethodId, Value);

/// One use of a value that a walk has come to.
pub struct Use<'u> {
    pub body: &'u Body,
    pub inst: Inst,
    pub value: Value,
}

pub enum Verdict {
    /// The walk goes on with these values of the same method.
    Accept(Vec<Value>),
    Reject,
    /// The walk follows the value to where the instruction passes it, and fails if it cannot.
    Follow,
}

pub const FINE: Verdict = Verdict::Accept(Vec::new());

impl Use<'_> {
    pub fn op(&self) -> Op {
        self.body.func[self.inst].op
    }

    pub fn args(&self) -> &[Value] {
        self.body.func.args(self.inst)
    }

    pub fn result(&self) -> Option<Value> {
        self.body.func[self.inst].result
    }

    pub fn callee(&self) -> Option<MethodId> {
        if let Op::Invoke(_, callee) = self.op() { Some(callee) } else { None }
    }

    pub fn api(&self, program: &Program<'_>) -> Option<Api> {
        api::of(program, self.callee()?)
    }

    /// A test for null, or a comparison.
    pub fn is_test(&self, program: &Program<'_>) -> bool {
        matches!(self.op(), Op::If(_) | Op::InstanceOf(_) | Op::MonitorEnter | Op::MonitorExit)
            || matches!(self.api(program), Some(Api::Equals | Api::Identity))
            || (self.api(program) == Some(Api::ClassOf) && self.result().is_none())
    }
}

impl Flow<'_, '_, '_> {
    /// Shows `judge` each use of the values, and of what they flow to. Returns whether it accepts all.
    pub fn walk(
        &mut self,
        start: impl IntoIterator<Item = Located>,
        mut judge: impl FnMut(&Use<'_>) -> Verdict,
    ) -> bool {
        let (mut values, mut next) = (IndexSet::<_, FxBuildHasher>::from_iter(start), 0);
        while let Some(&(method, value)) = values.get_index(next) {
            next += 1;
            let body = self.body(method).expect("values come from bodies");
            let mut more: Vec<_> = body.phi_users(value).iter().map(|&it| (method, it)).collect();
            for &inst in body.users(value) {
                let found = Use { body: &body, inst, value };
                match judge(&found) {
                    Verdict::Accept(values) => {
                        more.extend(values.into_iter().map(|it| (method, it)))
                    }
                    Verdict::Follow if self.successors(&found, &mut more) => {}
                    Verdict::Follow | Verdict::Reject => return false,
                }
            }
            values.extend(more);
            if values.len() > MAX_VALUES {
                return false;
            }
        }
        true
    }

    /// Adds the values that an instruction passes one on to. Returns whether those are all.
    pub fn successors(&mut self, it: &Use<'_>, found: &mut Vec<Located>) -> bool {
        let (definitions, method) = (self.definitions, it.body.func.method);
        match it.op() {
            Op::CheckCast(_) | Op::Copy => found.extend(it.result().map(|result| (method, result))),
            Op::InstancePut(field) | Op::StaticPut(field) if it.args()[0] == it.value => {
                let [field] = definitions.possible_fields(field)[..] else { return false };
                let reads = |op| {
                    matches!(op, Op::InstanceGet(it) | Op::StaticGet(it)
                        if definitions.possible_fields(it).iter().any(|it| it.id == field.id))
                };
                let readers = self.index.readers(field.id).to_vec();
                return !self.is_exposed(Item::Field(field.id))
                    && self.results(readers, reads, found);
            }
            Op::Return => {
                let definition = definitions.method(method).expect("a body has a definition");
                return !self.is_exposed(Item::Method(method))
                    && self.index.references_to(definition).into_iter().all(|reference| {
                        let calls = |op| matches!(op, Op::Invoke(_, callee) if callee == reference);
                        self.results(self.index.callers(reference).to_vec(), calls, found)
                    });
            }
            Op::Invoke(_, callee) if api::runs_only_own_code(definitions, callee) => {
                let targets = self.index.targets(callee);
                if targets.len() > MAX_VALUES {
                    return false;
                }
                for target in targets.into_iter().filter(|it| it.code.is_some()) {
                    let Some(body) = self.body(target.id) else { return false };
                    let passed =
                        it.args().iter().zip(&body.func.params).filter(|pair| *pair.0 == it.value);
                    found.extend(passed.map(|(_, &parameter)| (target.id, parameter)));
                }
            }
            _ => return false,
        }
        true
    }

    /// Adds the result of each such instruction in these methods. Returns whether all could be read.
    fn results(
        &mut self,
        methods: Vec<MethodId>,
        is_wanted: impl Fn(Op) -> bool,
        found: &mut Vec<Located>,
    ) -> bool {
        methods.len() <= MAX_VALUES
            && methods.into_iter().all(|method| {
                let Some(body) = self.body(method) else { return false };
                let insts =
                    body.func.insts().map(|inst| &body.func[inst]).filter(|it| is_wanted(it.op));
                found.extend(insts.filter_map(|it| Some((method, it.result?))));
                true
            })
    }
}
