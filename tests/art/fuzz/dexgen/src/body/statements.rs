//! The choice of statements, and the plain ones.

use super::repeats::Refrain;
use super::{Body, Var};
use crate::dice::Dice;
use crate::model::{Model, Style};
use crate::types::*;

type Statement = fn(&mut Body);

/// Each with its share. Every program has the first three.
const FLAT: &[(usize, Statement)] = &[
    (8, |it| it.declaration()),
    (8, |it| it.assignment()),
    (6, |it| it.any_call()),
    (8, |it| it.any_store()),
    (5, |it| it.any_log()),
    (2, |it| it.rotation()),
    (2, |it| it.null_check()),
    (2, |it| it.initialization()),
    (3, |it| it.building()),
    (2, |it| it.array_work()),
    (1, |it| it.reflection()),
    (2, |it| it.jump_out()),
    (1, |it| it.throw_sometimes()),
];
const NESTED: &[(usize, Statement)] = &[
    (6, |it| it.branches()),
    (5, |it| it.counted_loop()),
    (5, |it| it.try_catch()),
    (2, |it| it.try_finally()),
    (2, |it| it.synchronized()),
    (2, |it| it.switch()),
    (3, |it| it.string_switch()),
    (4, |it| it.table()),
    (3, |it| it.tangle()),
    (4, |it| it.traffic()),
    (6, |it| it.short_lives()),
    (3, |it| it.type_test()),
    (3, |it| it.ranges()),
    (5, |it| it.equal_ends()),
    (2, |it| it.repetition()),
    (2, |it| it.shared_arguments()),
    (1, |it| it.pressure()),
    (2, |it| it.bad_link()),
];

/// Each program does without half of the statements, and so has more of the others than an even mix
/// would. This is swarm testing (Groce and others, 2012).
pub struct Habits {
    flat: Vec<Statement>,
    nested: Vec<Statement>,
    /// Seldom the class outside the app, which keeps code where it is.
    pub logger: &'static str,
    pub refrain: Option<Refrain>,
    /// Decides the refrain, and the constants that calls share.
    pub theme: Dice,
    pub has_lines: bool,
    /// As R8 does. Otherwise a statement has one line.
    pub numbers_each_call: bool,
}

impl Habits {
    pub fn random(model: &Model, dice: &mut Dice) -> Habits {
        let [flat, nested] = [FLAT, NESTED].map(|table| {
            let chosen = table.iter().enumerate().filter(|it| it.0 < 3 || dice.chance(55));
            chosen.flat_map(|(_, &(share, statement))| vec![statement; share]).collect()
        });
        let has_lines = model.dialect.min_api < 26 || dice.chance(90);
        let logger = if dice.chance(8) { "Digest" } else { "Log" };
        let has_verses = model.routines.iter().any(|it| it.methods[0].style == Style::Verse);
        let refrain =
            has_verses.then(|| dice.pick(&[Refrain::Sequence, Refrain::Call, Refrain::Call]));
        Habits {
            flat,
            nested,
            logger,
            refrain,
            theme: dice.fork(),
            has_lines,
            numbers_each_call: dice.chance(30),
        }
    }
}

impl Body<'_> {
    pub(super) fn statement(&mut self) {
        self.room = self.room.saturating_sub(1);
        if self.room > 0 && self.depth < 4 && self.dice.chance(50) {
            let statement = self.dice.pick(&self.progress.habits.nested);
            self.marked(statement);
        } else {
            self.flat_statement();
        }
    }

    pub(super) fn flat_statement(&mut self) {
        let statement = self.dice.pick(&self.progress.habits.flat);
        self.marked(statement);
    }

    pub(super) fn block(&mut self, most: usize) {
        let count = if self.room == 0 { 1 } else { self.dice.between(1, most) };
        self.scope(|it| (0..count).for_each(|_| it.statement()));
    }

    pub(super) fn declaration(&mut self) {
        let ty = self.random_type();
        self.declare(ty, |it| it.value(ty, 2));
    }

    pub(super) fn assignable(&mut self, is_wanted: impl Fn(Type) -> bool) -> Option<Var> {
        let fixed = self.fixed.clone();
        self.variable_where(|it| is_wanted(it.ty) && !fixed.contains(it))
    }

    pub(super) fn assignment(&mut self) {
        let Some(var) = self.assignable(|_| true) else { return self.declaration() };
        let mut value = self.value(var.ty, 2);
        // A sum keeps what each turn of a loop has done in sight.
        if NUMBERS.contains(&var.ty) && self.dice.chance(50) {
            value = self.compute(&format!("add-{}", var.ty.keyword()), var.ty, &[var, value], "");
        }
        self.set(var, value);
    }

    pub(super) fn any_store(&mut self) {
        if let Some(place) = (0..2).find_map(|_| self.place(None, true, 1)) {
            self.store_any(&place, 1);
        }
    }

    fn any_call(&mut self) {
        let receiver = self.variable_where(|it| it.ty.as_class().is_some());
        let receiver = receiver.filter(|_| self.dice.chance(50));
        let on_receiver = receiver.and_then(|it| Some((self.callee_on(it, |_| true)?, receiver)));
        let Some((callee, receiver)) = on_receiver.or_else(|| Some((self.callee(|_| true)?, None)))
        else {
            return;
        };
        if let Some(result) = self.call(callee, receiver, 1).filter(|_| self.dice.chance(75)) {
            self.keep(result);
        }
    }

    /// Logs a value, or gives it to a variable.
    pub(super) fn keep(&mut self, value: Var) {
        let model = self.model;
        match self.assignable(|ty| model.is_assignable(value.ty, ty)) {
            Some(var) if self.is_quiet || self.dice.chance(40) => self.set(var, value),
            _ => self.log(value),
        }
    }

    fn any_log(&mut self) {
        let ty = self.random_type();
        if !self.is_quiet && self.dice.chance(10) {
            self.digest("where()V", &[], VOID);
        } else {
            let value = self.value(ty, 2);
            self.keep(value);
        }
    }

    /// In a loop, this makes phis that need each other's registers.
    pub(super) fn rotation(&mut self) {
        let Some(first) = self.assignable(|_| true) else { return };
        let (saved, mut last) = (self.copy(first.ty, first), first);
        for _ in 0..self.dice.between(1, 3) {
            let next = self.assignable(|ty| ty == first.ty).unwrap_or(first);
            self.set(std::mem::replace(&mut last, next), next);
        }
        self.set(last, saved);
    }

    /// The result is unused, so that only the exception is left to keep.
    fn null_check(&mut self) {
        let ty = self.reference_type();
        let object = self.value(ty, 1);
        match self.dice.below(4) {
            0 => _ = self.place_in(object, |_| true, false).map(|place| self.load(&place)),
            1 => {
                let method =
                    "Ljava/util/Objects;->requireNonNull(Ljava/lang/Object;)Ljava/lang/Object;";
                self.invoke("static", &[object], method, VOID);
            }
            _ => _ = self.class_of(object, VOID),
        }
    }

    fn class_of(&mut self, object: Var, result: Type) -> Option<Var> {
        self.invoke("virtual", &[object], "Ljava/lang/Object;->getClass()Ljava/lang/Class;", result)
    }

    /// A read or an allocation whose only effect is to initialize a class.
    fn initialization(&mut self) {
        let class = self.dice.below(self.model.classes.len());
        let ty = Type::class(class);
        if self.model.classes[class].is_allocatable() && self.can_name(ty) && self.dice.chance(50) {
            self.compute("new-instance", ty, &[], &self.model.descriptor(ty));
        } else if let Some(place) = self.static_place(|_| true, false) {
            self.load(&place);
        }
    }

    /// What a variable has built is only logged, so no loop can append it to itself.
    pub(super) fn building(&mut self) {
        let Some(builder) = self.variable(BUILDER) else {
            self.declare(BUILDER, Self::new_builder);
            return;
        };
        let value = match self.dice.below(8) {
            0 => {
                let length = self.dice.below(3);
                let args = [builder, self.literal(INT, length as i64)];
                self.invoke("virtual", &args, "Ljava/lang/StringBuilder;->setLength(I)V", VOID);
                return;
            }
            1 | 2 => {
                let text = self.built(builder);
                return self.log(text);
            }
            3 | 4 => self.word(),
            5 => self.value(STRING, 1),
            _ => self.printable(1),
        };
        self.append(builder, value);
    }

    /// Writes to an array that are no single store.
    fn array_work(&mut self) {
        let Some(array) = self.variable_where(|it| it.ty.dimensions > 0) else {
            let ty = self.dice.pick(&[INT, INT, BYTE, LONG, CHAR]).array();
            self.declare(ty, |it| it.fresh(ty));
            return;
        };
        let element = array.ty.element().expect("it is an array");
        if element == INT && self.dice.chance(30) {
            let args = [array, self.leaf(INT)];
            self.invoke("static", &args, "Ljava/util/Arrays;->fill([II)V", VOID);
        } else if !element.is_reference() && self.dice.chance(50) {
            let length = self.dice.pick(&[1, 2, 2, 3]);
            self.fill(array, length);
        } else {
            let other = self.leaf(array.ty);
            let args = [other, self.index(other), array, self.index(array), self.literal(INT, 1)];
            let method = "Ljava/lang/System;->arraycopy(Ljava/lang/Object;ILjava/lang/Object;II)V";
            self.invoke("static", &args, method, VOID);
        }
    }

    /// Compares the class of an object with that of another, or with a literal.
    fn reflection(&mut self) {
        let is_any = self.model.dialect.compares_any_class;
        let is_wanted = |it: &Var| it.ty.as_class().is_some() || (is_any && it.ty.is_reference());
        let Some(object) = self.variable_where(is_wanted) else { return };
        let other = match self.dice.chance(60) {
            true => {
                let other = self.leaf(object.ty);
                self.class_of(other, CLASS)
            }
            false => {
                let ty = self.tested_type(object.ty);
                Some(self.compute("const-class", CLASS, &[], &self.model.descriptor(ty)))
            }
        };
        let classes = Vec::from_iter(self.class_of(object, CLASS).into_iter().chain(other));
        let skip = self.label();
        self.jump_if("ne", &classes, &skip);
        let mark = self.constant(INT);
        self.log(mark);
        self.text(skip);
    }
}
