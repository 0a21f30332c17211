//! The code that sets the number in an object, dispatches on it and tests it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;

use crate::dex::{Condition, Dispatch, FieldId, Frame, MethodId, Names, StringId, TypeId};
use crate::ir::{Block, Function, Inst, Kind, Op, Phi, Position, Value};
use crate::passes::interprocedural::inline::graft;
use crate::transform::restructure::Bodies;
use crate::transform::{Context, Failure, contain};

/// All in the ids that hold before the merge.
#[derive(Default)]
pub struct Layout {
    pub tags: FxHashMap<TypeId, Tag>,
    /// For each constructor, the one that takes in its code.
    pub constructors: FxHashMap<MethodId, MethodId>,
    /// By the field of a group and a constructor of a superclass, the new one that calls that.
    pub forwarders: IndexMap<(FieldId, MethodId), MethodId, FxBuildHasher>,
    pub shared: Vec<MergedMethods>,
    /// Class initializers that become one: the first.
    pub initializers: Vec<Vec<MethodId>>,
}

/// How the instances of a class are known afterwards.
#[derive(Clone, Copy)]
pub struct Tag {
    pub field: FieldId,
    pub number: i32,
}

/// Methods that become one: the first. Each comes with the number of its class, and those rise.
pub struct MergedMethods {
    pub field: FieldId,
    pub branches: Vec<(i32, MethodId)>,
}

pub fn write(
    context: &Context<'_, '_>,
    layout: &Layout,
    users: impl Iterator<Item = MethodId>,
) -> Bodies {
    let names = &context.program.names;
    let branches = layout.shared.iter().flat_map(|it| &it.branches).map(|it| it.1);
    let initializers = layout.initializers.iter().flatten().copied();
    let edited = context.edit_all(users.chain(branches).chain(initializers), |func| {
        pass_numbers(names, layout, func);
        test_numbers(layout, func);
    });
    let mut bodies: IndexMap<_, _, FxBuildHasher> = edited.into_iter().collect();
    let mut unite = |methods: &[MethodId], join: &dyn Fn(Function, Vec<Function>) -> _| {
        let take = |id| bodies.swap_remove(id).ok_or(Failure::Untouchable)?;
        let parts: Vec<_> = methods.iter().map(take).collect();
        let body = contain(|| {
            let mut parts = parts.into_iter().collect::<Result<Vec<_>, _>>()?;
            join(parts.remove(0), parts)
        });
        bodies.insert(methods[0], body);
    };
    for shared in &layout.shared {
        let methods: Vec<_> = shared.branches.iter().map(|it| it.1).collect();
        unite(&methods, &|first, others| dispatch(context, shared, first, others));
    }
    for methods in &layout.initializers {
        unite(methods, &|first, others| chain(context, first, others));
    }
    for (&(field, inherited), &id) in &layout.forwarders {
        bodies.insert(id, Ok(forwarder(names, id, field, inherited)));
    }
    bodies.into_iter().collect()
}

fn pass_numbers(names: &Names<'_>, layout: &Layout, func: &mut Function) {
    let definitions = func.definitions();
    let calls: Vec<_> =
        func.insts().filter(|&inst| func[inst].op.is_constructor_call(names)).collect();
    for call in calls {
        let (Op::Invoke(dispatch, callee), mut args) = (func[call].op, func.args(call).to_vec())
        else {
            continue;
        };
        let allocated = match definitions[args[0]].map(|it| func[it].op) {
            Some(Op::NewInstance(class)) => Some(class),
            _ => None,
        };
        let Some(tag) = layout.tags.get(&allocated.unwrap_or(names.method(callee).class)) else {
            continue;
        };
        let own = layout.constructors.get(&callee);
        let new = own.unwrap_or_else(|| &layout.forwarders[&(tag.field, callee)]);
        args.push(func.constant(Kind::Int, tag.number.into()));
        func.replace_inst(call, Op::Invoke(dispatch, *new), &args, None);
    }
}

fn test_numbers(layout: &Layout, func: &mut Function) {
    for block in Vec::from_iter(func.blocks()) {
        // From the end, since each test splits off what follows it.
        for inst in func[block].insts.clone().into_iter().rev() {
            if let (Op::InstanceOf(class), Some(result)) = (func[inst].op, func[inst].result)
                && let Some(&tag) = layout.tags.get(&class)
            {
                test_number(func, block, inst, result, class, tag);
            }
        }
    }
}

/// Makes `result` say whether the object has passed the test and has the number too.
fn test_number(
    func: &mut Function,
    block: Block,
    test: Inst,
    result: Value,
    class: TypeId,
    tag: Tag,
) {
    let (object, position) = (func.args(test)[0], func[test].position);
    let [passed, cast, number] = [Kind::Int, Kind::Ref, Kind::Int].map(|kind| func.add_value(kind));
    let [no, yes, wanted] = [0, 1, tag.number.into()].map(|bits| func.constant(Kind::Int, bits));
    func[test].result = Some(passed);
    let (head, next) = if func.guarded(block) == Some(test) {
        let middle = func.split_edge(block, func[block].succs[0]);
        (middle, func.terminator(middle))
    } else {
        let place = func[block].insts.iter().position(|&it| it == test).expect("it is the block's");
        (block, func[block].insts[place + 1])
    };
    let rest = func.split_block(head, next);
    let [compare, matched] = [(); 2].map(|()| func.add_block(func[head].rank));
    func.replace_terminator(head, Op::If(Condition::Eq), &[passed, no], &[rest, compare]);
    for (op, from, to) in
        [(Op::CheckCast(class), object, cast), (Op::InstanceGet(tag.field), cast, number)]
    {
        let inst = func.append(compare, op, &[from], Some(to));
        func[inst].position = position;
    }
    func.append_terminator(compare, Op::If(Condition::Ne), &[number, wanted], &[rest, matched]);
    func.append_terminator(matched, Op::Goto, &[], &[rest]);
    func[rest]
        .phis
        .push(Phi { result, inputs: smallvec![(head, no), (compare, no), (matched, yes)] });
}

/// Copies a part into the function, with its frames, and gives its entry.
fn take_in(
    context: &Context<'_, '_>,
    func: &mut Function,
    mut part: Function,
) -> Result<Block, Failure> {
    let method = context.program.input_method(part.method).ok_or(Failure::Untouchable)?;
    let frame = Frame { method, line: 0, call: None, checks_receiver: false };
    for inst in Vec::from_iter(part.insts().filter(|&inst| part[inst].op.can_throw())) {
        part[inst].position =
            Position { line: func.frames.import(&part.frames, part[inst].position.line, frame) };
    }
    let rank = func.blocks().map(|block| func[block].rank).max().unwrap_or(0) + 1;
    let params = func.params.clone();
    Ok(graft(func, &part, &params, rank))
}

/// One function that runs all the parts in turn.
fn chain(
    context: &Context<'_, '_>,
    mut func: Function,
    parts: Vec<Function>,
) -> Result<Function, Failure> {
    for part in parts {
        let returns: Vec<_> =
            func.blocks().filter(|&it| func[func.terminator(it)].op == Op::Return).collect();
        let entry = take_in(context, &mut func, part)?;
        returns
            .into_iter()
            .for_each(|block| func.replace_terminator(block, Op::Goto, &[], &[entry]));
    }
    Ok(func)
}

/// One function that runs the part for the number of its receiver.
fn dispatch(
    context: &Context<'_, '_>,
    shared: &MergedMethods,
    mut func: Function,
    parts: Vec<Function>,
) -> Result<Function, Failure> {
    let mut succs = vec![func.entry];
    for part in parts {
        succs.push(take_in(context, &mut func, part)?);
    }
    let position = func.any_position();
    let (this, number) = (func.params[0], func.add_value(Kind::Int));
    func.entry = func.add_block(0);
    let access = if context.program.names.method(func.method).name == StringId::INIT {
        func.params.push(number);
        func.append(func.entry, Op::InstancePut(shared.field), &[number, this], None)
    } else {
        func.append(func.entry, Op::InstanceGet(shared.field), &[this], Some(number))
    };
    func[access].position = position;
    if succs.len() == 1 {
        func.append_terminator(func.entry, Op::Goto, &[], &succs);
    } else {
        let keys = func.keys.push(shared.branches[1..].iter().map(|it| it.0).collect());
        func.append_terminator(func.entry, Op::Switch(keys), &[number], &succs);
    }
    Ok(func)
}

/// A constructor that sets the number, and hands its other arguments to that of a superclass.
fn forwarder(names: &Names<'_>, id: MethodId, field: FieldId, inherited: MethodId) -> Function {
    let mut func = Function::new(id, true);
    let kinds: Vec<_> = func.param_types(names).filter_map(|ty| Kind::of(names, ty)).collect();
    let params: Vec<_> = kinds.into_iter().map(|kind| func.add_value(kind)).collect();
    let [passed @ .., number] = &params[..] else { unreachable!("it has a receiver") };
    let entry = func.entry;
    func.append(entry, Op::InstancePut(field), &[*number, params[0]], None);
    func.append(entry, Op::Invoke(Dispatch::Direct, inherited), passed, None);
    func.append_terminator(entry, Op::Return, &[], &[]);
    func.params = params;
    func
}
