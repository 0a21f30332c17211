//! Under the goal size, has the library search the literals of a long chain of comparisons.
//!
//! ```text
//! s.equals("a") ? b1 :                    i = Arrays.asList("a", "b", ...).indexOf(s)
//! s.equals("b") ? b2 : ...         =>     switch i -> b1, b2, ...
//! ```
//!
//! `indexOf` makes the same comparisons, and a case takes four code units in place of eight. Where
//! the cases only yield numbers that lie close together, each literal stands at its number, and
//! an addition takes the place of the switch, unless they may be resource ids. A null subject still
//! fails on the first line.
//!
//! The price is an array for each run, so the other goals decline.

use super::comparisons::{Comparison, EQUALS, Matcher};
use super::{MAX_COMPARISONS_FOR_SIZE, NAME, SUMMARY};
use crate::analysis::java_lang::signature;
use crate::analysis::resource_ids::may_be_resource_id;
use crate::dex::{BinaryOp, Code, Condition, Dispatch, MethodId, Names, Number, TypeId};
use crate::ir::{Block, Cfg, Function, Kind, Op, Value};
use crate::passes::encoding::yields::{Sink, Yield};
use crate::program::Program;
use crate::transform::{Context, Goal, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass { name: NAME, summary: SUMMARY, run };

/// The calls and the switch take as much as this many cases save.
const FEWEST_COMPARISONS: usize = 5;

struct Library {
    as_list: MethodId,
    index_of: MethodId,
    get_class: MethodId,
}

/// Comparisons of one subject, each the only way to the next.
struct Chain {
    comparisons: Vec<Comparison>,
    numbering: Option<Numbering>,
}

/// Cases that yield `first`, `first + 1` and so on.
struct Numbering {
    sink: Sink,
    first: i32,
    /// For each number, the comparison that yields it. A gap repeats the one before, and is never found.
    order: Vec<usize>,
    /// Whether any other string yields `first - 1`.
    includes_default: bool,
}

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if plan.goal != Goal::Size {
        return;
    }
    let get_class = program.get_class();
    let names = &mut program.names;
    let (objects, object) = ("[Ljava/lang/Object;", "Ljava/lang/Object;");
    let library = Library {
        as_list: names.intern_call("Ljava/util/Arrays;", "asList", &[objects], "Ljava/util/List;"),
        index_of: names.intern_call("Ljava/util/List;", "indexOf", &[object], "I"),
        get_class,
    };
    let names = &program.names;
    let changes = Context::new(program, plan).shrink(
        stats,
        -1,
        |_, code| compares_often(names, code),
        |mut func, _| {
            let chains = chains(&Matcher::new(names, &func, Cfg::of(&func)));
            chains.iter().for_each(|chain| search(&mut func, &library, chain));
            (!chains.is_empty()).then_some(func)
        },
    );
    program.set_code(changes);
}

fn compares_often(names: &Names<'_>, code: &Code<'_>) -> bool {
    let compares = |&(dispatch, id): &(Dispatch, MethodId)| {
        names.method(id).class == TypeId::STRING
            && signature(names, Op::Invoke(dispatch, id)).is_some_and(|it| it[..] == *EQUALS)
    };
    code.calls().filter(compares).count() >= FEWEST_COMPARISONS
}

fn chains(matcher: &Matcher<'_, '_>) -> Vec<Chain> {
    let (func, mut chains) = (matcher.func, Vec::new());
    let (uses, mut is_taken) = (func.use_counts(), func.block_map(false));
    let only_branches = |it: &Comparison| func[it.call].result.is_some_and(|it| uses[it] == 1);
    for &block in matcher.cfg.order() {
        let first = matcher.comparison(block).filter(|it| !is_taken[block] && only_branches(it));
        let next = |it: &Comparison| {
            matcher.next(it.block, it.otherwise, it.subject).filter(only_branches)
        };
        let comparisons: Vec<_> =
            std::iter::successors(first, next).take(MAX_COMPARISONS_FOR_SIZE).collect();
        comparisons.iter().for_each(|it| is_taken[it.block] = true);
        if comparisons.len() >= FEWEST_COMPARISONS {
            chains.push(Chain { numbering: numbering(func, &comparisons), comparisons });
        }
    }
    chains
}

fn numbering(func: &Function, comparisons: &[Comparison]) -> Option<Numbering> {
    let yields = comparisons.iter().map(|it| yielded(func, (it.block, it.case)));
    let yields: Vec<(Sink, i32)> = yields.collect::<Option<_>>()?;
    let (sink, first) = (yields[0].0, yields.iter().map(|it| it.1).min()?);
    let span = yields.iter().map(|it| it.1.abs_diff(first)).max()? as usize + 1;
    // A gap costs half of what a case would in a switch.
    if span > 2 * yields.len()
        || yields.iter().any(|it| it.0 != sink || may_be_resource_id(it.1.into()))
    {
        return None;
    }
    let mut slots = vec![None; span];
    for (index, &(_, number)) in yields.iter().enumerate() {
        let is_repeated =
            comparisons[..index].iter().any(|it| it.literal == comparisons[index].literal);
        if slots[number.abs_diff(first) as usize].replace(index).is_some() || is_repeated {
            return None;
        }
    }
    let fill = |previous: &mut usize, slot: Option<usize>| {
        *previous = slot.unwrap_or(*previous);
        Some(*previous)
    };
    let last = comparisons.last()?;
    let includes_default =
        yielded(func, (last.block, last.otherwise)) == Some((sink, first.wrapping_sub(1)));
    Some(Numbering {
        sink,
        first,
        order: slots.into_iter().scan(0, fill).collect(),
        includes_default,
    })
}

fn yielded(func: &Function, edge: (Block, Block)) -> Option<(Sink, i32)> {
    let Yield { sink, values } = Yield::of(func, edge);
    let &[value] = &values[..] else { return None };
    func.bits(value).filter(|_| func.kind(value) == Kind::Int).map(|bits| (sink, bits as i32))
}

/// Each comparison's block is left as the edge to its case, so that the phis there hold.
fn search(func: &mut Function, library: &Library, Chain { comparisons, numbering }: &Chain) {
    let (first, last) = (&comparisons[0], &comparisons[comparisons.len() - 1]);
    let (head, subject, position) = (first.block, first.subject, func[first.call].position);
    let default = func.split_edge(last.block, last.otherwise);
    let mut edges = vec![func.split_block(head, first.call)];
    edges.extend(comparisons[1..].iter().map(|it| it.block));
    func[head].insts.pop();
    for (comparison, &edge) in comparisons.iter().zip(&edges) {
        // Code further on may use the literal too.
        let loads = std::mem::take(&mut func[edge].insts).into_iter();
        let loads: Vec<_> = loads.take_while(|&inst| inst != comparison.call).collect();
        func[head].insts.extend(loads);
        func.append_terminator(edge, Op::Goto, &[], &[comparison.case]);
    }

    let add = |func: &mut Function, op, args: &[Value], kind| {
        func.append_value(head, position, op, args, kind)
    };
    add(func, Op::Invoke(Dispatch::Virtual, library.get_class), &[subject], Kind::Ref);
    let in_turn: Vec<_> = (0..comparisons.len()).collect();
    let order = numbering.as_ref().map_or(&in_turn, |it| &it.order).iter();
    let loads =
        order.map(|&it| add(func, Op::ConstString(comparisons[it].literal), &[], Kind::Ref));
    let literals: Vec<_> = loads.collect();
    let array = add(func, Op::FilledNewArray(TypeId::STRINGS), &literals, Kind::Ref);
    let list = add(func, Op::Invoke(Dispatch::Static, library.as_list), &[array], Kind::Ref);
    let index =
        add(func, Op::Invoke(Dispatch::Interface, library.index_of), &[list, subject], Kind::Int);
    match numbering {
        Some(numbering) => yield_number(func, head, index, numbering, default),
        None => {
            let keys = func.keys.push((0..edges.len() as i32).collect());
            edges.insert(0, default);
            func.append_terminator(head, Op::Switch(keys), &[index], &edges);
        }
    }
}

fn yield_number(
    func: &mut Function,
    head: Block,
    index: Value,
    numbering: &Numbering,
    default: Block,
) {
    let (found, number) = (func.add_block(func[head].rank), func.add_value(Kind::Int));
    let [zero, first] = [0, numbering.first].map(|bits| func.constant(Kind::Int, bits.into()));
    match numbering.includes_default {
        true => func.append_terminator(head, Op::Goto, &[], &[found]),
        false => {
            func.append_terminator(head, Op::If(Condition::Lt), &[index, zero], &[default, found])
        }
    }
    func.append(found, Op::Binary(BinaryOp::Add, Number::Int), &[index, first], Some(number));
    numbering.sink.feed(func, found, &[number]);
}
