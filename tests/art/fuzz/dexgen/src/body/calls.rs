//! Calls of the program's methods and constructors, and of the log.

use super::{Body, Line, Var};
use crate::model::{Dispatch, Routine, Style, Visibility};
use crate::types::*;

/// The most instructions that one call site may run in a call of its method, and in the entry point.
const MOST_COST: u32 = 600;
const MOST_COST_FROM_ENTRY: u32 = 20_000;

/// A routine, and the class through which it is named.
#[derive(Clone, Copy)]
pub struct Callee {
    pub routine: usize,
    pub named: ClassId,
}

impl Body<'_> {
    pub(super) fn invoke(
        &mut self,
        kind: &str,
        args: &[Var],
        method: &str,
        returns: Type,
    ) -> Option<Var> {
        if self.progress.habits.numbers_each_call {
            self.next_line();
        }
        self.push(Line::Call {
            name: format!("invoke-{kind}"),
            args: args.into(),
            operand: method.into(),
        });
        let name = format!("move-result{}", returns.move_suffix());
        (returns != VOID).then(|| self.compute(&name, returns, &[], ""))
    }

    pub(super) fn digest(&mut self, method: &str, args: &[Var], returns: Type) -> Option<Var> {
        self.summary.logs = true;
        let class = self.progress.habits.logger;
        self.invoke("static", args, &format!("Lsupport/{class};->{method}"), returns)
    }

    pub(super) fn log(&mut self, value: Var) {
        let param = match value.ty.letter() {
            'L' => "Ljava/lang/Object;",
            'J' => "J",
            'F' => "F",
            'D' => "D",
            _ => "I",
        };
        if !self.is_quiet {
            self.digest(&format!("log({param})V"), &[value], VOID);
        }
    }

    /// An object that is logged escapes, so mostly a part of it is.
    pub(super) fn observe(&mut self, var: Var) {
        if self.is_quiet {
            return;
        }
        self.marked(|it| match var.ty.as_class().is_some() || var.ty.dimensions > 0 {
            true if it.dice.chance(70) => {
                let part = it.place_in(var, |_| true, false).map(|place| it.load(&place));
                part.into_iter().for_each(|part| it.log(part));
            }
            _ => it.log(var),
        });
    }

    fn can_call(&self, routine: usize) -> bool {
        let most = if self.style == Style::Entry { MOST_COST_FROM_ENTRY } else { MOST_COST };
        self.progress.summaries[routine].is_some_and(|it| {
            let is_entry = self.model.routines[routine].methods[0].style == Style::Entry;
            it.cost * self.repetitions <= most && !(it.logs && self.is_quiet) && !is_entry
        })
    }

    /// It prefers routines that nothing calls yet.
    pub(super) fn callee(&mut self, is_wanted: impl Fn(&Routine) -> bool) -> Option<Callee> {
        let routines = self.model.routines.iter().enumerate();
        let routines =
            routines.filter(|it| it.1.dispatch != Dispatch::Constructor && is_wanted(it.1));
        let routines = routines.map(|it| it.0).filter(|&it| self.can_call(it));
        let shares = |it: usize| vec![it; if self.progress.is_called[it] { 1 } else { 3 }];
        let routines: Vec<usize> = routines.flat_map(shares).collect();
        (0..3).find_map(|_| {
            let routine = self.dice.any(routines.iter().copied())?;
            let owner = self.dice.pick(&self.model.routines[routine].methods).class;
            let below =
                self.dice.any(self.model.descendants(owner)).filter(|_| self.dice.chance(35));
            self.callee_through(below.unwrap_or(owner), routine)
        })
    }

    pub(super) fn callee_through(&self, named: ClassId, routine: usize) -> Option<Callee> {
        let method = self.model.resolve(named, &self.model.routines[routine])?;
        let is_direct = self.model.routines[routine].dispatch == Dispatch::Private;
        let links = self.can_use(named, method.class, method.visibility)
            && (!is_direct || named == method.class);
        (links && self.can_call(routine)).then_some(Callee { routine, named })
    }

    pub(super) fn call_for(&mut self, ty: Type, depth: usize) -> Option<Var> {
        let model = self.model;
        let returns = |it: &Routine| it.returns != VOID && model.is_assignable(it.returns, ty);
        if let Some(receiver) = self.dice.any(self.focus.clone())
            && let Some(callee) = self.callee_on(receiver, returns)
        {
            return self.call(callee, Some(receiver), depth);
        }
        let callee = self.callee(returns)?;
        self.call(callee, None, depth)
    }

    pub(super) fn callee_on(
        &mut self,
        receiver: Var,
        is_wanted: impl Fn(&Routine) -> bool,
    ) -> Option<Callee> {
        let class = receiver.ty.as_class()?;
        let named = self.dice.pick(&self.model.classes[class].ancestors);
        let named = self.dice.pick(&[class, named]);
        let routines = self.model.routines.iter().enumerate().filter(|(_, it)| {
            matches!(it.dispatch, Dispatch::Virtual | Dispatch::Private) && is_wanted(it)
        });
        let callees: Vec<_> = routines.filter_map(|it| self.callee_through(named, it.0)).collect();
        self.dice.any(callees)
    }

    pub(super) fn call(
        &mut self,
        callee: Callee,
        receiver: Option<Var>,
        depth: usize,
    ) -> Option<Var> {
        let routine = &self.model.routines[callee.routine];
        let needs_receiver = routine.dispatch != Dispatch::Static;
        let receiver = receiver.or_else(|| needs_receiver.then(|| self.receiver(callee, depth)));
        let mut args =
            Vec::from_iter(receiver.into_iter().chain(self.values(&routine.params, depth)));
        if let ([.., a, b], [.., first, second]) = (&routine.params[..], &mut args[..])
            && a == b
            && a.is_reference()
            && self.dice.chance(60)
        {
            *second = *first;
        }
        self.call_with(callee, &args)
    }

    pub(super) fn receiver(&mut self, callee: Callee, depth: usize) -> Var {
        let depth = if self.dice.chance(25) { depth } else { 0 };
        self.value(Type::class(callee.named), depth)
    }

    pub(super) fn call_with(&mut self, callee: Callee, args: &[Var]) -> Option<Var> {
        let (model, Callee { routine: id, named }) = (self.model, callee);
        let (routine, mut method) =
            (&model.routines[id], model.method_reference(named, &model.routines[id]));
        self.account_for(id);
        let mut kind = match routine.dispatch {
            Dispatch::Static => "static",
            Dispatch::Private | Dispatch::Constructor => "direct",
            Dispatch::Virtual if model.classes[named].is_interface() => "interface",
            Dispatch::Virtual => "virtual",
        };
        // The library may make the call instead, or declare the method that is named.
        match &*routine.name {
            "toString" if self.dice.chance(50) => {
                kind = "static";
                method = "Ljava/lang/String;->valueOf(Ljava/lang/Object;)Ljava/lang/String;".into();
            }
            "toString" | "hashCode" if self.dice.chance(50) => {
                method = format!("Ljava/lang/Object;->{}", model.signature(routine));
            }
            "run" if self.dice.chance(60) => {
                return self.digest("run(Ljava/lang/Runnable;)V", args, VOID);
            }
            _ if args.first() == self.this.as_ref() && self.dice.chance(25) => {
                if let Some(above) = self.super_method(id) {
                    (kind, method) = ("super", above);
                }
            }
            _ => {}
        }
        self.invoke(kind, args, &method, routine.returns)
    }

    /// The reference by which `invoke-super` finds code of the routine.
    pub(super) fn super_method(&mut self, routine: usize) -> Option<String> {
        let (model, class) = (self.model, &self.model.classes[self.class]);
        let above =
            class.interfaces.iter().chain([&class.superclass]).filter_map(|it| it.as_class());
        let (named, routine) = (self.dice.any(above)?, &model.routines[routine]);
        let method = model.resolve(named, routine).filter(|it| it.style != Style::Abstract)?;
        let is_reachable = method.visibility == Visibility::Protected
            || self.can_use(named, method.class, method.visibility);
        (routine.dispatch == Dispatch::Virtual && is_reachable)
            .then(|| model.method_reference(named, routine))
    }

    pub(super) fn account_for(&mut self, routine: usize) {
        let callee = self.progress.summaries[routine].expect("only complete routines are called");
        self.summary.cost += callee.cost * self.repetitions;
        self.summary.logs |= callee.logs;
        self.progress.is_called[routine] = true;
    }

    pub(super) fn constructor(&mut self, class: ClassId) -> Option<Callee> {
        let routines = self.model.routines.iter().enumerate();
        let own = routines
            .filter(|(_, it)| it.dispatch == Dispatch::Constructor && it.in_class(class).is_some());
        let callees: Vec<_> = own.filter_map(|it| self.callee_through(class, it.0)).collect();
        self.dice.any(callees)
    }

    /// R8 may call the constructor of a superclass. javac allocates ahead of the arguments, and D8 after them.
    pub(super) fn construct(&mut self, class: ClassId) -> Option<Var> {
        let (model, ty) = (self.model, Type::class(class));
        let above = self.dice.any(model.chain(class)).filter(|_| self.dice.chance(15));
        let callee = self.constructor(above.unwrap_or(class)).filter(|_| self.can_name(ty))?;
        let (object, descriptor) = (self.temporary(ty), &model.classes[class].descriptor);
        let (top, is_early) = (self.top, self.dice.chance(60));
        if is_early {
            self.op("new-instance", Some(object), &[], descriptor);
        }
        let depth = usize::from(self.allocations <= 1 && self.dice.chance(40));
        let args = self.values(&model.routines[callee.routine].params, depth);
        if !is_early {
            self.op("new-instance", Some(object), &[], descriptor);
        }
        self.call_with(callee, &[&[object], &args[..]].concat());
        self.top = top;
        Some(object)
    }
}
