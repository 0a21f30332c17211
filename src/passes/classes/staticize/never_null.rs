//! Finds the static fields that hold an object whenever code can read them.
//!
//! Other threads wait for a class's initializer, but its own thread does not. So nothing that runs
//! ahead of the store may read the field: neither what the initializer calls, nor the initializers
//! of the superclasses, which run once that of the class counts as begun.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::dex::{
    Access, Action, Class, Dispatch, Field, FieldId, Method, MethodId, Operand, Reference,
    StringId, TypeId,
};
use crate::ir::{Function, Op};
use crate::program::{Item, KeepFlags};
use crate::transform::{Context, contain};

/// With more methods to look at, any field may be read.
const MAX_METHODS: usize = 256;

pub struct NeverNull<'c, 'p, 'a> {
    context: &'c Context<'p, 'a>,
    by_class: FxHashMap<TypeId, OnceLock<FxHashSet<FieldId>>>,
}

impl<'c, 'p, 'a> NeverNull<'c, 'p, 'a> {
    pub fn new(context: &'c Context<'p, 'a>) -> Self {
        let classes = context.definitions.classes.iter().map(|class| (class.ty, OnceLock::new()));
        NeverNull { context, by_class: classes.collect() }
    }

    /// The field that a reference leads to, if it is never null.
    pub fn field(&self, reference: FieldId) -> Option<&'p Field> {
        let definitions = &self.context.definitions;
        let [field] = definitions.possible_fields(reference)[..] else { return None };
        let class = definitions.class(self.context.program.names.field(field.id).class)?;
        let search = || contain(|| Ok(in_class(self.context, class))).unwrap_or_default();
        self.by_class[&class.ty].get_or_init(search).contains(&field.id).then_some(field)
    }
}

fn in_class<'p, 'a>(context: &Context<'p, 'a>, class: &'p Class<'a>) -> FxHashSet<FieldId> {
    let (program, definitions) = (context.program, &context.definitions);
    let Some(Ok(initializer)) =
        class.initializer(&context.program.names).map(|it| context.lift(it))
    else {
        return FxHashSet::default();
    };
    let mut stores = FxHashMap::<FieldId, usize>::default();
    for &reference in class.methods.iter().flat_map(Method::references) {
        if let Reference::Field(Action::StaticPut(_), id) = reference {
            let fields = definitions.possible_fields(id);
            fields.iter().for_each(|field| *stores.entry(field.id).or_default() += 1);
        }
    }
    let is_set_once = |id: &FieldId| {
        let access = definitions.field(*id).map_or(Access::empty(), |field| field.access);
        stores.get(id) == Some(&1)
            && access.intersects(Access::FINAL | Access::PRIVATE)
            && access & (Access::STATIC | Access::VOLATILE) == Access::STATIC
            && !program.keep_flags(Item::Field(*id)).contains(KeepFlags::SHAPE)
    };
    set_before_read(context, class, &initializer.func).into_iter().filter(is_set_once).collect()
}

/// The fields that the initializer gives a new object, before its first branch or handler.
fn set_before_read(context: &Context<'_, '_>, class: &Class<'_>, func: &Function) -> Vec<FieldId> {
    let names = &context.program.names;
    let mut search = Search {
        context,
        reads: FxHashSet::default(),
        initialized: FxHashSet::from_iter([class.ty]),
        seen: FxHashSet::default(),
        pending: Vec::new(),
    };
    class.superclass.iter().chain(&class.interfaces).for_each(|&above| search.initialize(above));
    let (definitions, mut fields) = (func.definitions(), Vec::new());
    let guarded = func.guarded(func.entry);
    for &inst in func[func.entry].insts.iter().take_while(|&&inst| Some(inst) != guarded) {
        if search.finish().is_none() {
            break;
        }
        if let Op::StaticPut(field) = func[inst].op
            && names.field(field).class == class.ty
            && !search.reads.contains(&field)
            && definitions[func.args(inst)[0]].is_some_and(|it| func[it].op.gives_object())
        {
            fields.push(field);
        }
        let reference = match func.instruction(names, func[inst].op) {
            Some((action, Operand::Type(ty))) => Reference::Type(action, ty),
            Some((action, Operand::Field(id))) => Reference::Field(action, id),
            Some((Action::Invoke(dispatch), Operand::Method(id))) => {
                Reference::Method(dispatch, id)
            }
            Some((Action::Invoke(_), _)) => break,
            _ => continue,
        };
        if search.follow(class.ty, reference).is_none() {
            break;
        }
    }
    fields
}

/// Follows all that some code may run. A step gives `None` if that may be anything.
struct Search<'c, 'p, 'a> {
    context: &'c Context<'p, 'a>,
    /// The static fields that it may read.
    reads: FxHashSet<FieldId>,
    initialized: FxHashSet<TypeId>,
    seen: FxHashSet<MethodId>,
    pending: Vec<&'p Method<'a>>,
}

impl<'p, 'a> Search<'_, 'p, 'a> {
    fn finish(&mut self) -> Option<()> {
        while let Some(method) = self.pending.pop() {
            let host = self.context.program.names.method(method.id).class;
            let code = method.code.as_ref().filter(|_| self.seen.len() <= MAX_METHODS)?;
            code.references().iter().try_for_each(|&it| self.follow(host, it))?;
        }
        Some(())
    }

    fn follow(&mut self, host: TypeId, reference: Reference) -> Option<()> {
        let (definitions, names) = (&self.context.definitions, &self.context.program.names);
        match reference {
            Reference::Type(Action::NewInstance, ty) => self.initialize(ty),
            Reference::Field(action @ (Action::StaticGet(_) | Action::StaticPut(_)), id) => {
                for field in definitions.possible_fields(id) {
                    self.reads.extend(matches!(action, Action::StaticGet(_)).then_some(field.id));
                    self.initialize(names.field(field.id).class);
                }
            }
            Reference::Method(dispatch, id) if !self.never_calls_back(host, dispatch, id) => {
                for target in definitions.targets(host, dispatch, id)? {
                    if dispatch == Dispatch::Static {
                        self.initialize(names.method(target.id).class);
                    }
                    self.run(target);
                }
            }
            Reference::CallSite(_) => return None,
            _ => {}
        }
        Some(())
    }

    fn initialize(&mut self, ty: TypeId) {
        let context = self.context;
        if self.initialized.contains(&ty) {
            return;
        }
        for class in context.definitions.with_supertypes(ty) {
            if self.initialized.insert(class.ty) {
                class
                    .initializer(&context.program.names)
                    .into_iter()
                    .for_each(|method| self.run(method));
            }
        }
    }

    fn run(&mut self, method: &'p Method<'a>) {
        if self.seen.insert(method.id) {
            self.pending.push(method);
        }
    }

    /// Whether this is a plain method of the library that is given none of the program's objects.
    fn never_calls_back(&self, host: TypeId, dispatch: Dispatch, id: MethodId) -> bool {
        let (program, names) = (self.context.program, &self.context.program.names);
        let (method, class) = (names.method(id), names.descriptor(names.method(id).class));
        let is_constructor = method.name == StringId::INIT;
        if is_constructor && matches!(class, b"Ljava/lang/Object;" | b"Ljava/lang/Enum;") {
            return true;
        }
        let has_plain_receiver = dispatch == Dispatch::Static
            || matches!(class, b"Ljava/lang/String;" | b"Ljava/lang/StringBuilder;")
            || (is_constructor && self.context.definitions.subtypes(method.class).is_empty());
        let is_plain = |&ty: &TypeId| ty == TypeId::STRING || !program.is_reference(ty);
        self.context.definitions.class(method.class).is_none()
            && has_plain_receiver
            && names.proto(method.proto).params.iter().all(is_plain)
            && program.always_links(host, Action::Invoke(dispatch), &Operand::Method(id))
    }
}
