//! What a method asks of classes by reflection, and where it lets a `Class` out of sight.

use cranelift_entity::EntityRef;
use rayon::prelude::*;

use super::api::{self, Api, Kind, denotes_classes, runs_only_own_code};
use super::body::Body;
use crate::dex::{Action, IdKind, Method, MethodId, Operand, Reference, TypeId};
use crate::ir::{Inst, Op, Value};
use crate::program::{Definitions, Item, Program};

#[derive(Clone, Copy, Debug)]
pub struct Query {
    pub ask: Ask,
    /// `None` if it may be any class at all.
    pub class: Option<Value>,
    /// `None` if it takes no name, or one that is not known.
    pub name: Option<Value>,
    /// The number of a constructor's parameters, if that is known.
    pub arity: Option<usize>,
    /// A type that the class is known to be below, as after `asSubclass`.
    pub bound: Option<TypeId>,
    /// For a name that is appended, the builder.
    pub result: Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ask {
    Api(Api),
    /// Whether the class is the one that this value stands for.
    Compare(Value),
    /// It goes where it is not followed, by this instruction if it is one.
    Escape(Option<Inst>),
    /// It is compared or its name is noted, by code that never hands it back.
    Note,
    /// It is among the arguments of the `Method` that is the query's name.
    Argument,
    /// It goes to code that is neither the program's nor the platform's.
    Anything,
}

impl Ask {
    pub fn may_list_methods(self) -> bool {
        let list = Api::List { kind: Kind::Method, is_declared: true };
        [Ask::Api(list), Ask::Api(Api::Invoke), Ask::Anything].contains(&self)
    }
}

impl Query {
    fn new(ask: Ask, class: Option<Value>) -> Query {
        Query { ask, class, name: None, arity: None, bound: None, result: None }
    }
}

/// The methods in which a value may stand for a class, or that look something up by name.
pub fn methods_with_classes<'p, 'a>(definitions: &Definitions<'p, 'a>) -> Vec<&'p Method<'a>> {
    let names = &definitions.program.names;
    let denotes = |ty| denotes_classes(names, ty);
    let references = (0..names.count(IdKind::Method)).into_par_iter().map(MethodId::new);
    let is_relevant = |id| {
        let mut types = Item::Method(id).signature(names).into_iter();
        match api::of(definitions.program, id) {
            Some(Api::ClassOf) => false,
            Some(Api::Find(_) | Api::Property | Api::Construct | Api::Invoke) => true,
            _ => types.any(denotes) || denotes(names.method(id).class),
        }
    };
    let is_relevant: Vec<bool> = references.map(is_relevant).collect();
    let has_class = |method: &&Method<'_>| {
        let mut calls_get_class = false;
        let is_named = method.references().iter().any(|&reference| match reference {
            Reference::Type(action, ty) => action == Action::ConstClass || denotes(ty),
            Reference::Field(_, id) => denotes(names.field(id).ty),
            Reference::Method(_, id) => {
                calls_get_class |= is_get_class(definitions.program, id);
                is_relevant[id.index()]
            }
            _ => false,
        });
        is_named
            || (method.code.is_some() && is_relevant[method.id.index()])
            || (calls_get_class && keeps_a_class(definitions.program, method))
    };
    let methods = definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
    methods.filter(has_class).collect()
}

fn is_get_class(program: &Program<'_>, id: MethodId) -> bool {
    let method = program.names.method(id);
    program.names.proto(method.proto).returns == TypeId::CLASS
        && api::of(program, id) == Some(Api::ClassOf)
}

/// Most calls of `getClass` are null checks.
fn keeps_a_class(program: &Program<'_>, method: &Method<'_>) -> bool {
    let Some(Ok(body)) = method.code.as_ref().map(|code| code.decode_without_lines()) else {
        return true;
    };
    body.insns.windows(2).any(|pair| {
        matches!(pair[0].operand, Operand::Method(id) if is_get_class(program, id))
            && matches!(pair[1].action(), Action::MoveResult(_))
    })
}

/// A method without a body may ask of any class whatever it names.
pub fn find(
    definitions: &Definitions<'_, '_>,
    method: &Method<'_>,
    body: Option<&Body>,
) -> Vec<Query> {
    let names = &definitions.program.names;
    let Some(body) = body else {
        let asks = method
            .calls()
            .filter_map(|(_, callee)| api::of(definitions.program, callee))
            .map(Ask::Api);
        return asks.chain([Ask::Escape(None)]).map(|ask| Query::new(ask, None)).collect();
    };
    let mut finder = Finder { definitions, body, queries: Vec::new() };
    for phi in body.func.phis().filter(|phi| !denotes_classes(names, body.ty(phi.result))) {
        phi.inputs.iter().for_each(|input| finder.ask(Ask::Escape(None), input.1));
    }
    body.func.insts().for_each(|inst| finder.instruction(inst));
    finder.queries
}

struct Finder<'f, 'p, 'a> {
    definitions: &'f Definitions<'p, 'a>,
    body: &'f Body,
    queries: Vec<Query>,
}

impl Finder<'_, '_, '_> {
    fn denotes(&self, ty: TypeId) -> bool {
        denotes_classes(&self.definitions.program.names, ty)
    }

    fn is_class(&self, value: Value) -> bool {
        self.denotes(self.body.ty(value))
    }

    /// A class that is not declared as one has escaped already.
    fn ask(&mut self, ask: Ask, value: Value) {
        if self.is_class(value) {
            self.queries.push(Query::new(ask, Some(value)));
        }
    }

    fn instruction(&mut self, inst: Inst) {
        let (definitions, func) = (self.definitions, &self.body.func);
        let (names, args) = (&definitions.program.names, func.args(inst));
        let stays_in_sight = match func[inst].op {
            Op::If(_) => return self.compare(args),
            Op::MonitorEnter => return self.ask(Ask::Api(Api::Identity), args[0]),
            Op::ArrayPut(_) => return self.store(args[1], &args[..1]),
            Op::FilledNewArray(_) => {
                return func[inst].result.map_or((), |it| self.store(it, args));
            }
            Op::Invoke(_, callee) => return self.call(inst, callee),
            Op::InstanceOf(_) | Op::ArrayLength | Op::ArrayGet(_) | Op::MonitorExit => true,
            Op::CheckCast(ty) => self.denotes(ty),
            Op::InstancePut(field) | Op::StaticPut(field) => {
                self.denotes(names.field(field).ty)
                    && !definitions.possible_fields(field).is_empty()
            }
            Op::Return => self.denotes(names.proto(names.method(func.method).proto).returns),
            _ => false,
        };
        if !stays_in_sight {
            args.iter().for_each(|&arg| self.ask(Ask::Escape(Some(inst)), arg));
        }
    }

    /// The class of a literal stays apart from all others anyway.
    fn compare(&mut self, values: &[Value]) {
        let is_literal = |&value: &Value| {
            self.body.func.bits(value).is_some()
                || matches!(self.body.op(value), Some(Op::ConstClass(_)))
        };
        if let &[left, right] = values
            && self.is_class(left)
            && self.is_class(right)
            && !values.iter().any(is_literal)
        {
            self.ask(Ask::Compare(right), left);
        }
    }

    fn store(&mut self, array: Value, values: &[Value]) {
        if !values.iter().any(|&it| self.is_class(it)) {
            return;
        }
        let takers = self.body.array_takers(self.definitions.program, array);
        let is_lookup = |api: &Api| matches!(api, Api::Find(_) | Api::Proxy);
        for &value in values {
            match &takers {
                Some(takers) if takers.iter().all(is_lookup) => {
                    self.ask(Ask::Api(Api::Identity), value)
                }
                _ => self.ask(Ask::Escape(None), value),
            }
        }
    }

    fn call(&mut self, inst: Inst, callee: MethodId) {
        let (definitions, body) = (self.definitions, self.body);
        let (program, names) = (definitions.program, &definitions.program.names);
        let (args, result) = (body.func.args(inst), body.func[inst].result);
        let declared = &names.proto(names.method(callee).proto).params;
        let receiver = (args.len() > declared.len()).then_some(names.method(callee).class);
        let typed = || receiver.iter().chain(declared).copied().zip(args.iter().copied());
        let Some(api) = api::of(definitions.program, callee) else {
            let is_own = runs_only_own_code(definitions, callee);
            let owner = names.method(callee).class;
            let is_foreign =
                definitions.class(owner).is_none() && !program.may_be_of_platform(owner);
            // Other parts of the library may hand such a class back, as a `MethodType` does.
            let descriptor = names.descriptor(owner);
            let is_of_platform = definitions.class(owner).is_none()
                && (descriptor.starts_with(b"Landroid/") || descriptor.starts_with(b"Ljava/util/"))
                && descriptor != b"Landroid/util/Property;";
            for (ty, value) in typed() {
                if is_foreign {
                    self.ask(Ask::Anything, value);
                }
                if is_of_platform && ty == TypeId::CLASS {
                    self.ask(Ask::Note, value);
                } else if !is_own || !self.denotes(ty) {
                    self.ask(Ask::Escape(Some(inst)), value);
                }
            }
            return;
        };
        let class = typed().find(|it| self.denotes(it.0)).map(|it| it.1);
        let name = typed().find(|it| it.0 == TypeId::STRING).map(|it| it.1);
        let mut query = Query { name, result, ..Query::new(Ask::Api(api), class) };
        match api {
            Api::Harmless | Api::ClassOf => return,
            // The receiver may be the program's, with an `equals` that does anything.
            Api::Equals if !self.is_class(args[0]) && receiver.is_some() => {
                return args.iter().for_each(|&arg| self.ask(Ask::Escape(None), arg));
            }
            Api::Equals => return self.compare(args),
            Api::Name => {
                let builder = args.first().filter(|&&it| body.ty(it) == TypeId::STRING_BUILDER);
                query.result = builder.copied().or(result);
                query.class = args.iter().copied().find(|&it| self.is_class(it));
                if query.class.is_none() || query.result.is_none() {
                    return;
                }
            }
            // Only a receiver is told apart by a test of subtyping.
            Api::Identity if receiver == Some(TypeId::CLASS) => {
                return self.ask(query.ask, args[0]);
            }
            Api::Identity => return args.iter().for_each(|&arg| self.ask(query.ask, arg)),
            Api::Invoke if args.len() == 3 => {
                let call =
                    |ask, class| Query { name: Some(args[0]), ..Query::new(ask, Some(class)) };
                self.queries.push(call(Ask::Argument, args[2]));
                self.queries.extend(self.is_class(args[1]).then(|| call(query.ask, args[1])));
                return;
            }
            Api::Construct => query.name = args.first().copied(),
            Api::EnumClass => query.bound = names.find_type(b"Ljava/lang/Enum;"),
            Api::AsSubclass => match args.get(1).map(|&it| (it, body.op(it))) {
                Some((_, Some(Op::ConstClass(ty)))) => query.bound = Some(ty),
                Some((above, _)) => self.ask(Ask::Api(Api::Identity), above),
                None => {}
            },
            Api::Find(Kind::Constructor) if receiver == Some(TypeId::CLASS) => {
                query.arity = args.get(1).and_then(|&it| body.length(it));
            }
            _ => {}
        }
        self.queries.push(query);
    }
}
