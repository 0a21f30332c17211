//! Whole methods: accessors, constructors, class initializers and the entry point.

use super::memory::Place;
use super::{Body, Line, Slot, Var};
use crate::model::{Dispatch, Field, Initializer, Method, Role, Start, Style};
use crate::types::*;

impl Body<'_> {
    pub(super) fn method(&mut self, id: usize, method: Method) {
        let (model, routine) = (self.model, &self.model.routines[id]);
        (self.style, self.returns) = (method.style, routine.returns);
        if method.style == Style::Abstract {
            return;
        }
        let this =
            (routine.dispatch != Dispatch::Static).then(|| self.param(Type::class(self.class)));
        let params: Vec<Var> = routine.params.iter().map(|&ty| self.param(ty)).collect();
        self.variables.extend(&params);
        if routine.dispatch != Dispatch::Constructor {
            self.enter(this);
        }
        self.next_line();
        let fields = &model.classes[self.class].fields;
        let result = match method.style {
            Style::Getter(field) => Some(self.load(&self.field(self.class, &fields[field], this))),
            Style::Setter(field) => {
                self.store(&self.field(self.class, &fields[field], this), params[0]);
                None
            }
            Style::Factory => self.construct(self.class),
            Style::Clone => self.copy_of("super", this.expect("it is virtual"), OBJECT),
            Style::EnumValues => {
                let field = fields.iter().find(|it| it.start == Start::Instances);
                let all = self.load(&self.field(self.class, field.expect("an enum has it"), None));
                self.copy_of("virtual", all, all.ty)
            }
            Style::Stores(parent) | Style::Busy(parent) => {
                self.constructor_body(this.expect("it has a receiver"), &params, parent);
                None
            }
            Style::Recursive | Style::Countdown => self.countdown(id, &params),
            Style::Verse => {
                self.marked(|it| it.refrain(params[0]));
                None
            }
            Style::Entry => {
                self.entry();
                None
            }
            _ => self.any_body(id, &params),
        };
        let result = result.or_else(|| (self.returns != VOID).then(|| self.value(self.returns, 2)));
        self.leave(result);
    }

    fn param(&mut self, ty: Type) -> Var {
        self.param_words += ty.words();
        Var { ty, slot: Slot::Param(self.param_words - ty.words()) }
    }

    fn enter(&mut self, this: Option<Var>) {
        self.this = this;
        self.variables.extend(this);
        self.fixed.extend(this);
    }

    fn copy_of(&mut self, kind: &str, object: Var, named: Type) -> Option<Var> {
        let method = format!("{}->clone()Ljava/lang/Object;", self.model.descriptor(named));
        let copy = self.invoke(kind, &[object], &method, OBJECT)?;
        Some(self.cast(copy, object.ty))
    }

    /// Shows which method runs.
    fn announce(&mut self) {
        self.marked(|it| {
            let mark = it.dice.below(30_000);
            let mark = it.literal(INT, mark as i64);
            it.refrain(mark);
        });
    }

    fn any_body(&mut self, id: usize, params: &[Var]) -> Option<Var> {
        let is_short = self.style == Style::Short;
        let has_refrain = self.progress.habits.refrain.is_some();
        self.is_quiet = self.dice.chance(if is_short && !has_refrain { 65 } else { 15 });
        if is_short || has_refrain || self.dice.chance(40) {
            self.announce();
        }
        // Methods of a routine are written from the top down, and its cost is that of them all.
        if let Some(above) = self.super_method(id).filter(|_| self.dice.chance(30)) {
            self.summary.logs = true;
            self.marked(|it| {
                let args = Vec::from_iter(it.this.into_iter().chain(params.iter().copied()));
                let result = it.invoke("super", &args, &above, it.returns);
                result.into_iter().for_each(|result| it.keep(result));
            });
        }
        if let [.., first, second] = *params
            && first.ty == second.ty
        {
            self.marked(|it| it.overwrite(first, second));
        }
        if is_short {
            self.focus.extend(self.this);
            if self.returns == VOID || self.dice.chance(15) {
                self.marked(Self::any_store);
            }
            let depth = self.dice.between(0, 2);
            return (self.returns != VOID).then(|| self.value(self.returns, depth));
        }
        if self.dice.chance(15) {
            self.zero = Some(self.literal(INT, 0).slot);
        }
        self.statements(params);
        None
    }

    fn statements(&mut self, params: &[Var]) {
        self.room = self.dice.between(3, 6);
        self.declaration();
        (0..self.dice.between(1, 2)).for_each(|_| self.statement());
        for var in self.variables.clone() {
            if Some(var) != self.this
                && self.dice.chance(if params.contains(&var) { 40 } else { 80 })
            {
                self.observe(var);
            }
        }
    }

    /// With a jump, the first instruction is the head of a loop.
    fn countdown(&mut self, id: usize, params: &[Var]) -> Option<Var> {
        let (counter, [head, end]) = (params[0], [(); 2].map(|()| self.label()));
        self.fixed.push(counter);
        self.room = 4;
        self.text(&head);
        self.op("and-int/lit8", Some(counter), &[counter], "3");
        self.repeatedly(4, |it| it.block(2));
        self.jump_if("eq", &[counter], &end);
        self.op("add-int/lit8", Some(counter), &[counter], "-1");
        if self.style == Style::Countdown {
            self.goto(&head);
        } else {
            let method = self.model.method_reference(self.class, &self.model.routines[id]);
            let result = self.invoke("static", params, &method, self.returns);
            result.into_iter().for_each(|result| self.keep(result));
        }
        self.text(end);
        None
    }

    /// Like Kotlin's lambdas, some set their fields before they call another constructor.
    fn constructor_body(&mut self, this: Var, params: &[Var], parent: Option<usize>) {
        let (model, class) = (self.model, &self.model.classes[self.class]);
        let (passed, method) = match parent.map(|it| &model.routines[it]) {
            Some(it) => (it.params.len(), model.method_reference(it.methods[0].class, it)),
            None if class.role == Role::Enum => {
                (2, "Ljava/lang/Enum;-><init>(Ljava/lang/String;I)V".into())
            }
            None => (0, format!("{}-><init>()V", model.descriptor(class.superclass))),
        };
        parent.into_iter().for_each(|parent| self.account_for(parent));
        let (args, is_last) = ([&[this], &params[..passed]].concat(), self.dice.chance(20));
        let delegates = method.starts_with(&class.descriptor);
        if !is_last || delegates {
            self.invoke("direct", &args, &method, VOID);
        }
        let (mut rest, mut unset) = (params[passed..].iter().peekable(), Vec::new());
        for field in class.fields.iter().filter(|it| !it.is_static) {
            let place = self.field(self.class, field, Some(this));
            match rest.next_if(|it| it.ty == field.ty && field.start == Start::Computed) {
                Some(&value) => self.marked(|it| it.store(&place, value)),
                None if !field.ty.is_reference() && self.dice.chance(40) => self.marked(|it| {
                    let value = it.constant(field.ty);
                    it.store(&place, value);
                }),
                None => unset.push(place),
            }
        }
        if is_last && !delegates {
            self.invoke("direct", &args, &method, VOID);
        }
        if matches!(self.style, Style::Busy(_)) {
            self.enter(Some(this));
            (self.may_set_finals, self.room, self.is_quiet) = (true, 2, self.dice.chance(30));
            unset.iter().for_each(|place| self.marked(|it| it.store_any(place, 1)));
            self.announce();
            self.focus.push(this);
            self.block(2);
        }
    }

    pub(super) fn initializer(&mut self) {
        let class = &self.model.classes[self.class];
        let is_set =
            |it: &&Field| it.is_static && !matches!(it.start, Start::Default | Start::Literal(_));
        let fields: Vec<&Field> = class.fields.iter().filter(is_set).collect();
        if fields.is_empty() && class.initializer == Initializer::Nothing {
            return;
        }
        self.is_quiet = matches!(class.initializer, Initializer::Nothing | Initializer::Quiet);
        (self.may_set_finals, self.room) = (true, 3);
        self.announce();
        // What runs this early may see fields that are yet to be set.
        let busy_at = self.dice.between(0, fields.len() + 1).min(fields.len());
        let mut instances = Vec::new();
        for place in 0..=fields.len() {
            match class.initializer {
                _ if place != busy_at => {}
                Initializer::Nothing => {}
                Initializer::Quiet => self.scope(|it| it.marked(Self::any_store)),
                Initializer::Loud => self.guarded(|it| it.block(2)),
                Initializer::Throws => self.marked(Self::throw_sometimes),
            }
            if let Some(field) = fields.get(place) {
                self.marked(|it| it.first_value(field, &mut instances));
            }
        }
        self.leave(None);
    }

    fn first_value(&mut self, field: &Field, instances: &mut Vec<Place>) {
        let place = self.field(self.class, field, None);
        let value = match (field.start, field.ty.as_class()) {
            (Start::Instance, Some(class)) => {
                let was_quiet = std::mem::take(&mut self.is_quiet);
                let instance = self.construct(class).unwrap_or_else(|| self.literal(field.ty, 0));
                self.is_quiet = was_quiet;
                instances.extend((class == self.class).then(|| place.clone()));
                instance
            }
            (Start::Instances, _) => {
                let args = instances.iter().map(|it| self.load(it)).collect();
                let (name, operand) = ("filled-new-array".into(), self.model.descriptor(field.ty));
                self.push(Line::Call { name, args, operand });
                self.compute("move-result-object", field.ty, &[], "")
            }
            _ if self.model.classes[self.class].initializer == Initializer::Nothing => {
                self.constant(field.ty)
            }
            _ => {
                let depth = self.dice.pick(&[0, 1, 1, 2]);
                self.value(field.ty, depth)
            }
        };
        self.store(&place, value);
    }

    /// Makes some objects, calls what nothing else has, and logs the static fields.
    fn entry(&mut self) {
        let model = self.model;
        self.room = 5;
        for _ in 0..self.dice.below(3) {
            let ty = self.reference_type();
            let var = self.declare(ty, |it| it.literal(ty, 0));
            self.guarded(|it| {
                let value = it.fresh(ty);
                it.set(var, value);
            });
        }
        self.guarded(|it| it.block(2));
        if self.dice.chance(10) {
            self.mistaken_siblings();
        }
        let mut routines: Vec<usize> = (0..model.routines.len()).collect();
        self.dice.shape.shuffle(&mut routines);
        for id in routines {
            let routine = &model.routines[id];
            let is_wanted = !self.progress.is_called[id] || routine.methods.len() > 1;
            if routine.dispatch != Dispatch::Constructor && is_wanted && self.dice.chance(90) {
                self.guarded(|it| it.call_each_method(id));
            }
        }
        self.guarded(|it| {
            for (named, class) in model.classes.iter().enumerate() {
                for field in
                    class.fields.iter().filter(|it| it.is_static && it.start != Start::Instance)
                {
                    if it.can_use(named, named, field.visibility) && it.dice.chance(60) {
                        it.marked(|it| {
                            let value = it.load(&it.field(named, field, None));
                            it.log(value);
                        });
                    }
                }
            }
        });
    }

    fn call_each_method(&mut self, id: usize) {
        let routine = &self.model.routines[id];
        for method in routine.methods.iter().filter(|it| it.style != Style::Abstract) {
            let top = routine.methods[0].class;
            let is_below = self.model.inherits(method.class, top) && self.dice.chance(75);
            let named = if is_below { top } else { method.class };
            let Some(callee) = self.callee_through(named, id) else { continue };
            self.marked(|it| {
                let receiver = (routine.dispatch != Dispatch::Static).then(|| {
                    let object = it.value(Type::class(method.class), 0);
                    it.hidden_sometimes(object, named)
                });
                let result = it.call(callee, receiver, 0).filter(|_| it.dice.chance(90));
                result.into_iter().for_each(|result| it.log(result));
            });
        }
    }

    /// So that the optimizer cannot tell the class of every receiver.
    fn hidden_sometimes(&mut self, object: Var, named: ClassId) -> Var {
        let is_open = self.model.descendants(named).count() > 2 && self.dice.chance(75);
        if is_open { self.passed(object, Type::class(named)) } else { object }
    }
}
