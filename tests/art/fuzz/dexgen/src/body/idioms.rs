//! Shapes that a pass looks for, and that chance alone would seldom give.

use super::memory::Place;
use super::{Body, Var};
use crate::model::{Dispatch, Role};
use crate::types::*;

impl Body<'_> {
    /// Loads and stores of a few places that may be one, with calls and branches between them.
    pub(super) fn traffic(&mut self) {
        let Some(first) = (0..3).find_map(|_| self.place(None, true, 1)) else { return };
        let mut places = vec![first.clone(), first.clone()];
        match first.operands[..] {
            [holder, ..] => {
                let other = self.value(holder.ty, 1);
                places[1].operands[0] = self.dice.pick(&[holder, other, other]);
                if let [array, index] = &mut places[1].operands[..] {
                    *index = self.index(*array);
                }
                let other = Var { ty: holder.ty, ..other };
                places.extend(self.place_in(other, |it| it == first.ty, true));
            }
            [] => places.extend(self.static_place(|it| it == first.ty, true)),
        }
        places.retain(|it| it.ty == first.ty);
        self.scope(|it| {
            for _ in 0..it.dice.between(3, 6) {
                let place = &places[it.dice.below(places.len())];
                it.access(place);
            }
            it.declare(first.ty, |it| it.load(&first));
        });
    }

    /// Stores to the same place of two holders, and reads the first, which shows whether they are one.
    pub(super) fn overwrite(&mut self, first: Var, second: Var) {
        let Some(place) = self.place_in(first, |_| true, true) else { return };
        let mut other = place.clone();
        other.operands[0] = second;
        self.store_any(&place, 0);
        self.store_any(&other, 0);
        let found = self.load(&place);
        self.keep(found);
    }

    fn access(&mut self, place: &Place) {
        let store = |it: &mut Self| it.store_any(place, 0);
        match self.dice.below(10) {
            0..=2 => _ = self.declare(place.ty, |it| it.load(place)),
            3..=6 => self.marked(store),
            7 => self.marked(|it| it.sometimes(store)),
            _ => self.statement(),
        }
    }

    /// New objects, which the statements after them work on. Some escape, on some paths.
    pub(super) fn short_lives(&mut self) {
        let classes = self.model.classes.iter().enumerate().filter(|it| it.1.is_allocatable());
        let shares =
            classes.flat_map(|it| vec![it.0; if it.1.role == Role::Record { 4 } else { 1 }]);
        let class = self.dice.any(shares).filter(|_| self.dice.chance(75)).map(Type::class);
        let other = [INT.array(), INT.array(), BYTE.array(), OBJECT.array(), BOXED_INT, BUILDER];
        let ty = class.unwrap_or_else(|| self.dice.pick(&other));
        self.scope(|it| {
            for place in 0..it.dice.between(1, 3) {
                let ty = if place > 0 && it.dice.chance(30) { it.reference_type() } else { ty };
                let var = it.declare(ty, |it| it.fresh(ty));
                it.focus.push(var);
            }
            let work = |it: &mut Self| {
                for _ in 0..it.dice.between(1, 3) {
                    match it.dice.below(8) {
                        _ if ty == BUILDER => it.marked(Self::building),
                        0 | 1 => it.marked(Self::any_store),
                        2 => it.marked(Self::assignment),
                        3 => it.marked(|it| it.sometimes(|it| it.log(it.focus[0]))),
                        _ => it.statement(),
                    }
                }
            };
            if it.dice.chance(40) { it.marked(|it| it.looping(work)) } else { work(it) }
        });
    }

    /// A cast, mostly after the test that makes it safe.
    pub(super) fn type_test(&mut self) {
        let declared = self.reference_type();
        let object = self.variable_where(|it| it.ty.as_class().is_some() || it.ty == OBJECT);
        let object = object.unwrap_or_else(|| Var { ty: declared, ..self.value(declared, 1) });
        let (tested, skip) = (self.tested_type(object.ty), self.label());
        if self.dice.chance(85) {
            let flag = self.instance_of(object, tested);
            self.jump_if("eq", &[flag], &skip);
        }
        let ty = if self.dice.chance(85) { tested } else { self.tested_type(object.ty) };
        self.scope(|it| {
            let cast = it.declare(ty, |it| it.cast(object, ty));
            it.focus.extend(Some(cast).filter(|_| ty != RUNNABLE));
            it.block(2);
        });
        self.text(skip);
    }

    /// Casts an object of each sibling to one of them, which has to fail for the others.
    pub(super) fn mistaken_siblings(&mut self) {
        let classes = self.model.classes.iter().enumerate();
        let siblings = classes.filter(|it| it.1.role == Role::Sibling).map(|it| Type::class(it.0));
        let siblings: Vec<Type> = siblings.filter(|&it| self.can_name(it)).collect();
        let Some(expected) = self.dice.any(siblings.iter().copied()) else { return };
        for sibling in siblings {
            self.guarded(|it| {
                let object = it.fresh(sibling);
                it.cast(object, expected);
            });
        }
    }

    /// Tests of one number and of what is computed from it, of which earlier ones may decide later ones.
    pub(super) fn ranges(&mut self) {
        let mut numbers = vec![self.variable(INT).unwrap_or_else(|| self.value(INT, 2))];
        let end = self.label();
        for _ in 0..self.dice.between(2, 5) {
            let mut number = self.dice.pick(&numbers);
            if self.dice.chance(40) {
                number = self.with_literal(number);
                numbers.push(number);
            }
            let bound =
                if self.dice.chance(75) { self.constant(INT) } else { self.dice.pick(&numbers) };
            self.marked(|it| {
                let skip = it.label();
                let target = it.dice.pick(&[&skip, &skip, &end]);
                it.jump_on_order(&[number, bound], target);
                let mark = it.literal(INT, it.labels.into());
                it.keep(mark);
                it.text(skip);
            });
        }
        self.text(end);
    }

    /// More live values than an operand of 4 bits can name, and at times more than one of 8.
    pub(super) fn pressure(&mut self) {
        if self.is_quiet || self.top > 40 {
            return;
        }
        let count = if self.dice.chance(15) { 200 } else { self.dice.between(12, 24) };
        self.scope(|it| {
            let known = it.variables.len();
            for _ in 0..count {
                let ty = it.dice.pick(&[INT, INT, LONG, LONG, DOUBLE, FLOAT, OBJECT]);
                it.declare(ty, |it| it.unknown(ty));
            }
            it.marked(|it| {
                it.looping(|it| {
                    it.marked(Self::rotation);
                    it.block(3);
                });
            });
            it.block(3);
            for var in it.variables.split_off(known) {
                it.marked(|it| it.log(var));
            }
        });
    }

    /// A value that no analysis can know or compute again.
    pub(super) fn unknown(&mut self, ty: Type) -> Var {
        let number = self.digest("next()I", &[], INT).expect("it has a result");
        match ty {
            INT => number,
            OBJECT => {
                let method = "Ljava/lang/String;->valueOf(I)Ljava/lang/String;";
                self.invoke("static", &[number], method, ty).expect("it has a result")
            }
            _ => self.compute(&format!("int-to-{}", ty.keyword()), ty, &[number], ""),
        }
    }

    /// Code that verifies, and throws because of what it names.
    pub(super) fn bad_link(&mut self) {
        if !self.model.dialect.has_bad_links {
            return;
        }
        let model = self.model;
        let class = &model.classes[self.dice.below(model.classes.len())].descriptor;
        let class = self.dice.pick(&[class, "Lmissing/Class;"]);
        self.guarded(|it| match it.dice.below(8) {
            0 => _ = it.invoke("static", &[], &format!("{class}->missing()V"), VOID),
            1 => _ = it.compute("sget", INT, &[], &format!("{class}->missing:I")),
            2 => _ = it.compute("new-instance", OBJECT, &[], class),
            3 => _ = it.compute("const-class", CLASS, &[], class),
            4 => {
                // The verifier takes any object for an interface.
                let is_interface = |class: ClassId| model.classes[class].is_interface();
                let callee = it.callee(|it| it.dispatch == Dispatch::Virtual);
                if let Some(callee) = callee.filter(|it| is_interface(it.named)) {
                    let stranger = it.value(OBJECT, 1);
                    it.call(callee, Some(stranger), 0);
                }
            }
            _ => {
                it.ignores_access = true;
                it.flat_statement();
                it.ignores_access = false;
            }
        });
    }
}
