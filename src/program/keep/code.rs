//! What code hands to reflection: class literals, constant names, method handles and call sites.
//! Also what it names without the right to.

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::declarations::{constructors, default_constructor, pin_instantiated};
use crate::dex::{
    Action, Body, CallSiteId, Class, Dispatch, EncodedValue, Insn, Method, MethodHandle,
    MethodHandleId, MethodId, Names, Operand, Reference, Reg, StringId, TypeId, Width,
};
use crate::mapping::text;
use crate::program::pins::Found;
use crate::program::{Definitions, Hold, Item, When, Why};

pub(super) fn find(definitions: &Definitions<'_, '_>) -> Found {
    let scan = |class: &&Class<'_>| {
        let mut finder = Finder::new(definitions);
        class.methods.iter().for_each(|method| finder.method(method));
        for field in &class.fields {
            finder.when = When::Present(Item::Field(field.id));
            field.value.iter().for_each(|value| finder.value(value, Why::ClassLiteral));
        }
        (finder.found, finder.anywhere)
    };
    let (mut found, mut wanted) = (Found::default(), FxHashMap::<_, When>::default());
    for (own, anywhere) in definitions.classes.par_iter().map(scan).collect::<Vec<_>>() {
        found.0.extend(own.0);
        // A pin for each pair of a lookup and a member of that name could be very many.
        for (key, when) in anywhere {
            let shared = wanted.entry(key).or_insert(when);
            *shared = if *shared == when { when } else { When::Always };
        }
    }
    for class in definitions.classes.iter().filter(|_| !wanted.is_empty()) {
        for (key, item) in named_members(&definitions.program.names, class) {
            if let Some(&when) = wanted.get(&key) {
                found.add(item, Hold::USED, when, Why::Reflection);
            }
        }
    }
    found
}

/// What a reflective call looks up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lookup {
    Class,
    Constructor,
    Field,
    Method,
}

fn lookup(names: &Names<'_>, method: MethodId) -> Option<Lookup> {
    let method = names.method(method);
    let (class, name) = (names.descriptor(method.class), names.string(method.name));
    Some(match (class, name) {
        (b"Ljava/lang/Class;", b"forName") | (_, b"loadClass" | b"findClass") => Lookup::Class,
        (b"Ljava/lang/Class;", b"getField" | b"getDeclaredField") => Lookup::Field,
        (b"Ljava/lang/Class;", b"getMethod" | b"getDeclaredMethod") => Lookup::Method,
        (b"Ljava/lang/Class;", _)
            if name.ends_with(b"Constructor") || name.ends_with(b"Constructors") =>
        {
            Lookup::Constructor
        }
        (_, b"newUpdater" | b"objectFieldOffset") => Lookup::Field,
        (b"Ljava/lang/invoke/MethodHandles$Lookup;", _) => match name {
            b"findConstructor" => Lookup::Constructor,
            b"findVirtual" | b"findStatic" | b"findSpecial" | b"bind" => Lookup::Method,
            _ if name.starts_with(b"find") => Lookup::Field,
            _ => return None,
        },
        _ => return None,
    })
}

fn named_members(
    names: &Names<'_>,
    class: &Class<'_>,
) -> impl Iterator<Item = ((Lookup, StringId), Item)> {
    let fields = class.fields.iter().map(|it| it.id);
    let methods = class.methods.iter().map(|it| it.id);
    let fields = fields.map(|id| ((Lookup::Field, names.field(id).name), Item::Field(id)));
    fields.chain(methods.map(|id| ((Lookup::Method, names.method(id).name), Item::Method(id))))
}

#[derive(Clone, Copy)]
enum Constant {
    String(StringId),
    Class(TypeId),
}

pub(super) struct Finder<'d, 'p, 'a> {
    definitions: &'d Definitions<'p, 'a>,
    pub when: When,
    pub found: Found,
    /// Names that are looked up in a class that is no constant.
    anywhere: Vec<((Lookup, StringId), When)>,
}

impl<'d, 'p, 'a> Finder<'d, 'p, 'a> {
    pub fn new(definitions: &'d Definitions<'p, 'a>) -> Self {
        Finder { definitions, when: When::Always, found: Found::default(), anywhere: Vec::new() }
    }

    /// Pins what a constant of an annotation, a field or a call site names.
    pub fn value(&mut self, value: &EncodedValue, why: Why) {
        let definitions = self.definitions;
        match *value {
            EncodedValue::Type(ty) => self.class_literal(ty, why),
            EncodedValue::MethodHandle(handle) => self.handle(handle),
            EncodedValue::MethodType(proto) => {
                let proto = definitions.program.names.proto(proto);
                proto.params.iter().chain([&proto.returns]).for_each(|&ty| self.class(ty, why));
            }
            EncodedValue::Field(id) | EncodedValue::Enum(id) => {
                let named = definitions.program.names.field(id);
                [named.class, named.ty].into_iter().for_each(|ty| self.class(ty, why));
                definitions
                    .resolve_field(id)
                    .iter()
                    .for_each(|it| self.pin(Item::Field(it.id), why));
            }
            EncodedValue::Method(id) => {
                let named = definitions.program.names.method(id);
                self.class(named.class, why);
                self.value(&EncodedValue::MethodType(named.proto), why);
                definitions
                    .resolve_method(id)
                    .iter()
                    .for_each(|it| self.pin(Item::Method(it.id), why));
            }
            // The reader limits the depth of both.
            EncodedValue::Array(ref values) => values.iter().for_each(|it| self.value(it, why)),
            EncodedValue::Annotation(ref annotation) => {
                self.class(annotation.ty, why);
                annotation.elements.iter().for_each(|it| self.value(&it.1, why));
            }
            _ => {}
        }
    }

    pub fn class(&mut self, ty: TypeId, why: Why) {
        if let Some(class) = self.definitions.class(self.definitions.program.element(ty)) {
            self.pin(Item::Class(class.ty), why);
        }
    }

    /// Pins a class that only has to load, and may gain members or change its flags.
    pub fn loaded_class(&mut self, ty: TypeId, why: Why) {
        if let Some(class) = self.definitions.class(ty) {
            self.found.add(Item::Class(class.ty), Hold::EXISTENCE | Hold::NAME, self.when, why);
        }
    }

    fn pin(&mut self, item: Item, why: Why) {
        self.found.add(item, Hold::USED, self.when, why);
    }

    /// Whoever gets the `Class` may make an instance or a proxy of it.
    fn class_literal(&mut self, ty: TypeId, why: Why) {
        let Some(class) = self.definitions.class(self.definitions.program.element(ty)) else {
            return;
        };
        self.found.add(Item::Class(class.ty), Hold::USED_CLASS - Hold::NAME, self.when, why);
        if let Some(constructor) = default_constructor(self.definitions, class) {
            self.pin(constructor, why);
        }
    }

    fn method(&mut self, method: &Method<'_>) {
        let (Some(code), names) = (&method.code, &self.definitions.program.names) else { return };
        self.when = When::Runs(method.id);
        let (host, mut reflects) = (names.method(method.id).class, false);
        for &reference in code.references() {
            match reference {
                Reference::Type(Action::ConstClass, ty) => {
                    self.class_literal(ty, Why::ClassLiteral)
                }
                Reference::MethodHandle(handle) => self.handle(handle),
                Reference::Proto(proto) => {
                    self.value(&EncodedValue::MethodType(proto), Why::MethodHandle)
                }
                Reference::CallSite(site) => self.call_site(site, host),
                Reference::Method(_, id) => reflects |= lookup(names, id).is_some(),
                _ => {}
            }
            // If either of the two moved, the access might come to be allowed.
            if let Some(target) = self.definitions.program.denied(host, reference) {
                self.pin(Item::Method(method.id), Why::IllegalAccess);
                self.pin(target, Why::IllegalAccess);
            }
        }
        match code.decode() {
            Ok(body) if reflects => self.reflection(&body),
            Ok(_) => {}
            Err(_) => {
                self.found.add(Item::Method(method.id), Hold::USED, When::Always, Why::OddCode)
            }
        }
    }

    fn handle(&mut self, handle: MethodHandleId) {
        let target = match self.definitions.program.names.method_handle(handle) {
            MethodHandle::Field { field, .. } => EncodedValue::Field(field),
            MethodHandle::Method { method, .. } => EncodedValue::Method(method),
        };
        self.value(&target, Why::MethodHandle);
    }

    /// A bootstrap method may implement the site's result, and look its name up in any class that
    /// it is told of.
    fn call_site(&mut self, site: CallSiteId, host: TypeId) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let (site, why) = (names.call_site(site), Why::CallSite);
        let proto = names.proto(site.proto);
        self.handle(site.bootstrap);
        self.value(&EncodedValue::MethodType(site.proto), why);
        self.class_literal(proto.returns, why);
        let (mut classes, mut wanted) = (vec![host, proto.returns], vec![site.name]);
        classes.extend(&proto.params);
        if let MethodHandle::Method { method, .. } = names.method_handle(site.bootstrap) {
            classes.push(names.method(method).class);
        }
        for argument in &site.arguments {
            self.value(argument, why);
            match *argument {
                EncodedValue::Type(ty) => classes.push(ty),
                EncodedValue::String(name) => wanted.push(name),
                _ => {}
            }
        }
        for class in classes.into_iter().flat_map(|ty| definitions.family(ty)) {
            let named = named_members(names, class).filter(|((_, name), _)| wanted.contains(name));
            named.for_each(|(_, item)| self.pin(item, why));
        }
    }

    /// Follows constants to each lookup through straight code. Where that finds none, any constant
    /// of the method may be the name.
    fn reflection(&mut self, body: &Body) {
        let (definitions, names) = (self.definitions, &self.definitions.program.names);
        let (mut strings, mut classes) = (Vec::new(), Vec::new());
        for insn in &body.insns {
            match (insn.action(), &insn.operand) {
                (Action::ConstString, &Operand::String(string)) => strings.push(string),
                (Action::ConstClass, &Operand::Type(ty)) => classes.push(ty),
                _ => {}
            }
        }
        let handlers = body.tries.iter().flat_map(|it| &it.catches).map(|it| it.target);
        let joins: FxHashSet<u32> =
            body.insns.iter().flat_map(Insn::targets).chain(handlers).collect();
        let mut known = FxHashMap::<Reg, Constant>::default();
        let mut result = None;
        let mut lookups = IndexSet::<_, FxBuildHasher>::default();
        for (index, insn) in (0..).zip(&body.insns) {
            if joins.contains(&index) {
                known = FxHashMap::default();
            }
            let returned = result.take();
            let value = match (insn.action(), &insn.operand) {
                (Action::ConstString, &Operand::String(string)) => Some(Constant::String(string)),
                (Action::ConstClass, &Operand::Type(ty)) => Some(Constant::Class(ty)),
                (Action::Move(Width::Object), _) => known.get(&insn.regs[1]).copied(),
                (Action::MoveResult(_), _) => returned,
                (Action::Invoke(dispatch), &Operand::Method(id)) => {
                    if let Some(kind) = lookup(names, id) {
                        let (class, name) = arguments(names, id, dispatch, insn, &known);
                        let loaded =
                            name.filter(|_| kind == Lookup::Class).and_then(|it| self.loaded(it));
                        result = loaded.map(|it| Constant::Class(it.ty));
                        lookups.insert((kind, class, name));
                    }
                    continue;
                }
                _ => None,
            };
            // Forgetting a register that was only read loses precision, and nothing else.
            match (insn.regs.first(), value) {
                (Some(&reg), Some(value)) => drop(known.insert(reg, value)),
                (Some(reg), None) => drop(known.remove(reg)),
                (None, _) => {}
            }
        }

        // Classes come first, since a lookup of constructors may mean one that was loaded by name.
        lookups.sort_by_cached_key(|it| it.0 != Lookup::Class);
        for (kind, class, name) in lookups {
            let wanted = if name.is_some() { name.as_slice() } else { &strings };
            match (kind, class) {
                (Lookup::Class, _) => {
                    for class in wanted.iter().filter_map(|&it| self.loaded(it)).collect::<Vec<_>>()
                    {
                        pin_instantiated(
                            definitions,
                            class,
                            (self.when, Why::Reflection),
                            &mut self.found,
                        );
                        classes.push(class.ty);
                    }
                }
                (Lookup::Constructor, _) => {
                    let types = if class.is_some() { class.as_slice() } else { &classes };
                    for class in types.iter().filter_map(|&ty| definitions.class(ty)) {
                        let all = constructors(definitions, class);
                        all.for_each(|it| self.pin(Item::Method(it.id), Why::Reflection));
                    }
                }
                (_, Some(class)) => {
                    let members = definitions.family(class).flat_map(|it| named_members(names, it));
                    let named = members.filter(|(key, _)| key.0 == kind && wanted.contains(&key.1));
                    named.for_each(|(_, item)| self.pin(item, Why::Reflection));
                }
                (_, None) => self.anywhere.extend(wanted.iter().map(|&it| ((kind, it), self.when))),
            }
        }
    }

    /// The class that loading `name` needs. An array is named as in `[La.B;`.
    fn loaded(&self, name: StringId) -> Option<&'p Class<'a>> {
        let name = text(self.definitions.program.names.string(name));
        let element =
            name.trim_start_matches('[').strip_prefix('L').and_then(|it| it.strip_suffix(';'));
        self.definitions.class_named(element.unwrap_or(&name))
    }
}

/// The call's first `Class` and first `String`, each if it is a constant.
fn arguments(
    names: &Names<'_>,
    method: MethodId,
    dispatch: Dispatch,
    call: &Insn,
    known: &FxHashMap<Reg, Constant>,
) -> (Option<TypeId>, Option<StringId>) {
    let method = names.method(method);
    let receiver = dispatch.has_receiver().then_some(&method.class);
    let types = receiver.into_iter().chain(&names.proto(method.proto).params);
    let words = types.flat_map(|&ty| {
        std::iter::repeat_n(ty, names.storage(ty).map_or(0, |it| it.width().words().into()))
    });
    let first = |wanted| known.get(words.clone().zip(&call.regs).find(|it| it.0 == wanted)?.1);
    let class = if let Some(&Constant::Class(ty)) = first(TypeId::CLASS) { Some(ty) } else { None };
    let name =
        if let Some(&Constant::String(it)) = first(TypeId::STRING) { Some(it) } else { None };
    (class, name)
}
