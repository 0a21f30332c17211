//! Gives every value its kind.
//!
//! A dex constant has none: one zero can be an int, a float and null at once, and so can a phi of
//! such constants. Each use asks for the kind that it needs, and gets a constant or a phi of its
//! own for that kind. A phi that nothing asks for goes, and with it any merge of values that do
//! not fit together.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::LiftError;
use crate::dex::{Names, Storage};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Kinds, Op, Phi, RefType, Value, infer_classes};

pub fn assign_kinds(names: &Names, func: &mut Function, cfg: &Cfg) -> Result<(), LiftError> {
    let is_open = |inst: Inst| {
        let (Op::ArrayGet(storage) | Op::ArrayPut(storage)) = func[inst].op else { return false };
        matches!(storage, Storage::Single | Storage::Wide)
    };
    let classes = func.insts().any(is_open).then(|| infer_classes(names, func, cfg));
    let mut splitter = Splitter {
        names,
        classes,
        possible: func.value_map(Kinds::empty()),
        untyped_phis: FxHashMap::default(),
        typed_phis: FxHashMap::default(),
        unbuilt: Vec::new(),
    };
    splitter.find_possible_kinds(func, cfg);
    for &block in cfg.order() {
        for phi in std::mem::take(&mut func[block].phis) {
            splitter.untyped_phis.insert(phi.result, (block, phi));
        }
    }
    for &block in cfg.order() {
        for index in 0..func[block].insts.len() {
            splitter.type_operands(func, func[block].insts[index])?;
        }
    }
    splitter.build_phis(func)
}

struct Splitter<'s, 'a> {
    names: &'s Names<'a>,
    /// Only an array's class tells whether its elements are ints or floats.
    classes: Option<SecondaryMap<Value, RefType>>,
    /// The kinds that a value can serve as. None, if it is undefined on some path.
    possible: SecondaryMap<Value, Kinds>,
    untyped_phis: FxHashMap<Value, (Block, Phi)>,
    typed_phis: FxHashMap<(Value, Kind), Value>,
    /// Typed phis that have a name but no inputs yet, each with its untyped original.
    unbuilt: Vec<(Value, Value)>,
}

impl Splitter<'_, '_> {
    fn find_possible_kinds(&mut self, func: &mut Function, cfg: &Cfg) {
        for value in func.values.keys() {
            self.possible[value] = match (func.bits(value), func.kind(value)) {
                (None, _) => continue,
                (Some(_), Kind::Long) => Storage::Wide.into(),
                (Some(0), _) => Kinds::from(Storage::Single) | Kinds::REF,
                (Some(_), _) => Storage::Single.into(),
            };
        }
        for (index, ty) in func.param_types(self.names).enumerate() {
            self.define(func, func.params[index], Kinds::of(self.names, ty));
        }
        for &block in cfg.order() {
            func[block].phis.iter().for_each(|phi| self.possible[phi.result] = Kinds::all());
            for index in 0..func[block].insts.len() {
                let inst = func[block].insts[index];
                let Some(result) = func[inst].result else { continue };
                let mut kinds = func[inst].op.result_kinds(self.names, func.method);
                if let Op::ArrayGet(_) = func[inst].op {
                    kinds &= self.element_kinds(func.args(inst)[0]);
                }
                self.define(func, result, kinds);
            }
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for phi in cfg.order().iter().flat_map(|&block| &func[block].phis) {
                let kinds =
                    phi.inputs.iter().fold(Kinds::all(), |all, it| all & self.possible[it.1]);
                changed |= std::mem::replace(&mut self.possible[phi.result], kinds) != kinds;
            }
        }
    }

    fn define(&mut self, func: &mut Function, value: Value, kinds: Kinds) {
        self.possible[value] = kinds;
        if let Some(kind) = kinds.first() {
            func.values[value].kind = kind;
        }
    }

    fn element_kinds(&self, array: Value) -> Kinds {
        match self.classes.as_ref().map(|classes| classes[array]) {
            Some(RefType::Class(ty)) if let Some(element) = self.names.component(ty) => {
                Kinds::of(self.names, element)
            }
            _ => Kinds::all(),
        }
    }

    fn type_operands(&mut self, func: &mut Function, inst: Inst) -> Result<(), LiftError> {
        let (op, args) = (func[inst].op, func.args(inst));
        let mut wanted = op.signature(self.names, func.method, args.len()).args;
        if wanted.len() != args.len() {
            return Err(LiftError::Signature);
        }
        match op {
            Op::ArrayPut(_) => wanted[0] &= self.element_kinds(args[1]),
            Op::If(_) => {
                let both = wanted[0] & self.possible[args[0]] & self.possible[args[1]];
                wanted.fill(both);
            }
            _ => {}
        }
        for (index, wanted) in wanted.into_iter().enumerate() {
            func.args_mut(inst)[index] = self.typed(func, func.args(inst)[index], wanted)?;
        }
        Ok(())
    }

    /// The value as the first of the wanted kinds that it can be.
    fn typed(
        &mut self,
        func: &mut Function,
        value: Value,
        wanted: Kinds,
    ) -> Result<Value, LiftError> {
        let kind = (self.possible[value] & wanted).first().ok_or(LiftError::WrongKind)?;
        if let Some(bits) = func.bits(value) {
            return Ok(if func.kind(value) == kind { value } else { func.constant(kind, bits) });
        }
        if !self.untyped_phis.contains_key(&value) {
            // An element of a null array could be either of two kinds. The first use that cares decides.
            self.define(func, value, self.possible[value] & wanted);
            return Ok(value);
        }
        Ok(*self.typed_phis.entry((value, kind)).or_insert_with(|| {
            let typed = func.add_value(kind);
            self.unbuilt.push((typed, value));
            typed
        }))
    }

    fn build_phis(&mut self, func: &mut Function) -> Result<(), LiftError> {
        while let Some((result, untyped)) = self.unbuilt.pop() {
            let (block, Phi { mut inputs, .. }) = self.untyped_phis[&untyped].clone();
            for input in &mut inputs {
                input.1 = self.typed(func, input.1, func.kind(result).into())?;
            }
            func[block].phis.push(Phi { result, inputs });
        }
        Ok(())
    }
}
