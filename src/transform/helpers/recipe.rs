//! The code of a helper, apart from any method.

use std::fmt::Write;

use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::{BYTE, Bits, MAX_FREE_WORDS, UNIT};
use crate::analysis::size;
use crate::dex::{Frames, Mention, MethodId, Names, TypeId};
use crate::ir::{Function, Kind, Op, Value};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    pub params: Vec<TypeId>,
    pub steps: Vec<RecipeInst>,
    /// The step whose result is returned, and as which type.
    pub result: Option<(usize, TypeId)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RecipeInst {
    pub op: Op,
    pub inputs: SmallVec<[Input; 3]>,
    /// `None` if nothing uses a result.
    pub gives: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Input {
    Param(usize),
    Step(usize),
    Number(Kind, i64),
}

impl Recipe {
    /// Appends a step, and returns its result.
    pub fn push(&mut self, op: Op, inputs: &[Input], gives: Option<Kind>) -> Input {
        self.steps.push(RecipeInst { op, inputs: inputs.into(), gives });
        Input::Step(self.steps.len() - 1)
    }

    /// What the helper is likely to add to a file, before its place and its code are known.
    pub fn estimate(&self, names: &Names) -> Bits {
        // About every other helper finds its prototype in the file.
        let ids = size::MEMBER_ID_BYTES + size::proto_bytes(self.params.len()) / 2;
        (ids + size::METHOD_ENTRY_BYTES) as Bits * BYTE + self.code_estimate(names)
    }

    pub(super) fn code_estimate(&self, names: &Names) -> Bits {
        let kind = |input: Input| match input {
            Input::Param(index) => Kind::of(names, self.params[index]),
            Input::Step(index) => self.steps[index].gives,
            Input::Number(kind, _) => Some(kind),
        };
        let mut units = size::op_units(Op::Return, false);
        for step in &self.steps {
            let words = step.inputs.iter().filter_map(|&it| kind(it)).map(|it| it.width().words());
            let is_range = usize::from(words.sum::<u16>()) > MAX_FREE_WORDS;
            units += size::op_units(step.op, step.gives.is_some());
            for &input in &step.inputs {
                units += match input {
                    Input::Number(kind, bits) => size::constant_units(bits, kind.width(), 0),
                    Input::Param(_) => u32::from(is_range),
                    Input::Step(_) => 0,
                };
            }
        }
        size::CODE_ITEM_BYTES as Bits * BYTE + Bits::from(units) * UNIT
    }

    /// The ids that the code names.
    pub(super) fn mentions(&self) -> impl Iterator<Item = Mention> {
        self.steps.iter().filter_map(|step| step.op.mention())
    }

    /// A hash of the code by its names, which is the same in each build that has the code.
    pub(super) fn fingerprint(&self, names: &Names) -> Sha256 {
        let mut text = String::new();
        for step in &self.steps {
            let _ = match (step.op, step.op.mention()) {
                (Op::ConstString(string), _) => write!(text, "{}", names.show(string)),
                (_, Some(Mention::Type(ty))) => write!(text, "{}", names.show(ty)),
                (_, Some(Mention::Field(field))) => write!(text, "{}", names.show(field)),
                (_, Some(Mention::Method(method))) => write!(text, "{}", names.show(method)),
                (op, None) => write!(text, "{op:?}"),
            };
            let _ = writeln!(text, " {:?}", step.inputs);
        }
        Sha256::new_with_prefix(text)
    }

    pub(super) fn build(&self, names: &Names, method: MethodId) -> Function {
        let mut func = Function::new(method, false);
        for &ty in &self.params {
            let param = func.add_value(Kind::of(names, ty).expect("no parameter is void"));
            func.params.push(param);
        }
        let mut results: Vec<Option<Value>> = Vec::new();
        for step in &self.steps {
            let value = |&input: &Input| match input {
                Input::Param(index) => func.params[index],
                Input::Step(index) => results[index].expect("a step that is used gives a result"),
                Input::Number(kind, bits) => func.constant(kind, bits),
            };
            let args: Vec<Value> = step.inputs.iter().map(value).collect();
            let result = step.gives.map(|kind| func.add_value(kind));
            let inst = func.append(func.entry, step.op, &args, result);
            func[inst].position.line = Frames::line_in_outline(results.len());
            results.push(result);
        }
        let returned = self.result.and_then(|(step, _)| results[step]);
        func.append_terminator(func.entry, Op::Return, returned.as_slice(), &[]);
        func
    }
}
