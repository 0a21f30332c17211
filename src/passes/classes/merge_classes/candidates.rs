//! Finds the classes that may be merged with others, and says with which.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::initializers;
use crate::dex::{
    Access, Action, Class, Condition, Dispatch, FieldId, Method, MethodId, Operand, StringId,
    TypeId,
};
use crate::ir::{Block, Cfg, Function, Op, RefType, Value, infer_classes};
use crate::program::{Item, KeepFlags, Selector, members};
use crate::transform::mentions::Mentions;
use crate::transform::{Context, Decline, PassStats, contain};

/// With more, a method that is merged may push the arguments of all others out of the low registers.
const MAX_REGISTERS: u16 = 14;
const VISIBILITY: Access = Access::PUBLIC.union(Access::PROTECTED).union(Access::PRIVATE);

pub struct Candidate {
    pub class: TypeId,
    pub kind: Kind,
    /// Each instance field, with its type and flags.
    pub fields: Vec<(FieldId, (TypeId, Access))>,
    pub static_fields: Vec<FieldId>,
    pub initializer: Option<MethodId>,
    pub constructors: Vec<(MethodId, Selector)>,
    /// The constructors of superclasses that code calls on a new instance, as R8's does.
    pub inherited_constructors: Vec<(MethodId, Selector)>,
    /// The methods that a call dispatches to by more than this class.
    pub overrides: Vec<MethodId>,
    pub other_methods: Vec<MethodId>,
    /// The methods that allocate the class or test for it.
    pub allocators: Vec<MethodId>,
    pub testers: Vec<MethodId>,
    pub code_units: usize,
    pub affected: Vec<Item>,
}

/// What classes must have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Kind {
    superclass: Option<TypeId>,
    interfaces: Vec<TypeId>,
    overrides: Vec<(Selector, u32)>,
    /// A class without one may be used by a quiet initializer, which must not come to wait.
    has_initializer: bool,
    /// Of two classes that are equally deep, neither waits for the other.
    initializer_depth: usize,
    module: u16,
    /// Empty if the class would do in any package.
    package: Vec<u8>,
}

pub fn find<'p, 'a>(context: &Context<'p, 'a>, stats: &mut PassStats) -> Vec<Candidate> {
    let (program, definitions) = (context.program, &context.definitions);
    let is_leaf = |class: &&&Class<'_>| {
        program.is_concrete(class.ty) && definitions.subtypes(class.ty).is_empty()
    };
    let leaves = definitions.classes.par_iter().filter(is_leaf);
    let verdicts: Vec<_> = leaves.map(|&it| (it, by_declaration(context, it))).collect();
    let admit = |(class, verdict): (&'p Class<'a>, _)| {
        stats.admit(Item::Class(class.ty), verdict).map(|()| class)
    };
    let classes: Vec<_> = verdicts.into_iter().filter_map(admit).collect();

    let mentions = context.mentions(classes.iter().map(|class| class.ty));
    let classes =
        classes.into_par_iter().filter(|class| mentions[&class.ty].has(Action::NewInstance));
    let verdicts: Vec<_> =
        classes.map(|it| (Item::Class(it.ty), describe(context, it, &mentions[&it.ty]))).collect();
    let mut candidates: Vec<_> =
        verdicts.into_iter().filter_map(|(item, it)| stats.admit(item, it)).collect();

    // Each method is lifted once, however many classes it uses.
    let mut users = FxHashMap::<MethodId, Vec<usize>>::default();
    for (place, candidate) in candidates.iter().enumerate() {
        let casters = mentions[&candidate.class].by(Action::CheckCast);
        let own = candidate.constructors.iter().map(|it| it.0);
        let all = candidate
            .allocators
            .iter()
            .chain(&candidate.testers)
            .copied()
            .chain(casters)
            .chain(own);
        FxHashSet::from_iter(all)
            .into_iter()
            .for_each(|user| users.entry(user).or_default().push(place));
    }
    let methods = context.methods().into_par_iter().filter_map(|it| Some((it, users.get(&it.id)?)));
    let findings = methods.flat_map_iter(|(method, places)| {
        let func = contain(|| context.view(method)).or(Err(Decline::OddCode));
        let uses = func.as_ref().map(|func| Uses::new(context, func)).map_err(|&reason| reason);
        let legality = |&place: &usize| {
            (
                place,
                uses.as_ref().map_err(|&it| it).and_then(|it| it.legality(candidates[place].class)),
            )
        };
        places.iter().map(legality).collect::<Vec<_>>()
    });
    let mut reasons = FxHashMap::default();
    for (place, finding) in findings.collect::<Vec<_>>() {
        let Candidate { class, inherited_constructors: known, .. } = &mut candidates[place];
        match finding {
            Ok(calls) => known.extend(calls.into_iter().map(|it| (it, definitions.selector(it)))),
            Err(reason) => _ = reasons.entry(*class).or_insert(reason),
        }
    }
    candidates.retain(|it| {
        reasons.get(&it.class).map(|&why| stats.decline(Item::Class(it.class), why)).is_none()
    });
    candidates
}

/// Whether nothing knows the class or its members by their names or their annotations.
pub fn is_unpinned(context: &Context<'_, '_>, class: &Class<'_>) -> Result<(), Decline> {
    let program = context.program;
    let is_made_up = program.is_shrunk() || class.access.contains(Access::SYNTHETIC);
    if program.is_reflected(Item::Class(class.ty)) {
        return Err(Decline::Reflection);
    }
    if !program.keep_flags(Item::Class(class.ty)).is_empty()
        || !members(class).all(|it| program.moves_with_class(it))
    {
        return Err(Decline::Pinned);
    }
    if !is_made_up {
        return Err(Decline::SourceName);
    }
    if !program.always_loads(class.ty) || program.is_rejected(class.ty) {
        return Err(Decline::Unproven);
    }
    if context.is_annotated(class)
        || class.annotation_sets().count() > class.annotations.iter().count()
    {
        return Err(Decline::Reflection);
    }
    Ok(())
}

/// How many quiet initializers may be running at once when the class is initialized.
pub fn initializer_depth<'a>(
    context: &Context<'_, 'a>,
    class: &Class<'a>,
) -> Result<usize, Decline> {
    let (program, definitions) = (context.program, &context.definitions);
    let has_statics = class.fields.iter().any(|it| it.access.contains(Access::STATIC));
    // The initializer of a superclass may finish that of one sibling, and then fail for the other.
    let has_initializer =
        definitions.with_supertypes(class.ty).any(|it| definitions.has_own_initializer(it));
    match program.initialization_is_unobservable(class.ty, class.ty, false) {
        _ if !has_statics && !has_initializer => Ok(0),
        true => {
            initializers::run(definitions, class).map(|it| it.depth).ok_or(Decline::BusyInitializer)
        }
        false => Err(Decline::MayInitialize),
    }
}

fn by_declaration(context: &Context<'_, '_>, class: &Class<'_>) -> Result<(), Decline> {
    let (program, definitions) = (context.program, &context.definitions);
    is_unpinned(context, class)?;
    let ancestors = definitions.ancestors(class.ty);
    let is_special = |&ty: &TypeId| {
        ty == TypeId::THROWABLE || program.names.descriptor(ty) == b"Ljava/lang/Enum;"
    };
    if ancestors.iter().any(is_special) {
        return Err(Decline::Reflection);
    }
    // A reference through a sibling that leads to the inherited member would come to find this one.
    if definitions.hides_a_member(class, &ancestors[1..]) {
        return Err(Decline::NameTaken);
    }
    if class.methods.iter().any(|method| context.is_hot(method.id)) {
        return Err(Decline::Hot);
    }
    Ok(())
}

fn describe<'p, 'a>(
    context: &Context<'p, 'a>,
    class: &'p Class<'a>,
    mentions: &Mentions,
) -> Result<Candidate, Decline> {
    let (program, definitions, names) =
        (context.program, &context.definitions, &context.program.names);
    if mentions.names_arrays {
        return Err(Decline::TypeTest);
    }
    if !mentions.is_accessible {
        return Err(Decline::Inaccessible);
    }
    class.methods.iter().try_for_each(|it| context.check_portable(it, class.ty))?;
    let (mut constructors, mut overrides, mut other_methods) = (Vec::new(), Vec::new(), Vec::new());
    let mut initializer = None;
    for method in &class.methods {
        let selector = definitions.selector(method.id);
        let is_override = !definitions.stands_alone(method)
            || program.keep_flags(Item::Method(method.id)).contains(KeepFlags::NAME);
        if selector.0 == StringId::INIT {
            constructors.push((method.id, selector));
        } else if selector.0 == StringId::CLINIT {
            initializer = Some(method.id);
        } else if definitions.is_virtual(method) && is_override {
            overrides.push(method);
        } else {
            other_methods.push(method.id);
            continue;
        }
        can_be_a_branch(context, method)?;
    }
    overrides.sort_by_key(|it| definitions.selector(it.id));
    let kind = Kind {
        superclass: class.superclass,
        interfaces: class.interfaces.clone(),
        overrides: overrides
            .iter()
            .map(|it| (definitions.selector(it.id), (it.access & VISIBILITY).bits()))
            .collect(),
        has_initializer: initializer.is_some(),
        initializer_depth: initializer_depth(context, class)?,
        module: definitions.module(class.ty),
        package: package_of(context, class),
    };
    let (statics, fields): (Vec<_>, Vec<_>) =
        class.fields.iter().partition(|it| it.access.contains(Access::STATIC));
    Ok(Candidate {
        class: class.ty,
        kind,
        static_fields: statics.iter().map(|it| it.id).collect(),
        initializer,
        fields: fields
            .iter()
            .map(|it| (it.id, (names.field(it.id).ty, it.access - Access::SYNTHETIC)))
            .collect(),
        constructors,
        inherited_constructors: Vec::new(),
        overrides: overrides.iter().map(|it| it.id).collect(),
        other_methods,
        allocators: mentions.by(Action::NewInstance).collect(),
        testers: mentions.by(Action::InstanceOf).collect(),
        code_units: class
            .methods
            .iter()
            .filter_map(|it| it.code.as_ref())
            .map(|it| it.units())
            .sum(),
        affected: members(class)
            .chain([Item::Class(class.ty)])
            .chain(mentions.items.iter().copied())
            .collect(),
    })
}

/// Whether the method's code can share a method with that of others.
pub fn can_be_a_branch(context: &Context<'_, '_>, method: &Method<'_>) -> Result<(), Decline> {
    let program = context.program;
    let code = method
        .code
        .as_ref()
        .filter(|_| !program.keep_flags(Item::Method(method.id)).contains(KeepFlags::CODE));
    let (code, body) = code.and_then(|it| Some((it, it.decode().ok()?))).ok_or(Decline::OddCode)?;
    if body.registers > MAX_REGISTERS
        && context.program.names.method(method.id).name != StringId::CLINIT
    {
        return Err(Decline::NoGain);
    }
    if body.insns.iter().any(|insn| insn.action() == Action::MonitorEnter) {
        return Err(Decline::Monitors);
    }
    if !body.insns.iter().all(|insn| code.frames().has_room_beside(insn.line)) {
        return Err(Decline::LosesFrame);
    }
    // The mapping ties an outline's lines to those of the method that calls it.
    let has_helper = program.input_method(method.id).is_none()
        || code
            .calls()
            .any(|(dispatch, id)| dispatch == Dispatch::Static && program.is_outline(id));
    if has_helper { Err(Decline::Helper) } else { Ok(()) }
}

/// Empty if the class would do in any package.
pub fn package_of<'a>(context: &Context<'_, 'a>, class: &Class<'a>) -> Vec<u8> {
    let descriptor = context.program.names.descriptor(class.ty);
    let package = &descriptor[..descriptor.iter().rposition(|&byte| byte == b'/').unwrap_or(1)];
    if ignores_package(context, class) { Vec::new() } else { package.to_vec() }
}

/// Whether the class, what it overrides and all that it names are the same from any package.
fn ignores_package<'a>(context: &Context<'_, 'a>, class: &Class<'a>) -> bool {
    let definitions = &context.definitions;
    let is_plain = |access: Access| access.intersects(Access::PUBLIC | Access::PRIVATE);
    let is_open = |above: &Class<'_>| {
        let mut inherited = above.methods.iter().filter(|it| definitions.is_virtual(it));
        above.access.contains(Access::PUBLIC)
            && inherited.all(|it| it.access.intersects(VISIBILITY))
    };
    definitions.with_supertypes(class.ty).all(is_open)
        && class.fields.iter().all(|it| is_plain(it.access))
        && class
            .methods
            .iter()
            .all(|it| is_plain(it.access) && context.check_portable(it, TypeId::OBJECT).is_ok())
}

/// Judges what one function does with a class.
struct Uses<'u, 'p, 'a> {
    context: &'u Context<'p, 'a>,
    func: &'u Function,
    /// The casts that may fail.
    doubtful_casts: FxHashSet<TypeId>,
    /// Each call of a constructor: the class of its receiver, whether that is new or else `this`, and the callee.
    constructions: Vec<(RefType, Option<bool>, MethodId)>,
}

impl<'u, 'p, 'a> Uses<'u, 'p, 'a> {
    fn new(context: &'u Context<'p, 'a>, func: &'u Function) -> Self {
        let (names, cfg) = (&context.program.names, Cfg::of(func));
        let (classes, definitions) = (infer_classes(names, func, &cfg), func.definitions());
        let dominators = cfg.dominators();
        let mut passed = FxHashMap::<(Value, TypeId), Vec<Block>>::default();
        for block in func.blocks() {
            let terminator = func.terminator(block);
            if let (Op::If(condition @ (Condition::Eq | Condition::Ne)), &[flag, zero]) =
                (func[terminator].op, func.args(terminator))
                && let Some((test, Op::InstanceOf(ty))) =
                    definitions[flag].map(|it| (it, func[it].op))
                && let success = func[block].succs[usize::from(condition == Condition::Eq)]
                && func.bits(zero) == Some(0)
                && func[block].succs[0] != func[block].succs[1]
                && cfg.preds(success) == [block]
            {
                passed.entry((func.args(test)[0], ty)).or_default().push(success);
            }
        }
        let mut uses =
            Uses { context, func, doubtful_casts: FxHashSet::default(), constructions: Vec::new() };
        for (block, inst) in func.placed_insts() {
            match (func[inst].op, func.args(inst)) {
                (Op::CheckCast(ty), &[value]) => {
                    let mut tests = passed.get(&(value, ty)).into_iter().flatten();
                    let is_known = [RefType::Null, RefType::Class(ty)].contains(&classes[value]);
                    if !is_known && !tests.any(|&it| dominators.dominates(it, block)) {
                        uses.doubtful_casts.insert(ty);
                    }
                }
                (op @ Op::Invoke(_, callee), &[receiver, ..]) if op.is_constructor_call(names) => {
                    let is_new = definitions[receiver]
                        .is_some_and(|it| matches!(func[it].op, Op::NewInstance(_)));
                    let is_clear = is_new || func.receiver() == Some(receiver);
                    uses.constructions.push((
                        classes[receiver],
                        is_clear.then_some(is_new),
                        callee,
                    ));
                }
                _ => {}
            }
        }
        uses
    }

    /// The constructors of other classes that the function calls on new instances of the class.
    fn legality(&self, class: TypeId) -> Result<Vec<MethodId>, Decline> {
        let (program, func) = (self.context.program, self.func);
        let host = program.names.method(func.method).class;
        if self.doubtful_casts.contains(&class) {
            return Err(Decline::TypeTest);
        }
        if func.insts().any(|inst| func[inst].op == Op::InstanceOf(class)) && func.has_monitors() {
            return Err(Decline::Monitors);
        }
        let mut inherited = Vec::new();
        for &(_, is_new, callee) in
            self.constructions.iter().filter(|it| it.0 == RefType::Class(class))
        {
            let (is_new, operand) = (is_new.ok_or(Decline::OddCode)?, Operand::Method(callee));
            let links =
                |from| program.always_links(from, Action::Invoke(Dispatch::Direct), &operand);
            if !links(host) || !links(class) {
                return Err(Decline::Inaccessible);
            }
            if is_new && program.names.method(callee).class != class {
                if program.is_frame_counted(callee) {
                    return Err(Decline::WalksStack);
                }
                inherited.push(callee);
            }
        }
        Ok(inherited)
    }
}
