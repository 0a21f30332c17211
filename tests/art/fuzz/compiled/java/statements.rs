//! Statements. Each can complete and declares nothing for the next, so any can be left out.

use super::declare::ENTRY_LEVEL;
use super::model::{Field, Kind, Role, Type};
use super::{Feature, Scope, VariableKind, Writer, cost};

/// How deep expressions nest in a statement.
pub const DEPTH: i32 = 2;

const LIBRARY_EXCEPTIONS: [&str; 6] = [
    "NullPointerException",
    "NullPointerException",
    "ArithmeticException",
    "ClassCastException",
    "IllegalStateException",
    "ArrayIndexOutOfBoundsException",
];

impl Writer<'_> {
    /// Between one and `most` of them, with blocks down to `nesting`.
    pub fn statements(&mut self, most: usize, nesting: u32) {
        for _ in 0..=self.dice.below(most) {
            while self.statement(nesting).is_none() {}
        }
    }

    fn statement(&mut self, nesting: u32) -> Option<()> {
        let Some(inner) = nesting.checked_sub(1).filter(|_| self.dice.chance(30)) else {
            let statement = self.simple_statement()?;
            self.line(statement);
            return Some(());
        };
        match self.dice.below(14) {
            0..=3 => self.branch(inner),
            4 | 5 => self.switch(inner)?,
            6 | 7 if self.dice.has(Feature::Loops) => self.repetition(inner),
            8..=10 if self.dice.has(Feature::Handlers) => self.attempt(inner),
            11 if self.dice.has(Feature::Monitors) => self.lock(inner)?,
            12 | 13 if self.dice.has(Feature::Repeats) && self.scope.turns == 1 => self.copies(),
            _ => return None,
        }
        Some(())
    }

    fn simple_statement(&mut self) -> Option<String> {
        match self.dice.below(34) {
            0..=3 => {
                let ty = self.any_type();
                let value = self.object(ty, DEPTH)?;
                Some(self.log(ty, value))
            }
            4..=7 => {
                let (place, field) = self.field(DEPTH, |it| it.role != Role::Unread)?;
                Some(self.consume(field.ty, place))
            }
            8..=10 => {
                let locals =
                    self.scope.variables.iter().filter(|it| it.kind == VariableKind::Local);
                let local = self.dice.any(locals.cloned())?;
                let fresh = self.dice.chance(30).then(|| self.fresh(local.ty, DEPTH)).flatten();
                let value = fresh.unwrap_or_else(|| self.value(local.ty, DEPTH));
                Some(format!("{} = {value};", local.name))
            }
            11..=15 => {
                let (place, field) =
                    self.field(DEPTH, |it| !it.is_final && it.role != Role::Unwritten)?;
                let adds =
                    field.ty == Type::Int && field.role == Role::Plain && self.dice.chance(30);
                Some(format!("{place} {} {};", if adds { "+=" } else { "=" }, self.content(field)))
            }
            16..=25 => self.call_statement(0),
            26 | 27 if self.dice.has(Feature::Arrays) => self.array_store(),
            28 | 29 => Some(format!("if ({}) {};", self.condition(1), self.jump()?)),
            30 | 31 if self.dice.has(Feature::Guards) => self.guard(),
            32 if self.dice.has(Feature::Library) => self.hand_over(),
            33 if self.dice.uses(Feature::Recursion, 70) => self.free_call(),
            33 if self.dice.chance(30) => Some("Trace.where();".to_owned()),
            _ => None,
        }
    }

    pub fn call_statement(&mut self, least_parameters: usize) -> Option<String> {
        Some(match self.call(DEPTH, |it| it.parameters.len() >= least_parameters)? {
            (call, Some(ty)) if self.dice.chance(80) => self.consume(ty, call),
            (call, _) => format!("{call};"),
        })
    }

    /// A call of any level, which may close a cycle.
    fn free_call(&mut self) -> Option<String> {
        let outer = self.scope.clone();
        (self.scope.level, self.scope.budget, self.scope.turns) =
            (ENTRY_LEVEL, cost(ENTRY_LEVEL - 1), 1);
        let call = self.call_statement(0);
        self.scope = outer;
        Some(format!("if (Fuel.left-- > 0) {}", call?))
    }

    pub fn content(&mut self, field: &Field) -> String {
        match &field.role {
            Role::Always(value) => value.clone(),
            _ => self.value(field.ty, 1),
        }
    }

    pub fn log(&mut self, ty: Type, value: String) -> String {
        let is_shown = !matches!(ty, Type::Boolean | Type::Object) && ty.class().is_none();
        format!("Trace.log({});", if is_shown { value } else { self.digest(ty, value) })
    }

    /// Keeps a value in a variable, or logs it.
    fn consume(&mut self, ty: Type, value: String) -> String {
        let locals = self.scope.variables.iter().filter(|it| it.kind == VariableKind::Local);
        match self.dice.any(locals.filter(|it| self.model.is_assignable(ty, it.ty))) {
            Some(local) if ty.is_reference() || self.dice.chance(40) => {
                format!("{} = {value};", local.name)
            }
            _ => self.log(ty, value),
        }
    }

    fn array_store(&mut self) -> Option<String> {
        let ty = self.type_that(|it| it.element().is_some())?;
        let (array, element) = (self.object(ty, 1)?, ty.element()?);
        Some(match self.dice.below(12) {
            0 => format!("System.arraycopy({array}, 0, {}, 1, 2);", self.object(ty, 1)?),
            1 => format!("Arrays.fill({array}, {});", self.value(element, 1)),
            _ => format!("{array}[{}] = {};", self.index(), self.value(element, 1)),
        })
    }

    fn jump(&mut self) -> Option<String> {
        if self.dice.uses(Feature::Throws, 40) {
            let class = self.class_of_kind(Kind::Exception).filter(|_| self.dice.chance(75));
            let own = class.and_then(|it| self.object(Type::Class(it), 1));
            return Some(format!("throw {}", own.unwrap_or("new IllegalStateException()".into())));
        }
        if self.scope.is_in_loop && self.dice.chance(70) {
            return Some(self.dice.pick(&["break", "continue"]).to_owned());
        }
        Some(match self.scope.returns? {
            Some(ty) => format!("return {}", self.value(ty, 1)),
            None => "return".to_owned(),
        })
    }

    fn guard(&mut self) -> Option<String> {
        let ty = self.reference_type()?;
        let value = self.object(ty, 1)?;
        Some(match self.dice.below(7) {
            0 => format!("{value}.getClass();"),
            1 => format!("Objects.requireNonNull({value});"),
            2 => format!("Checks.lenient({value}, {});", self.condition(0)),
            3 => format!("Checks.second({}, {value});", self.value(ty, 0)),
            _ => format!("Checks.notNull({value}, \"value\");"),
        })
    }

    /// Lets the library see an object, and call it back.
    fn hand_over(&mut self) -> Option<String> {
        if let Some(class) = self.class_of_kind(Kind::Enum).filter(|_| self.dice.chance(20)) {
            return Some(format!("Trace.log(EnumSet.allOf(C{class}.class).toString());"));
        }
        let object = self.hooked(1)?;
        Some(match self.dice.below(5) {
            0 => format!("new Thread({object}).run();"),
            1 => format!("Trace.log(Arrays.asList({object}, {}).toString());", self.hooked(1)?),
            2 => format!("Trace.log(Objects.hash({object}));"),
            3 => format!("Trace.log(Objects.equals({object}, {}));", self.hooked(1)?),
            _ => format!("Trace.log(new StringBuilder().append({object}).length());"),
        })
    }

    fn block(&mut self, head: String, nesting: u32) {
        self.line(head + " {");
        self.statements(3, nesting);
    }

    fn branch(&mut self, nesting: u32) {
        let condition = self.condition(DEPTH);
        self.block(format!("if ({condition})"), nesting);
        if self.dice.chance(45) {
            self.block("} else".into(), nesting);
        }
        self.line("}");
    }

    fn switch(&mut self, nesting: u32) -> Option<()> {
        let (subject, labels): (_, Vec<String>) = match self.class_of_kind(Kind::Enum) {
            Some(class) if self.dice.chance(75) => {
                let constants = 0..self.model.classes[class].constants;
                (
                    self.object(Type::Class(class), 1)?,
                    constants.map(|it| format!("K{it}")).collect(),
                )
            }
            // The last two have the same hash code.
            _ if self.dice.chance(25) => {
                let texts = ["", "a", "K0", "text", "Aa", "BB"];
                (self.object(Type::Text, 1)?, texts.map(|it| format!("{it:?}")).into())
            }
            _ => {
                (self.object(Type::Int, 1)?, ["-1", "0", "1", "2", "127"].map(String::from).into())
            }
        };
        self.line(format!("switch ({subject}) {{"));
        for label in labels.iter().map(|it| format!("case {it}")).chain(["default".into()]) {
            if self.dice.chance(55) {
                self.line(format!("{label}: {{"));
                self.statements(1, nesting);
                if self.dice.chance(85) {
                    self.line("break;");
                }
                self.line("}");
            }
        }
        self.line("}");
        Some(())
    }

    fn repetition(&mut self, nesting: u32) {
        let outer = self.scope.clone();
        let limit = match self.dice.chance(50) {
            true => format!("({} & 3)", self.value(Type::Int, 0)),
            false => (2 + self.dice.below(2)).to_string(),
        };
        let counter = self.declare(Type::Int, VariableKind::Counter);
        (self.scope.turns, self.scope.is_in_loop) = (3 * outer.turns, true);
        self.block(format!("for (int {counter} = 0; {counter} < {limit}; {counter}++)"), nesting);
        self.line("}");
        self.scope = Scope { budget: self.scope.budget, ..outer };
    }

    fn attempt(&mut self, nesting: u32) {
        self.block("try".into(), nesting);
        let (is_narrow, has_finally) = (self.dice.chance(50), self.dice.chance(30));
        if is_narrow {
            match self.class_of_kind(Kind::Exception).filter(|_| self.dice.chance(70)) {
                Some(class) => {
                    let name = self.declare(Type::Class(class), VariableKind::Fixed);
                    self.block(format!("}} catch (C{class} {name})"), 0);
                    self.scope.variables.pop();
                }
                None => {
                    let class = self.dice.pick(&LIBRARY_EXCEPTIONS);
                    self.handler(class);
                }
            }
        }
        if !(is_narrow || has_finally) || self.dice.chance(40) {
            let class = self.dice.pick(&["RuntimeException", "RuntimeException", "Throwable"]);
            self.handler(class);
        }
        if has_finally {
            self.block("} finally".into(), 0);
        }
        self.line("}");
    }

    /// It has no block, and so no other handler, inside.
    fn handler(&mut self, class: &str) {
        self.line(format!("}} catch ({class} e) {{"));
        if self.dice.chance(60) {
            self.line("Trace.log(e);");
        }
        self.statements(2, 0);
        if self.dice.uses(Feature::Throws, 15) {
            let condition = self.condition(0);
            self.line(format!("if ({condition}) throw e;"));
        }
    }

    fn lock(&mut self, nesting: u32) -> Option<()> {
        let lock = match self.reference_type()? {
            Type::Class(class) if self.dice.chance(20) => format!("C{class}.class"),
            ty => self.object(ty, 1)?,
        };
        self.block(format!("synchronized ({lock})"), nesting);
        self.line("}");
        Some(())
    }

    /// Each copy has a branch to itself, so that it has to load its own constants.
    fn long_call(&mut self) -> Option<String> {
        let call = [5, 5, 3, 2].into_iter().find_map(|count| self.call_statement(count))?;
        Some(format!("if (({} + # & 3) == 0) {call}", self.variable(Type::Int)?))
    }

    /// The same few statements many times, for the passes that make helpers.
    fn copies(&mut self) {
        // Calls get cheaper here, or there would be none.
        (self.scope.turns, self.scope.is_pattern) = (2, true);
        let is_long = self.scope.level + 1 >= ENTRY_LEVEL && self.dice.chance(60);
        let (pattern, count) = match is_long.then(|| self.long_call()).flatten() {
            Some(call) => (vec![call], 16 + self.dice.below(16)),
            None => (self.aside(|writer| writer.statements(3, 0)), 4 + self.dice.below(7)),
        };
        (self.scope.turns, self.scope.is_pattern) = (1, false);
        for copy in 0..count {
            self.lines.extend(pattern.iter().map(|it| it.replace('#', &copy.to_string())));
            if self.dice.chance(20) {
                self.statements(1, 0);
            }
        }
    }
}
