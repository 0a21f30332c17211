//! Writes the code of methods.
//!
//! A variable has one type and one register for all of its scope, and is set where that begins. So any
//! jump within the scope verifies, and any statement can go. Temporaries lie above the variables, and
//! have a different type in each statement.

mod calls;
mod code;
mod control;
mod idioms;
mod members;
mod memory;
mod repeats;
mod statements;
mod values;

use crate::CLOSE;
use crate::dice::Dice;
use crate::model::{Model, Style};
use crate::types::*;
use code::{Line, Slot, Var};
use statements::Habits;

pub struct Bodies {
    /// By routine, and then as its methods are ordered.
    pub methods: Vec<Vec<String>>,
    pub initializers: Vec<Option<String>>,
}

/// What the methods of a program share while they are written.
struct Progress {
    habits: Habits,
    /// For each routine that is complete.
    summaries: Vec<Option<Summary>>,
    is_called: Vec<bool>,
    line: u32,
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// About how many instructions a call runs at most.
    cost: u32,
    logs: bool,
}

pub fn write_all(model: &Model, mut dice: Dice) -> Bodies {
    let count = model.routines.len();
    let mut progress = Progress {
        habits: Habits::random(model, &mut dice),
        summaries: vec![None; count],
        is_called: vec![false; count],
        line: 1,
    };
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_cached_key(|&it| match model.routines[it].methods[0].style {
        Style::Stores(_) | Style::Getter(_) | Style::Setter(_) | Style::EnumValues => 0,
        Style::Busy(_) | Style::Factory => dice.below(30),
        Style::Verse => 100,
        Style::Entry => 101,
        _ => dice.below(100),
    });
    let mut bodies = Bodies { methods: vec![Vec::new(); count], initializers: Vec::new() };
    order.reverse();
    while let Some(id) = order.pop() {
        let routine = &model.routines[id];
        if let Style::Stores(Some(parent)) | Style::Busy(Some(parent)) = routine.methods[0].style
            && progress.summaries[parent].is_none()
        {
            order.retain(|&it| it != parent);
            order.extend([id, parent]);
            continue;
        }
        let mut all = Summary::default();
        for &method in &routine.methods {
            let mut body = Body::new(model, &mut progress, dice.fork(), method.class);
            body.method(id, method);
            all =
                Summary { cost: all.cost + body.summary.cost, logs: all.logs | body.summary.logs };
            bodies.methods[id].push(body.finish());
        }
        progress.summaries[id] = Some(all);
    }
    // Each runs once, so these may call anything. That makes cycles among them.
    for class in 0..model.classes.len() {
        let mut body = Body::new(model, &mut progress, dice.fork(), class);
        body.initializer();
        bodies.initializers.push(Some(body.finish()).filter(|it| !it.is_empty()));
    }
    bodies
}

struct Body<'b> {
    model: &'b Model,
    progress: &'b mut Progress,
    dice: Dice,
    class: ClassId,
    style: Style,
    returns: Type,
    lines: Vec<Line>,
    labels: u32,
    summary: Summary,

    /// Those in scope. Nothing assigns to the fixed ones.
    variables: Vec<Var>,
    fixed: Vec<Var>,
    this: Option<Var>,
    /// The variables that statements prefer.
    focus: Vec<Var>,
    /// One register for the zeros of every 32-bit type.
    zero: Option<Slot>,
    param_words: u16,
    /// The first free local register, and the highest that it has been.
    top: u16,
    locals: u16,

    /// How many more statements may be written before all nesting stops.
    room: usize,
    depth: usize,
    /// How many allocations wait for their arguments.
    allocations: usize,
    /// About how often the present statement runs in one call.
    repetitions: u32,
    /// Where a jump may go, and how many locks are held there.
    exits: Vec<(String, usize)>,
    locks: Vec<Var>,
    is_quiet: bool,
    may_set_finals: bool,
    ignores_access: bool,
}

impl<'b> Body<'b> {
    fn new(model: &'b Model, progress: &'b mut Progress, dice: Dice, class: ClassId) -> Self {
        Body {
            model,
            progress,
            dice,
            class,
            style: Style::Long,
            returns: VOID,
            lines: Vec::new(),
            labels: 0,
            summary: Summary::default(),
            variables: Vec::new(),
            fixed: Vec::new(),
            this: None,
            focus: Vec::new(),
            zero: None,
            param_words: 0,
            top: 0,
            locals: 0,
            room: 0,
            depth: 0,
            allocations: 0,
            repetitions: 1,
            exits: Vec::new(),
            locks: Vec::new(),
            is_quiet: false,
            may_set_finals: false,
            ignores_access: false,
        }
    }

    fn finish(self) -> String {
        match self.lines.is_empty() {
            true => String::new(),
            false => code::print(&self.lines, self.locals, self.param_words),
        }
    }

    fn temporary(&mut self, ty: Type) -> Var {
        let var = Var { ty, slot: Slot::Local(self.top) };
        self.top += ty.words();
        self.locals = self.locals.max(self.top);
        var
    }

    fn text(&mut self, text: impl Into<String>) {
        self.lines.push(Line::Text(text.into()));
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!(":l{}", self.labels)
    }

    fn next_line(&mut self) {
        if self.progress.habits.has_lines {
            self.progress.line += 1;
            self.text(format!(".line {}", self.progress.line));
        }
    }

    fn push(&mut self, line: Line) {
        self.summary.cost += self.repetitions;
        // ART gives the class of an `instance-of` to the source of a move right before it, too.
        let copies_zero = matches!(line, Line::Move { from, .. } if Some(from.slot) == self.zero);
        self.lines.push(line);
        if copies_zero {
            self.text("nop");
        }
    }

    fn op(&mut self, name: &str, out: Option<Var>, ins: &[Var], operand: &str) {
        self.push(Line::Op { name: name.into(), out, ins: ins.into(), operand: operand.into() });
    }

    fn compute(&mut self, name: &str, ty: Type, ins: &[Var], operand: &str) -> Var {
        let out = self.temporary(ty);
        self.op(name, Some(out), ins, operand);
        out
    }

    /// The test retypes its register, so the shared zero goes through a copy.
    fn instance_of(&mut self, mut object: Var, ty: Type) -> Var {
        if Some(object.slot) == self.zero {
            object = self.copy(object.ty, object);
        }
        self.compute("instance-of", BOOLEAN, &[object], &self.model.descriptor(ty))
    }

    fn goto(&mut self, label: &str) {
        self.op("goto/16", None, &[], label);
    }

    /// Has the last instruction write to `to`, if it has just computed `from`.
    fn redirect(&mut self, to: Var, from: Var) -> bool {
        match self.lines.last_mut() {
            Some(Line::Op { out: Some(out), .. }) if *out == from => *out = to,
            _ => return false,
        }
        true
    }

    /// A temporary in `from` is of no use afterwards.
    fn set(&mut self, to: Var, from: Var) {
        if !self.redirect(to, from) {
            self.push(Line::Move { to, from });
        }
    }

    fn copy(&mut self, ty: Type, from: Var) -> Var {
        let to = self.temporary(ty);
        self.push(Line::Move { to, from });
        to
    }

    /// Marks the code as one statement, and frees its temporaries.
    fn marked<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (start, top, known) = (self.lines.len(), self.top, self.variables.len());
        self.lines.push(Line::Open(None));
        self.next_line();
        let result = write(self);
        self.text(CLOSE);
        if let [declared] = self.variables[known..] {
            self.lines[start] = Line::Open(Some(declared));
        }
        let end = |var: &Var| match var.slot {
            Slot::Local(number) => number + var.ty.words(),
            Slot::Param(_) => 0,
        };
        self.top = self.variables[known..].iter().map(end).fold(top, u16::max);
        result
    }

    fn declare(&mut self, ty: Type, value: impl FnOnce(&mut Self) -> Var) -> Var {
        self.marked(|it| {
            let var = it.temporary(ty);
            let value = value(it);
            it.set(var, value);
            it.variables.push(var);
            var
        })
    }

    /// What the code declares is logged at its end, or most of it.
    fn scope(&mut self, write: impl FnOnce(&mut Self)) {
        let (top, known) = (self.top, self.variables.len());
        let (fixed, focus) = (self.fixed.len(), self.focus.len());
        self.depth += 1;
        write(self);
        self.depth -= 1;
        for place in known..self.variables.len() {
            if self.dice.chance(85) {
                self.observe(self.variables[place]);
            }
        }
        self.variables.truncate(known);
        self.fixed.truncate(fixed);
        self.focus.truncate(focus);
        self.top = top;
    }

    /// Writes with other dice, and leaves the method's own as they were.
    fn with_dice<T>(&mut self, dice: Dice, write: impl FnOnce(&mut Self) -> T) -> T {
        let own = std::mem::replace(&mut self.dice, dice);
        let result = write(self);
        self.dice = own;
        result
    }

    fn repeatedly(&mut self, times: u32, write: impl FnOnce(&mut Self)) {
        self.repetitions *= times;
        write(self);
        self.repetitions /= times;
    }

    fn can_name(&self, ty: Type) -> bool {
        self.ignores_access || self.model.can_name(self.class, ty)
    }

    fn random_type(&mut self) -> Type {
        crate::declare::random_type(self.model, &mut self.dice)
    }
}
