//! Code that recurs, for the passes that share it: equal ends, outlines and bound arguments.

use super::calls::Callee;
use super::{Body, Var};
use crate::dice::Dice;
use crate::log::MIX;
use crate::model::{Dispatch, Routine};
use crate::types::*;

/// What most methods of a program begin with. A helper pays only if it has many callers.
#[derive(Clone, Copy, PartialEq)]
pub enum Refrain {
    Sequence,
    Call,
}

impl Body<'_> {
    /// Its code depends on no variable but the number.
    pub(super) fn refrain(&mut self, number: Var) {
        let Some(refrain) = self.progress.habits.refrain.filter(|_| !self.is_quiet) else {
            return self.log(number);
        };
        let own =
            (std::mem::replace(&mut self.variables, vec![number]), std::mem::take(&mut self.focus));
        let dice = self.progress.habits.theme.clone();
        match refrain {
            Refrain::Sequence => self.with_dice(dice, |it| (0..2).for_each(|_| it.sequence(0))),
            Refrain::Call => {
                let is_long =
                    |it: &Routine| it.params.len() >= 4 && it.dispatch == Dispatch::Static;
                let callee = self.with_dice(dice.clone(), |it| it.callee(is_long));
                self.call_with_constants(callee, None, dice);
            }
        }
        (self.variables, self.focus) = own;
    }

    /// Two branches that end or begin alike, often on the same lines.
    pub(super) fn equal_ends(&mut self) {
        let (common, line) = (self.dice.fork(), self.progress.line + 1);
        let [is_head, is_copy, shares_lines] = [30, 70, 80].map(|it| self.dice.chance(it));
        self.either(|it| {
            if !is_head {
                it.block(1);
            }
            let dice = if is_copy { common.clone() } else { it.with_shape(&common) };
            let next = it.progress.line;
            it.progress.line = if shares_lines { line } else { next };
            it.with_dice(dice, |it| it.sequence(2));
            it.progress.line = it.progress.line.max(next);
            if is_head {
                it.block(1);
            }
        });
    }

    fn with_shape(&mut self, model: &Dice) -> Dice {
        Dice { shape: model.shape.clone(), detail: self.dice.detail.fork() }
    }

    /// The same instructions several times over, for the outliner.
    pub(super) fn repetition(&mut self) {
        let (model, is_copy, statements) =
            (self.dice.fork(), self.dice.chance(60), self.dice.below(3));
        self.room /= 2;
        for _ in 0..self.dice.between(3, 5) {
            let dice = if is_copy { model.clone() } else { self.with_shape(&model) };
            self.marked(|it| it.with_dice(dice, |it| it.sequence(statements)));
            if self.dice.chance(20) {
                self.flat_statement();
            }
        }
    }

    fn sequence(&mut self, statements: usize) {
        self.scope(|it| {
            (0..statements).for_each(|_| it.flat_statement());
            let value = match it.dice.pick(&[STRING, STRING, INT, LONG]) {
                STRING => it.concatenation(0),
                ty => it.operation(ty, 1),
            };
            it.keep(value);
        });
    }

    /// Calls of one method, most of whose arguments are the same constants. If all calls passed
    /// those, they would be propagated before anything could bind them.
    pub(super) fn shared_arguments(&mut self) {
        let Some(callee) = self.callee(|it| it.params.len() >= 2) else { return };
        let needs_receiver = self.model.routines[callee.routine].dispatch != Dispatch::Static;
        let receiver = needs_receiver.then(|| self.receiver(callee, 0));
        self.marked(|it| it.call(callee, receiver, 0));
        self.room /= 2;
        for _ in 0..self.dice.between(3, 8) {
            let dice = self.progress.habits.theme.clone();
            self.marked(|it| it.call_with_constants(Some(callee), receiver, dice));
        }
    }

    /// Without a callee, it calls the log.
    fn call_with_constants(
        &mut self,
        callee: Option<Callee>,
        receiver: Option<Var>,
        mut theme: Dice,
    ) {
        let routine = callee.map(|it| &self.model.routines[it.routine]);
        let params = routine.map_or(&[INT, LONG, INT, FLOAT, STRING, INT][..], |it| &it.params);
        let (mut args, free) = (Vec::from_iter(receiver), theme.below(params.len()));
        for (place, &ty) in params.iter().enumerate() {
            let dice = theme.fork();
            args.push(match place == free || self.dice.chance(2) {
                true => self.leaf(ty),
                false => self.with_dice(dice, |it| it.lasting_value(ty)),
            });
        }
        let result = match callee {
            Some(callee) => self.call_with(callee, &args),
            None => self.digest(MIX, &args, INT),
        };
        if let Some(result) = result.filter(|_| self.dice.chance(25)) {
            self.keep(result);
        }
    }

    /// A constant, or a static field that may be taken for one.
    fn lasting_value(&mut self, ty: Type) -> Var {
        let place = self.static_place(|it| it == ty, false);
        match place
            .filter(|_| self.dice.chance(if ty.is_reference() && ty != STRING { 80 } else { 15 }))
        {
            Some(place) => self.load(&place),
            None if ty == BOXED_INT => {
                let (number, method) =
                    (self.constant(INT), "Ljava/lang/Integer;->valueOf(I)Ljava/lang/Integer;");
                self.invoke("static", &[number], method, ty).expect("it has a result")
            }
            None if ty.is_reference() && ty != STRING => {
                self.variable(ty).unwrap_or_else(|| self.literal(ty, 0))
            }
            None => self.constant(ty),
        }
    }
}
