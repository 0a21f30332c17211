//! Methods, constructors, initializers, and the classes and files around them.

use super::declare::{ENTRY_LEVEL, literal};
use super::model::{Access, Class, ClassId, Field, Kind, Method, Role, Type};
use super::statements::DEPTH;
use super::{Feature, Scope, VariableKind, Writer};
use crate::program::Source;

/// The level of the methods that the library calls.
pub const HOOK_LEVEL: u32 = 1;
const ENTRIES: usize = 3;

/// Null checks in the manner of Kotlin's, and one that only looks like them.
const CHECKS: &str = "public static void notNull(Object value, String name) {
if (value == null) fail(name);
}
public static void second(Object other, Object value) {
if (value == null) throw new NullPointerException();
}
public static void lenient(Object value, boolean isStrict) {
if (value == null && isStrict) fail(\"lenient\");
}
public static <T> T present(T value) {
if (value == null) fail(\"present\");
return value; // needed
}
private static void fail(String name) {
throw new IllegalStateException(name + \" is null\");
}";

const CLONE: &str = "public Object clone() { \
    try { return super.clone(); } catch (Exception e) { return null; } }";

impl Writer<'_> {
    pub fn files(&mut self, seed: u64) -> Vec<Source> {
        let model = self.model;
        let classes = 0..model.classes.len();
        let mut members = vec![Vec::new(); classes.len()];
        // Callers go first, so that a method can tell whether it is worth a body.
        members[classes.end - 1] = self.aside(|it| (0..ENTRIES).for_each(|index| it.entry(index)));
        for class in classes.clone() {
            members[class].extend(self.aside(|it| it.initializers(class)));
        }
        for level in (0..ENTRY_LEVEL).rev() {
            for method in
                model.methods.iter().filter(|it| model.selectors[it.selector].level == level)
            {
                members[method.owner].extend(self.aside(|it| it.method(method)));
            }
        }
        let file = |(package, (suffix, outer)): (usize, (char, char))| {
            self.line(format!("package seed{seed}{suffix};"));
            self.line(format!("import seed{seed}a.A{seed}.*; import seed{seed}b.B{seed}.*;"));
            self.line("import java.util.*; import support.Trace;");
            self.line(format!("public class {outer}{seed} {{"));
            if package == 0 {
                self.start();
            }
            for class in classes.clone().filter(|&it| model.classes[it].package == package) {
                self.class(class, std::mem::take(&mut members[class]));
            }
            self.line("}");
            let text = indent(std::mem::take(&mut self.lines));
            Source { file_name: format!("{outer}{seed}.java"), text }
        };
        [('a', 'A'), ('b', 'B')].into_iter().enumerate().map(file).collect()
    }

    fn start(&mut self) {
        self.line("public static class Fuel { public static int left; }");
        self.line("public static void run(int input) {");
        self.line("Fuel.left = 8;");
        for index in 0..ENTRIES {
            let call = format!("C{}.entry{index}(input);", self.model.classes.len() - 1);
            self.line(format!("try {{ {call} }} catch (Throwable t) {{ Trace.log(t); }}"));
        }
        self.line("}");
        self.line("public static class Checks {");
        if self.dice.uses(Feature::Initializers, 20) {
            self.line("static { Trace.where(); }");
        }
        self.lines.extend(CHECKS.lines().map(String::from));
        self.line("}");
    }

    fn entry(&mut self, index: usize) {
        self.scope = Scope::new(self.model.classes.len() - 1, ENTRY_LEVEL);
        let parameters = self.parameters(&[Type::Int]);
        self.line(format!("public static void entry{index}({parameters}) {{"));
        self.locals(4);
        for _ in 0..4 {
            // One exception should not hide all the rest.
            let is_guarded = self.dice.chance(60);
            self.lines.extend(is_guarded.then(|| "try {".into()));
            self.statements(2, 2);
            let call = self.call_statement(0);
            self.lines.extend(call);
            let handler = ["} catch (Throwable t) {", "Trace.log(t);", "}"].map(String::from);
            self.lines.extend(handler.into_iter().filter(|_| is_guarded));
        }
        self.log_locals();
        self.line("}");
    }

    fn class(&mut self, id: ClassId, members: Vec<String>) {
        let class = &self.model.classes[id];
        let header = self.header(id, class);
        self.line(header);
        if class.kind == Kind::Enum {
            self.constants(class);
        }
        if class.kind == Kind::Exception {
            self.line("private static final long serialVersionUID = 1;");
        }
        for (index, field) in self.model.fields_of(id).filter(|_| class.kind != Kind::Interface) {
            let flags = [
                (field.is_static, "static "),
                (field.is_final, "final "),
                (field.is_volatile, "volatile "),
            ];
            let flags: String = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
            self.line(format!("{}{flags}{} f{index};", field.access, field.ty));
        }
        self.lines.extend(members);
        self.line("}");
    }

    fn header(&mut self, id: ClassId, class: &Class) -> String {
        let keyword = match class.kind {
            Kind::Interface => "interface",
            Kind::Enum => "enum",
            Kind::Abstract => "static abstract class",
            _ if self.model.subtypes(id).count() == 1 && self.dice.chance(40) => {
                "static final class"
            }
            _ => "static class",
        };
        let mut header = format!("{}{keyword} C{id}", if class.is_public { "public " } else { "" });
        match class.superclass {
            Some(superclass) => header += &format!(" extends C{superclass}"),
            None if class.kind == Kind::Exception => header += " extends RuntimeException",
            None => {}
        }
        let interfaces = class.interfaces.iter().map(|it| format!("C{it}"));
        let interfaces: Vec<_> =
            interfaces.chain(class.has_hooks.then(|| "Runnable, Cloneable".into())).collect();
        if !interfaces.is_empty() {
            let keyword = if class.kind == Kind::Interface { "extends" } else { "implements" };
            header += &format!(" {keyword} {}", interfaces.join(", "));
        }
        header + " {"
    }

    fn constants(&mut self, class: &Class) {
        let constant = |index| {
            let arguments = class.constructors[0].iter();
            let arguments = arguments.filter_map(|&ty| literal(&mut self.dice, self.model, ty));
            let arguments = arguments.collect::<Vec<_>>().join(", ");
            let body = " { public String toString() { return \"own\"; } }";
            format!("K{index}({arguments}){}", if self.dice.chance(4) { body } else { "" })
        };
        let constants: Vec<String> = (0..class.constants).map(constant).collect();
        self.line(constants.join(", ") + ";");
    }

    /// All of a class's code but its own methods.
    fn initializers(&mut self, id: ClassId) {
        let class = &self.model.classes[id];
        self.static_initializer(id);
        for index in 0..class.constructors.len() {
            self.scope = Scope::new(id, class.level);
            let parameters = self.parameters(&class.constructors[index]);
            let access =
                if matches!(class.kind, Kind::Enum | Kind::Singleton) { "" } else { "public " };
            self.line(format!("{access}C{id}({parameters}) {{"));
            match class.kind {
                Kind::Enum => self.enum_constructor(id),
                _ => self.constructor(id, index),
            }
            self.line("}");
        }
        if class.has_hooks {
            self.hooks(id);
        }
    }

    fn static_initializer(&mut self, id: ClassId) {
        self.scope = Scope::new(id, ENTRY_LEVEL - 1);
        let is_busy = self.dice.uses(Feature::Initializers, 50);
        let fields = self.model.fields_of(id);
        let fields: Vec<_> =
            fields.filter(|it| it.1.is_static && self.is_set_early(it.1)).collect();
        let is_interface = self.model.classes[id].kind == Kind::Interface;
        let statements = self.aside(|writer| {
            for (index, field) in fields {
                writer.interruption(is_busy && !is_interface);
                let value = match field.ty {
                    Type::Int if is_busy && is_interface => format!("Trace.nonZero({index} + 1)"),
                    _ => writer.first_content(field, is_busy),
                };
                let ty = if is_interface { format!("{} ", field.ty) } else { String::new() };
                writer.needed(format!("{ty}f{index} = {value};"));
            }
            writer.interruption(is_busy && !is_interface);
        });
        if is_interface {
            self.lines.extend(statements);
        } else if is_busy || !statements.is_empty() {
            self.line("static {");
            self.lines.extend(is_busy.then(|| format!("Trace.log(\"C{id}\");")));
            self.lines.extend(statements);
            self.line("}");
        }
    }

    fn is_set_early(&mut self, field: &Field) -> bool {
        let percent = if field.ty.is_reference() { 95 } else { 70 };
        field.is_final || (field.role != Role::Unwritten && self.dice.chance(percent))
    }

    fn first_content(&mut self, field: &Field, is_busy: bool) -> String {
        match field.role {
            Role::Plain | Role::Unread if !is_busy => self.value(field.ty, 0),
            _ => self.content(field),
        }
    }

    /// Code that runs while some fields still have their defaults.
    fn interruption(&mut self, is_allowed: bool) {
        if is_allowed && self.dice.chance(45) {
            self.statements(2, 1);
        }
    }

    fn enum_constructor(&mut self, id: ClassId) {
        let fields = self.model.fields_of(id).filter(|it| !it.1.is_static);
        for ((index, _), parameter) in fields.zip(self.scope.variables.clone()) {
            self.needed(format!("this.f{index} = {};", parameter.name));
        }
        if self.dice.uses(Feature::Initializers, 15) {
            self.line("Trace.log(ordinal());");
        }
    }

    fn constructor(&mut self, id: ClassId, index: usize) {
        let class = &self.model.classes[id];
        let is_busy = self.dice.uses(Feature::Leaks, 55);
        let is_chained = index > 0 && self.dice.chance(65);
        if is_chained {
            let arguments = self.arguments(&class.constructors[0], is_busy.into());
            self.needed(format!("this({arguments});"));
        } else if let Some(superclass) = class.superclass {
            let arguments = self.constructor_arguments(superclass, is_busy.into());
            self.needed(format!("super({arguments});"));
        }
        for (index, field) in self.model.fields_of(id).filter(|it| !it.1.is_static && !is_chained) {
            if self.is_set_early(field) {
                self.scope.has_this = is_busy;
                self.interruption(is_busy);
                let value = self.first_content(field, is_busy);
                self.needed(format!("this.f{index} = {value};"));
            }
        }
        self.scope.has_this = true;
        self.interruption(is_busy);
    }

    fn hooks(&mut self, id: ClassId) {
        let hooks = [
            ("String toString()", format!("return \"C{id}:\" + #;")),
            ("int hashCode()", "return #;".into()),
            ("boolean equals(Object other)", format!("return other instanceof C{id} && # > 0;")),
            ("void run()", "Trace.log(#);".into()),
        ];
        self.line(CLONE);
        for (signature, statement) in hooks {
            self.scope = Scope { has_this: true, ..Scope::new(id, HOOK_LEVEL) };
            self.line(format!("public {signature} {{"));
            self.interruption(true);
            let number = self.read(Type::Int, 1).unwrap_or(id.to_string());
            self.needed(statement.replace('#', &number));
            self.line("}");
        }
    }

    fn method(&mut self, method: &Method) {
        let (id, selector) = (method.selector, &self.model.selectors[method.selector]);
        self.scope = Scope::new(method.owner, selector.level);
        (self.scope.has_this, self.scope.returns) = (!method.is_static, Some(selector.returns));
        let is_in_interface = self.model.classes[method.owner].kind == Kind::Interface;
        let flag = match method {
            Method { is_abstract: true, .. } => "abstract ",
            Method { is_static: true, .. } => "static ",
            _ if is_in_interface => "default ",
            _ => "",
        };
        let locks =
            !method.is_abstract && !is_in_interface && self.dice.uses(Feature::Monitors, 12);
        let lock = if locks { "synchronized " } else { "" };
        let returns = selector.returns.map_or("void".into(), |it| it.to_string());
        let parameters = self.parameters(&selector.parameters);
        let header = format!("{}{flag}{lock}{returns} m{id}({parameters})", method.access);
        if method.is_abstract {
            return self.line(header + ";");
        }
        self.line(header + " {");
        self.super_call(method, is_in_interface);
        let is_called = self.is_called[id];
        if is_called && self.dice.chance(if selector.level == 0 { 25 } else { 70 }) {
            self.locals(3);
            self.statements(4, 2);
            self.log_locals();
        } else if is_called && (selector.returns.is_none() || self.dice.chance(25)) {
            self.statements(1, 0);
        }
        if let Some(ty) = selector.returns {
            let getter = self.dice.chance(35).then(|| self.read(ty, 0)).flatten();
            let value = getter.unwrap_or_else(|| self.value(ty, DEPTH * i32::from(is_called)));
            self.needed(format!("return {value};"));
        }
        self.line("}");
    }

    fn super_call(&mut self, method: &Method, is_in_interface: bool) -> Option<()> {
        let class = &self.model.classes[method.owner];
        let above =
            if is_in_interface { class.interfaces.first().copied() } else { class.superclass }?;
        let [inherited] = self.model.declarations(above, method.selector)[..] else { return None };
        if !inherited.is_abstract && inherited.access >= Access::Protected && self.dice.chance(45) {
            let qualifier = if is_in_interface { format!("C{above}.") } else { String::new() };
            let arguments = self.arguments(&self.model.selectors[method.selector].parameters, 0);
            self.line(format!("{qualifier}super.m{}({arguments});", method.selector));
        }
        Some(())
    }

    fn parameters(&mut self, types: &[Type]) -> String {
        let declare = |&ty: &Type| format!("{ty} {}", self.declare(ty, VariableKind::Fixed));
        types.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    fn locals(&mut self, most: usize) {
        for _ in 0..=self.dice.below(most) {
            let ty = self.any_type();
            let fresh = (ty.is_reference() && self.dice.chance(70)).then(|| self.fresh(ty, DEPTH));
            if let Some(value) = fresh.flatten().or_else(|| self.object(ty, 1)) {
                let name = self.declare(ty, VariableKind::Local);
                self.needed(format!("{ty} {name} = {value};"));
            }
        }
    }

    fn log_locals(&mut self) {
        for local in self.scope.variables.clone() {
            if local.kind == VariableKind::Local
                && local.ty.class().is_none()
                && self.dice.chance(70)
            {
                let statement = self.log(local.ty, local.name);
                self.line(statement);
            }
        }
    }
}

fn indent(lines: Vec<String>) -> String {
    let mut depth = 0;
    let indented = lines.into_iter().map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    });
    indented.collect()
}
