//! Expressions and conditions. None assigns to a variable.

use super::{Body, Slot, Var};
use crate::types::*;

/// "Aa" and "BB" have one hash code.
pub const WORDS: [&str; 6] = ["a", "Aa", "BB", "42", "id ", ""];
const ODD_WORDS: [&str; 4] = ["\\u00e9", "\\u0000", "\\ud83d", "\\ude00"];
const CONDITIONS: [&str; 6] = ["eq", "ne", "lt", "ge", "gt", "le"];
const OPERATORS: [&str; 11] =
    ["add", "mul", "sub", "div", "rem", "and", "or", "xor", "shl", "shr", "ushr"];

/// The kind of call, the method below `java/lang/`, its arguments and its result.
const LIBRARY: &[(&str, &str, &[Type], Type)] = &[
    ("static", "Math;->abs(I)I", &[INT], INT),
    ("static", "Math;->max(II)I", &[INT, INT], INT),
    ("static", "Math;->min(JJ)J", &[LONG, LONG], LONG),
    ("static", "Math;->abs(D)D", &[DOUBLE], DOUBLE),
    ("static", "Integer;->compare(II)I", &[INT, INT], INT),
    ("static", "Long;->signum(J)I", &[LONG], INT),
    ("static", "Float;->isNaN(F)Z", &[FLOAT], BOOLEAN),
    ("virtual", "Integer;->intValue()I", &[BOXED_INT], INT),
    ("virtual", "Number;->intValue()I", &[BOXED_LONG], INT),
    ("virtual", "Integer;->byteValue()B", &[BOXED_INT], BYTE),
    ("virtual", "Long;->longValue()J", &[BOXED_LONG], LONG),
    ("virtual", "Integer;->equals(Ljava/lang/Object;)Z", &[BOXED_INT, OBJECT], BOOLEAN),
    ("virtual", "String;->length()I", &[STRING], INT),
    ("virtual", "String;->hashCode()I", &[STRING], INT),
    ("virtual", "String;->isEmpty()Z", &[STRING], BOOLEAN),
    ("virtual", "String;->equals(Ljava/lang/Object;)Z", &[STRING, STRING], BOOLEAN),
    ("virtual", "Object;->equals(Ljava/lang/Object;)Z", &[OBJECT, OBJECT], BOOLEAN),
    ("static", "String;->valueOf(I)Ljava/lang/String;", &[INT], STRING),
    ("static", "String;->valueOf(Ljava/lang/Object;)Ljava/lang/String;", &[STRING], STRING),
    ("virtual", "StringBuilder;->length()I", &[BUILDER], INT),
];

impl Body<'_> {
    /// A variable or a temporary that can be assigned to `ty`.
    pub(super) fn value(&mut self, ty: Type, depth: usize) -> Var {
        let ty = if ty == OBJECT && self.dice.chance(70) { self.reference_type() } else { ty };
        let mark = self.top;
        let compound = (0..3).find_map(|_| self.compound(ty, depth.checked_sub(1)?));
        let value = compound.unwrap_or_else(|| self.leaf(ty));
        let low = Var { slot: Slot::Local(mark), ..value };
        if matches!(value.slot, Slot::Local(it) if it > mark) && self.redirect(low, value) {
            self.top = mark + low.ty.words();
            return low;
        }
        value
    }

    pub(super) fn reference_type(&mut self) -> Type {
        (0..8).map(|_| self.random_type()).find(|it| it.is_reference()).unwrap_or(STRING)
    }

    fn compound(&mut self, ty: Type, depth: usize) -> Option<Var> {
        match self.dice.below(20) {
            0..=3 => Some(self.leaf(ty)),
            4..=8 => {
                let place = self.place(Some(ty), false, depth)?;
                Some(self.load(&place))
            }
            9..=11 => self.call_for(ty, depth),
            12 => Some(self.choice(ty, depth)),
            13 => self.library_value(ty, depth),
            _ if ty.is_reference() => self.reference(ty, depth),
            _ => Some(self.operation(ty, depth)),
        }
    }

    pub(super) fn leaf(&mut self, ty: Type) -> Var {
        let percent = if ty.is_reference() { 80 } else { 65 };
        let variable = self.variable(ty).filter(|_| self.dice.chance(percent));
        variable.unwrap_or_else(|| self.constant(ty))
    }

    pub(super) fn variable(&mut self, ty: Type) -> Option<Var> {
        let model = self.model;
        self.variable_where(|it| model.is_assignable(it.ty, ty))
    }

    pub(super) fn variable_where(&mut self, is_wanted: impl Fn(&Var) -> bool) -> Option<Var> {
        let mut found: Vec<Var> = self.focus.iter().copied().filter(&is_wanted).collect();
        if found.is_empty() || self.dice.chance(25) {
            found = self.variables.iter().copied().filter(&is_wanted).collect();
        }
        // The class of an object decides what is done with it, so that choice is one of shape.
        match found.first()?.ty.is_reference() {
            true => self.dice.any(found),
            false => Some(self.dice.vary(&found)),
        }
    }

    /// A number, or a reference that depends on little else.
    pub(super) fn constant(&mut self, ty: Type) -> Var {
        let bits = match ty.letter() {
            'L' => return self.fresh(ty),
            'Z' => (self.dice.int() & 1).into(),
            'B' => (self.dice.int() as i8).into(),
            'C' => (self.dice.int() as u16).into(),
            'S' => (self.dice.int() as i16).into(),
            'J' => self.dice.long(),
            'F' => ((self.dice.double() as f32).to_bits() as i32).into(),
            'D' => self.dice.double().to_bits() as i64,
            _ => self.dice.int().into(),
        };
        self.literal(ty, bits)
    }

    pub(super) fn literal(&mut self, ty: Type, bits: i64) -> Var {
        let name = match (ty.words(), bits, self.zero) {
            (1, 0, Some(slot)) => return Var { ty, slot },
            (1, -8..8, _) => "const/4",
            (1, -0x8000..0x8000, _) => "const/16",
            (1, ..) => "const",
            (_, -0x8000..0x8000, _) => "const-wide/16",
            _ => return self.compute("const-wide", ty, &[], &format!("{bits}L")),
        };
        self.compute(name, ty, &[], &bits.to_string())
    }

    pub(super) fn string(&mut self, text: &str) -> Var {
        self.compute("const-string", STRING, &[], &format!("\"{text}\""))
    }

    pub(super) fn word(&mut self) -> Var {
        let word = self.dice.vary(&[&WORDS[..], &WORDS, &WORDS, &ODD_WORDS]);
        let word = self.dice.vary(word);
        self.string(word)
    }

    fn choice(&mut self, ty: Type, depth: usize) -> Var {
        let (result, otherwise, end) = (self.temporary(ty), self.label(), self.label());
        self.jump_sometimes(&otherwise, depth);
        for next in [Some(otherwise), None] {
            let value = self.value(ty, depth);
            self.set(result, value);
            if let Some(next) = next {
                self.goto(&end);
                self.text(next);
            }
        }
        self.text(end);
        result
    }

    fn library_value(&mut self, ty: Type, depth: usize) -> Option<Var> {
        let &(kind, method, params, returns) =
            self.dice.any(LIBRARY.iter().filter(|it| it.3 == ty))?;
        let args = self.values(params, depth);
        self.invoke(kind, &args, &format!("Ljava/lang/{method}"), returns)
    }

    pub(super) fn values(&mut self, types: &[Type], depth: usize) -> Vec<Var> {
        types.iter().map(|&ty| self.value(ty, depth)).collect()
    }

    fn reference(&mut self, ty: Type, depth: usize) -> Option<Var> {
        let is_in_interface = self.model.classes[self.class].is_interface();
        match self.dice.below(8) {
            0 if self.can_name(ty) => {
                let wider =
                    self.variable_where(|it| it.ty == OBJECT).filter(|_| self.dice.chance(20));
                let object = wider.unwrap_or_else(|| self.value(ty, depth));
                Some(if self.dice.chance(60) {
                    self.passed(object, ty)
                } else {
                    self.cast(object, ty)
                })
            }
            // ART denies the code of an interface access to `clone`.
            1 if ty.dimensions > 0 && self.can_name(ty) && !is_in_interface => {
                let array = self.value(ty, depth);
                let method = format!("{}->clone()Ljava/lang/Object;", self.model.descriptor(ty));
                let copy = self.invoke("virtual", &[array], &method, OBJECT)?;
                Some(self.cast(copy, ty))
            }
            1..=4 if ty == STRING => Some(self.concatenation(depth)),
            _ => Some(self.fresh(ty)),
        }
    }

    /// The same object, after a trip through the library.
    pub(super) fn passed(&mut self, object: Var, ty: Type) -> Var {
        let back = self.digest("pass(Ljava/lang/Object;)Ljava/lang/Object;", &[object], OBJECT);
        self.cast(back.expect("it has a result"), ty)
    }

    pub(super) fn cast(&mut self, object: Var, ty: Type) -> Var {
        let cast = self.copy(ty, object);
        self.op("check-cast", None, &[cast], &self.model.descriptor(ty));
        cast
    }

    pub(super) fn operation(&mut self, ty: Type, depth: usize) -> Var {
        let keyword = ty.keyword();
        match (ty.letter(), self.dice.below(10)) {
            ('Z', 0..=2) => {
                let (args, name) =
                    (self.values(&[ty, ty], depth), self.dice.pick(&OPERATORS[5..8]));
                self.compute(&format!("{name}-int"), ty, &args, "")
            }
            ('Z', 3) => {
                let operand = self.value(ty, depth);
                self.compute("xor-int/lit8", ty, &[operand], "1")
            }
            ('Z', _) => {
                let (result, end, first) = (self.temporary(ty), self.label(), self.dice.below(2));
                self.op("const/4", Some(result), &[], &first.to_string());
                self.jump_sometimes(&end, depth);
                self.op("const/4", Some(result), &[], &(1 - first).to_string());
                self.text(end);
                result
            }
            ('B' | 'C' | 'S', _) | (_, 0) => {
                let from = self.dice.any(NUMBERS.into_iter().filter(|&it| it != ty));
                let from = from.filter(|_| !ty.is_narrow()).unwrap_or(INT);
                let operand = self.value(from, depth);
                self.compute(&format!("{}-to-{keyword}", from.keyword()), ty, &[operand], "")
            }
            (letter, 1) if self.dice.chance(50) => {
                let is_bitwise = matches!(letter, 'I' | 'J') && self.dice.chance(50);
                let (name, operand) =
                    (if is_bitwise { "not" } else { "neg" }, self.value(ty, depth));
                self.compute(&format!("{name}-{keyword}"), ty, &[operand], "")
            }
            ('I', 2) if !self.is_quiet => {
                self.digest("next()I", &[], INT).expect("it has a result")
            }
            ('I', 3) => match self.variable_where(|it| it.ty.dimensions > 0) {
                Some(array) => self.compute("array-length", ty, &[array], ""),
                None => self.comparison(depth),
            },
            ('I', 4..=6) => {
                let operand = self.value(ty, depth);
                self.with_literal(operand)
            }
            _ => self.binary(ty, depth),
        }
    }

    pub(super) fn with_literal(&mut self, operand: Var) -> Var {
        let name = match self.dice.pick(&OPERATORS) {
            "sub" => "rsub",
            name => name,
        };
        let literal = match self.dice.int() as i16 {
            0 if matches!(name, "div" | "rem") => -1,
            literal => literal,
        };
        let (form, literal) = match name {
            "rsub" => ("", literal),
            "add" | "mul" | "and" | "div" => ("/lit16", literal),
            _ => ("/lit8", (literal as i8).into()),
        };
        self.compute(&format!("{name}-int{form}"), INT, &[operand], &literal.to_string())
    }

    fn binary(&mut self, ty: Type, depth: usize) -> Var {
        let is_integer = matches!(ty.letter(), 'I' | 'J');
        let name = self.dice.pick(&OPERATORS[..if is_integer { OPERATORS.len() } else { 5 }]);
        let mut args = self.values(&[ty, if name.contains("sh") { INT } else { ty }], depth);
        if is_integer && matches!(name, "div" | "rem") && self.dice.chance(75) {
            let one = self.literal(ty, 1);
            args[1] = self.compute(&format!("or-{}", ty.keyword()), ty, &[args[1], one], "");
        }
        self.compute(&format!("{name}-{}", ty.keyword()), ty, &args, "")
    }

    fn comparison(&mut self, depth: usize) -> Var {
        let ty = self.dice.pick(&[LONG, LONG, FLOAT, DOUBLE]);
        let bias = if ty == LONG { "" } else { self.dice.pick(&["l", "g"]) };
        let args = self.values(&[ty, ty], depth);
        self.compute(&format!("cmp{bias}-{}", ty.keyword()), INT, &args, "")
    }

    /// A condition, which jumps to the label or falls through.
    pub(super) fn jump_sometimes(&mut self, label: &str, depth: usize) {
        let (top, equality) = (self.top, self.dice.pick(&CONDITIONS[..2]));
        let object = self.variable_where(|it| it.ty.is_reference());
        match (self.dice.below(12), object) {
            (0, _) if depth > 0 => {
                let next = self.label();
                let first = self.dice.pick(&[label, &next]);
                self.jump_sometimes(first, depth - 1);
                self.jump_sometimes(label, depth - 1);
                self.text(next);
            }
            (1, _) => {
                let flag = self.value(BOOLEAN, depth);
                self.jump_if(equality, &[flag], label);
            }
            (2, _) => {
                let (order, condition) = (self.comparison(depth), self.dice.pick(&CONDITIONS));
                self.jump_if(condition, &[order], label);
            }
            (3, Some(object)) => {
                let object = self.value(object.ty, depth);
                self.jump_if(equality, &[object], label);
            }
            (4, Some(object)) => {
                let other = self.value(object.ty, depth);
                self.jump_if(equality, &[object, other], label);
            }
            (5, Some(object)) => {
                let ty = self.tested_type(object.ty);
                let flag = self.instance_of(object, ty);
                self.jump_if(equality, &[flag], label);
            }
            (kind, _) => {
                let left = self.variable(INT).filter(|_| self.dice.chance(50));
                let mut args = vec![left.unwrap_or_else(|| self.value(INT, depth.max(1)))];
                args.extend((kind > 7).then(|| self.leaf(INT)));
                let condition = self.dice.pick(&CONDITIONS);
                self.jump_if(condition, &args, label);
            }
        }
        self.top = top;
    }

    /// One operand is compared with zero.
    pub(super) fn jump_if(&mut self, condition: &str, args: &[Var], label: &str) {
        let zero = if args.len() == 1 { "z" } else { "" };
        self.op(&format!("if-{condition}{zero}"), None, args, label);
    }

    pub(super) fn jump_on_order(&mut self, args: &[Var], label: &str) {
        let condition = self.dice.pick(&CONDITIONS);
        self.jump_if(condition, args, label);
    }

    /// A subtype or an interface. After a test for any other class, ART's verifier mistypes the operand.
    pub(super) fn tested_type(&mut self, declared: Type) -> Type {
        let classes = self.model.classes.iter().enumerate().filter(|it| it.1.has_instances());
        let classes = classes.map(|(id, it)| (Type::class(id), it.is_interface()));
        let takes_arrays = declared.dimensions > 0 || self.dice.chance(15);
        let classes = classes
            .flat_map(|it| [Some(it), takes_arrays.then_some((it.0.array(), false))])
            .flatten();
        let others = [(STRING, false), (BOXED_INT, false), (INT.array(), false), (RUNNABLE, true)];
        let suits = |&(ty, is_interface): &(Type, bool)| {
            let is_related = self.model.is_assignable(ty, declared);
            self.can_name(ty) && (is_related || (is_interface && declared.as_class().is_some()))
        };
        let types: Vec<_> = classes.chain(others).filter(suits).map(|it| it.0).collect();
        self.dice.any(types).unwrap_or(if self.can_name(declared) { declared } else { RUNNABLE })
    }

    pub(super) fn new_builder(&mut self) -> Var {
        let (params, args) = match self.dice.below(5) {
            0 | 1 => ("Ljava/lang/String;", vec![self.word()]),
            2 => ("I", vec![self.literal(INT, 8)]),
            _ => ("", Vec::new()),
        };
        self.new_of_library(BUILDER, params, &args)
    }

    /// At most one part is a string of any length, so that no loop can double it.
    pub(super) fn concatenation(&mut self, depth: usize) -> Var {
        let mut builder = self.new_builder();
        let (count, is_chained) = (self.dice.between(1, 4), self.dice.chance(50));
        let long_part = self.dice.below(count + 1);
        for part in 0..count {
            let value = match self.dice.below(3) {
                _ if part == long_part => self.value(STRING, depth),
                0 => self.word(),
                _ => self.printable(depth),
            };
            let same = self.append(builder, value);
            builder = if is_chained { same } else { builder };
        }
        self.built(builder)
    }

    pub(super) fn printable(&mut self, depth: usize) -> Var {
        let ty = self.dice.pick(&[INT, INT, INT, LONG, CHAR, CHAR, BOOLEAN, BOXED_INT, FLOAT]);
        Var { ty, ..self.value(ty, depth) }
    }

    pub(super) fn append(&mut self, builder: Var, value: Var) -> Var {
        let is_object = value.ty.is_reference() && (value.ty != STRING || self.dice.chance(20));
        let ty = self.model.descriptor(if is_object { OBJECT } else { value.ty });
        let method = format!("Ljava/lang/StringBuilder;->append({ty})Ljava/lang/StringBuilder;");
        self.invoke("virtual", &[builder, value], &method, BUILDER).expect("it has a result")
    }

    pub(super) fn built(&mut self, builder: Var) -> Var {
        let method = "Ljava/lang/StringBuilder;->toString()Ljava/lang/String;";
        self.invoke("virtual", &[builder], method, STRING).expect("it has a result")
    }
}
