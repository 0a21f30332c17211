//! Branches, loops, switches, handlers and locks.

use super::values::WORDS;
use super::{Body, Var};
use crate::model::Style;
use crate::types::*;
use std::collections::BTreeMap;

const CAUGHT: [&str; 8] = [
    "Ljava/lang/ArithmeticException;",
    "Ljava/lang/NullPointerException;",
    "Ljava/lang/IllegalStateException;",
    "Ljava/lang/IndexOutOfBoundsException;",
    "Ljava/lang/RuntimeException;",
    "Ljava/lang/Exception;",
    "Ljava/lang/LinkageError;",
    "Ljava/lang/Throwable;",
];
const MOST_REPETITIONS: u32 = 20;

impl Body<'_> {
    pub(super) fn sometimes(&mut self, write: impl FnOnce(&mut Self)) {
        let skip = self.label();
        self.jump_sometimes(&skip, 1);
        write(self);
        self.text(skip);
    }

    pub(super) fn either(&mut self, mut write: impl FnMut(&mut Self)) {
        let end = self.label();
        self.sometimes(|it| {
            write(it);
            it.goto(&end);
        });
        write(self);
        self.text(end);
    }

    pub(super) fn branches(&mut self) {
        if self.dice.chance(50) {
            self.sometimes(|it| it.block(3))
        } else {
            self.either(|it| it.block(2))
        }
    }

    pub(super) fn counted_loop(&mut self) {
        self.looping(|it| it.block(3));
    }

    /// Up or down, and tested at the top or at the bottom.
    pub(super) fn looping(&mut self, write: impl FnOnce(&mut Self)) {
        if self.repetitions > MOST_REPETITIONS {
            return write(self);
        }
        let [head, next, end] = [(); 3].map(|()| self.label());
        let limit = match (self.dice.below(3), self.variable_where(|it| it.ty.dimensions > 0)) {
            (0, Some(array)) => self.compute("array-length", INT, &[array], ""),
            (1, _) => {
                let any = self.leaf(INT);
                self.compute("and-int/lit8", INT, &[any], "3")
            }
            _ => {
                let turns = self.dice.between(2, 4);
                self.literal(INT, turns as i64)
            }
        };
        let (zero, rises, is_tested_first) =
            (self.literal(INT, 0), self.dice.chance(70), self.dice.chance(70));
        let counter = self.copy(INT, if rises { zero } else { limit });
        let bounds = if rises { [counter, limit] } else { [zero, counter] };
        self.text(&head);
        if is_tested_first {
            self.jump_if("ge", &bounds, &end);
        }
        self.variables.push(counter);
        self.fixed.push(counter);
        self.exits.extend([(next.clone(), self.locks.len()), (end.clone(), self.locks.len())]);
        self.repeatedly(3, |it| it.scope(write));
        self.exits.truncate(self.exits.len() - 2);
        self.variables.pop();
        self.fixed.pop();
        self.text(next);
        self.op("add-int/lit8", Some(counter), &[counter], if rises { "1" } else { "-1" });
        if is_tested_first {
            self.goto(&head)
        } else {
            self.jump_if("lt", &bounds, &head)
        }
        self.text(end);
    }

    /// Blocks that jump and throw to each other at random, which mostly makes irreducible loops. Each
    /// burns some fuel.
    pub(super) fn tangle(&mut self) {
        if self.repetitions > MOST_REPETITIONS {
            return;
        }
        let heads: Vec<String> = (0..self.dice.between(2, 4)).map(|_| self.label()).collect();
        let heads: Vec<&str> = heads.iter().map(String::as_str).collect();
        let (end, fuel) = (self.label(), self.compute("const/4", INT, &[], "7"));
        let second_entry = self.dice.pick(&heads[1..]);
        self.jump_sometimes(second_entry, 0);
        for &head in &heads {
            self.text(head);
            self.op("add-int/lit8", Some(fuel), &[fuel], "-1");
            self.jump_if("lt", &[fuel], &end);
            let range = self.covered(|it| it.repeatedly(4, |it| it.block(2)));
            let [handler, target, last] = [(); 3].map(|()| self.dice.pick(&heads));
            if self.dice.chance(30) {
                self.text(format!(".catch Ljava/lang/RuntimeException; {range} {handler}"));
            }
            self.jump_sometimes(target, 0);
            if self.dice.chance(30) {
                self.goto(last);
            }
        }
        self.text(end);
    }

    /// A break, a continue or a return, which gives up a lock on its way.
    pub(super) fn jump_out(&mut self) {
        let exit = self.dice.any(self.exits.clone()).filter(|_| self.dice.chance(70));
        let kept_locks = exit.as_ref().map_or(0, |it| it.1);
        if self.locks.len() > kept_locks + 1 || (exit.is_none() && self.style == Style::Entry) {
            return;
        }
        self.sometimes(|it| {
            let result = (exit.is_none() && it.returns != VOID).then(|| it.value(it.returns, 1));
            if let Some(&lock) = it.locks.get(kept_locks) {
                it.op("monitor-exit", None, &[lock], "");
            }
            match exit {
                Some((label, _)) => it.goto(&label),
                None => it.leave(result),
            }
        });
    }

    pub(super) fn leave(&mut self, result: Option<Var>) {
        let suffix = if result.is_some() { self.returns.move_suffix() } else { "-void" };
        self.op(&format!("return{suffix}"), None, result.as_slice(), "");
    }

    pub(super) fn throw_sometimes(&mut self) {
        self.sometimes(|it| {
            let exception = it.leaf(THROWABLE);
            it.op("throw", None, &[exception], "");
        });
    }

    pub(super) fn switch(&mut self) {
        let ordinal = self.variable_where(|_| true).filter(|it| {
            it.ty.as_class().is_some_and(|it| self.model.classes[it].superclass == ENUM)
        });
        let ordinal = ordinal
            .and_then(|it| self.invoke("virtual", &[it], "Ljava/lang/Enum;->ordinal()I", INT));
        let value = ordinal.unwrap_or_else(|| self.value(INT, 1));
        let labels: Vec<String> = (0..self.dice.between(1, 3)).map(|_| self.label()).collect();
        let (first, is_packed) = (self.dice.int().min(i32::MAX - 8), self.dice.chance(50));
        let mut cases = BTreeMap::new();
        for step in 0..self.dice.between(labels.len(), 6) {
            let key = if is_packed { first + step as i32 } else { self.dice.int() };
            cases.insert(key, labels[step % labels.len()].clone());
        }
        self.cases(value, &cases, &labels);
    }

    /// A switch whose cases choose constants. It has gaps, and at times a case that does more.
    pub(super) fn table(&mut self) {
        if self.repetitions > 1 && self.dice.chance(80) {
            return self.switch();
        }
        let first = self.dice.int().min(i32::MAX - 32);
        let any = if self.is_quiet { self.value(INT, 1) } else { self.unknown(INT) };
        let count = self.dice.between(12, 22) as i32;
        let spread = if self.dice.chance(50) {
            self.compute("rem-int/lit8", INT, &[any], "23")
        } else {
            self.near_ends(any, count - 1)
        };
        let start = self.literal(INT, first.into());
        let subject = self.compute("add-int", INT, &[spread, start], "");
        let keys: Vec<i32> = (first..first + count).collect();
        let keys = Vec::from_iter(keys.into_iter().filter(|_| self.dice.chance(93)));
        let cases = keys.into_iter().map(|key| (key, self.label())).collect();
        let [default, end] = [(); 2].map(|()| self.label());
        let (has_text, is_linear) = (self.dice.chance(40), self.dice.chance(40));
        self.scope(|it| {
            let number = it.declare(INT, |it| it.constant(INT));
            let text = has_text.then(|| it.declare(STRING, |it| it.string(WORDS[0])));
            let offset = it.dice.int();
            it.dispatch(subject, &cases, &default);
            for (&key, label) in &cases {
                it.text(label);
                let chosen = if is_linear { offset } else { it.dice.detail.i32(-999..999) };
                it.op("const", Some(number), &[], &key.wrapping_add(chosen).to_string());
                if text.is_some() {
                    it.op("const-string", text, &[], &format!("\"case {key}\""));
                }
                if it.dice.chance(4) {
                    it.block(1);
                }
                it.goto(&end);
            }
            it.text(format!("{default}\n{end}"));
        });
    }

    /// Makes 0 or `last` of any number, or at times a neighbour of those.
    fn near_ends(&mut self, any: Var, last: i32) -> Var {
        let side = self.compute("and-int/lit8", INT, &[any], "1");
        let end = self.compute("mul-int/lit8", INT, &[side], &last.to_string());
        let rest = self.compute("rem-int/lit8", INT, &[any], "3");
        let step = self.compute("div-int/lit8", INT, &[rest], "2");
        self.compute("add-int", INT, &[end, step], "")
    }

    fn cases(&mut self, value: Var, cases: &BTreeMap<i32, String>, labels: &[String]) {
        let [default, end] = [(); 2].map(|()| self.label());
        self.dispatch(value, cases, &default);
        for label in labels.iter().chain([&default]) {
            self.text(label);
            self.block(1);
            if self.dice.chance(80) {
                self.goto(&end);
            }
        }
        self.text(end);
    }

    /// The table lies in the middle of the code, so that it goes with its statement.
    fn dispatch(&mut self, value: Var, cases: &BTreeMap<i32, String>, default: &str) {
        let (keys, table) = (Vec::from_iter(cases.keys()), self.label());
        let is_packed = keys.windows(2).all(|pair| pair[0] + 1 == *pair[1]);
        let kind = if is_packed { "packed-switch" } else { "sparse-switch" };
        self.op(kind, None, &[value], &table);
        self.goto(default);
        self.text(table);
        self.text(if is_packed { format!(".{kind} {}", keys[0]) } else { format!(".{kind}") });
        for (key, label) in cases {
            self.text(if is_packed { label.clone() } else { format!("{key} -> {label}") });
        }
        self.text(format!(".end {kind}"));
    }

    /// As javac writes it. At times a string is under a key that is not its hash code.
    pub(super) fn string_switch(&mut self) {
        let (text, number) = (self.value(STRING, 1), self.compute("const/4", INT, &[], "-1"));
        let mut by_hash = BTreeMap::<i32, Vec<(i32, &str)>>::new();
        let mut labels = BTreeMap::new();
        let first = self.dice.below(WORDS.len() - 1);
        for (case, &word) in (0..).zip(&WORDS[first..]).take(self.dice.between(2, 4)) {
            let hash = word.bytes().fold(0, |hash, it| 31 * hash + i32::from(it));
            by_hash.entry(hash + i32::from(self.dice.chance(4))).or_default().push((case, word));
            labels.insert(case, self.label());
        }
        let hash = self.invoke("virtual", &[text], "Ljava/lang/String;->hashCode()I", INT);
        let (found, heads) = (self.label(), by_hash.keys().map(|&it| (it, self.label())).collect());
        self.dispatch(hash.expect("it has a result"), &heads, &found);
        for (hash, words) in by_hash {
            self.text(&heads[&hash]);
            for (case, word) in words {
                let (top, next, word) = (self.top, self.label(), self.string(word));
                let method = "Ljava/lang/String;->equals(Ljava/lang/Object;)Z";
                let is_equal = self.invoke("virtual", &[text, word], method, BOOLEAN);
                self.jump_if("eq", is_equal.as_slice(), &next);
                self.op("const/4", Some(number), &[], &case.to_string());
                self.goto(&found);
                self.text(next);
                self.top = top;
            }
            self.goto(&found);
        }
        self.text(found);
        self.cases(number, &labels, &Vec::from_iter(labels.values().cloned()));
    }

    /// Returns the range of the code, as a handler names it.
    fn covered(&mut self, write: impl FnOnce(&mut Self)) -> String {
        let [start, end] = [(); 2].map(|()| self.label());
        self.text(&start);
        write(self);
        self.text(&end);
        format!("{{{start} .. {end}}}")
    }

    /// Begins a handler for a class, or for all. Returns its label.
    fn handler(&mut self, class: Option<&str>, range: &str) -> String {
        let label = self.label();
        let directive = class.map_or(".catchall".into(), |it| format!(".catch {it}"));
        self.text(format!("{directive} {range} {label}\n{label}"));
        label
    }

    fn exception(&mut self) -> Var {
        self.compute("move-exception", THROWABLE, &[], "")
    }

    /// Whatever the code throws is logged, and the method goes on.
    pub(super) fn guarded(&mut self, write: impl FnOnce(&mut Self)) {
        self.marked(|it| {
            let (range, end) = (it.covered(|it| it.scope(write)), it.label());
            it.goto(&end);
            let class = it.dice.pick(&[None, Some("Ljava/lang/Throwable;")]);
            it.handler(class, &range);
            let exception = it.exception();
            it.log(exception);
            it.text(end);
        });
    }

    pub(super) fn try_catch(&mut self) {
        let (range, end) = (self.covered(|it| it.block(3)), self.label());
        let own = (0..self.model.classes.len()).map(Type::class);
        let own = own.filter(|&it| self.model.is_assignable(it, THROWABLE) && self.can_name(it));
        let own: Vec<String> = own.map(|it| self.model.descriptor(it)).collect();
        let mut classes: Vec<&str> = own.iter().rev().map(String::as_str).chain(CAUGHT).collect();
        let first = self.dice.pick(&classes);
        classes.retain(|&it| it == first || self.dice.chance(12));
        let mut labels = Vec::new();
        for class in classes {
            if labels.is_empty() || self.dice.chance(60) {
                labels.push(self.label());
            }
            self.text(format!(".catch {class} {range} {}", labels[labels.len() - 1]));
        }
        for label in labels {
            self.goto(&end);
            self.text(label);
            self.scope(|it| {
                if it.dice.chance(70) {
                    let exception = it.exception();
                    it.log(exception);
                }
                it.block(1);
            });
        }
        self.text(end);
    }

    /// Both paths get a copy of the same code, on the same lines.
    pub(super) fn try_finally(&mut self) {
        let (range, end, dice) = (self.covered(|it| it.block(3)), self.label(), self.dice.fork());
        let (line, room) = (self.progress.line, self.room);
        self.with_dice(dice.clone(), |it| it.block(1));
        self.goto(&end);
        self.handler(None, &range);
        let exception = self.exception();
        (self.progress.line, self.room) = (line, room);
        self.with_dice(dice, |it| it.block(1));
        self.op("throw", None, &[exception], "");
        self.text(end);
    }

    /// The verifier follows a lock only in a register that the instruction can name.
    pub(super) fn synchronized(&mut self) {
        if self.top > 200 {
            return;
        }
        let object = self.variable(OBJECT).unwrap_or_else(|| self.fresh(OBJECT));
        let (lock, end) = (self.copy(OBJECT, object), self.label());
        self.op("monitor-enter", None, &[lock], "");
        self.locks.push(lock);
        let range = self.covered(|it| {
            it.block(2);
            if !it.is_quiet && it.dice.chance(40) {
                it.marked(|it| it.digest("holds(Ljava/lang/Object;)V", &[object], VOID));
            }
            it.op("monitor-exit", None, &[lock], "");
        });
        self.locks.pop();
        self.goto(&end);
        let (handler, exception) = (self.handler(None, &range), self.exception());
        let range = self.covered(|it| it.op("monitor-exit", None, &[lock], ""));
        self.text(format!(".catchall {range} {handler}"));
        self.op("throw", None, &[exception], "");
        self.text(end);
    }
}
