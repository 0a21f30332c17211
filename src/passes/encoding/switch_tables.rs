//! Under the goal size, replaces the cases of a switch that only choose constants by an index.
//!
//! ```text
//! switch (n) { 3: return "low"                    if (n >= 3 && n <= 9)
//!              4: return "mid" ... }       =>         return { "low", "mid", ... }[n - 3]
//! ```
//!
//! A case takes a place in the switch, a load and a jump, and an element only the load. Where the
//! constants are the keys plus some number, an addition stands in for the array, unless they may be
//! resource ids. The cases that do anything else stay in the switch. Nothing that is added can fail.
//!
//! The price is an array for each run, so it declines the other goals, and a switch in a loop. It
//! also declines keys that lie far apart, and constants other than ints, strings and null.

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::yields::{Sink, Yield};
use crate::analysis::resource_ids::may_be_resource_id;
use crate::dex::{Action, BinaryOp, Condition, Number, Storage, StringId, TypeId};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value};
use crate::program::Program;
use crate::transform::{Context, Decline, Goal, PassStats, Plan, ProgramPass};

pub static PASS: ProgramPass = ProgramPass {
    name: "switch-tables",
    summary: "looks up the constants that a switch would choose",
    run,
};

/// The tests of the bounds and the array take as much as so many cases save.
const FEWEST_CASES: usize = 5;
/// Each element takes a register.
const MAX_ELEMENTS: usize = 200;

struct Table {
    switch: Block,
    sink: Sink,
    first_key: i32,
    /// For each key from the first on, whether the table has it.
    has_key: Vec<bool>,
    /// One for each value that the sink takes.
    columns: Vec<Column>,
}

enum Column {
    Same(Value),
    /// The key plus this.
    Offset(i32),
    Numbers(Vec<i64>),
    Strings(Vec<Option<StringId>>),
}

fn run(program: &mut Program<'_>, plan: &Plan, stats: &mut PassStats) {
    if plan.goal != Goal::Size {
        return;
    }
    let ints = program.names.intern_descriptor(&b"[I"[..]);
    let context = Context::new(program, plan);
    let changes = context.shrink(
        stats,
        -1,
        |_, code| code.count(Action::Switch) > 0,
        |mut func, declined| {
            let tables = find(&func, declined);
            tables.iter().for_each(|table| table.replace_cases(&mut func, ints));
            (!tables.is_empty()).then_some(func)
        },
    );
    program.set_code(changes);
}

fn find(func: &Function, declined: &mut Vec<Decline>) -> Vec<Table> {
    let (is_cyclic, definitions) = (Cfg::of(func).cyclic_blocks(func), func.definitions());
    let mut tables: Vec<_> =
        func.blocks().filter_map(|it| Table::of(func, &definitions, it)).collect();
    declined.extend(tables.extract_if(.., |it| is_cyclic[it.switch]).map(|_| Decline::InLoop));
    tables
}

/// Where a switch leads for a key.
fn target(func: &Function, switch: Block, key: i32) -> Block {
    let place = func.taken_successor(func.terminator(switch), |_| Some(key.into()));
    func[switch].succs[place.expect("the key is known")]
}

impl Table {
    fn of(
        func: &Function,
        definitions: &SecondaryMap<Value, Option<Inst>>,
        switch: Block,
    ) -> Option<Table> {
        let Op::Switch(keys) = func[func.terminator(switch)].op else { return None };
        let mut by_sink = IndexMap::<Sink, Vec<i32>, FxBuildHasher>::default();
        for (&key, &case) in func.keys[keys].iter().zip(&func[switch].succs[1..]) {
            by_sink.entry(Yield::of(func, (switch, case)).sink).or_default().push(key);
        }
        let (sink, keys) = by_sink.into_iter().max_by_key(|it| it.1.len())?;
        let (first_key, last_key) = (keys[0], keys[keys.len() - 1]);
        let span = last_key.abs_diff(first_key) as usize + 1;
        if keys.len() < FEWEST_CASES || span > MAX_ELEMENTS.min(keys.len() * 3 / 2) {
            return None;
        }
        let row = |key| {
            Some(Yield::of(func, (switch, target(func, switch, key)))).filter(|it| it.sink == sink)
        };
        let rows: Vec<Option<Yield>> = (first_key..=last_key).map(row).collect();
        let column = |index: usize| {
            let cells: Vec<_> = rows.iter().map(|row| Some(row.as_ref()?.values[index])).collect();
            Column::of(func, definitions, first_key, &cells)
        };
        let columns: Vec<_> =
            (0..rows[0].as_ref()?.values.len()).map(column).collect::<Option<_>>()?;
        // With two ways to the sink, what it uses is there before the switch, and so on a third too.
        let has_choice = columns.iter().any(|it| !matches!(it, Column::Same(_)));
        let has_key = rows.iter().map(Option::is_some).collect();
        has_choice.then_some(Table { switch, sink, first_key, has_key, columns })
    }

    /// The switch keeps the other keys, and its default leads to the table.
    fn replace_cases(&self, func: &mut Function, ints: TypeId) {
        let (switch, last_key) = (self.switch, self.first_key + (self.has_key.len() - 1) as i32);
        let default = func.split_edge(switch, func[switch].succs[0]);
        let (Op::Switch(keys), &[subject]) =
            (func[func.terminator(switch)].op, func.args(func.terminator(switch)))
        else {
            return;
        };
        let span = self.first_key..=last_key;
        let gaps = span.clone().zip(&self.has_key).filter(|it| !it.1).map(|it| it.0);
        let mut keys: Vec<_> =
            func.keys[keys].iter().copied().filter(|it| !span.contains(it)).chain(gaps).collect();
        keys.sort_unstable();

        let [below, above, inside] = [(); 3].map(|()| func.add_block(func[switch].rank));
        let succs: Vec<_> =
            [below].into_iter().chain(keys.iter().map(|&it| target(func, switch, it))).collect();
        let op = if keys.is_empty() { Op::Goto } else { Op::Switch(func.keys.push(keys)) };
        func.replace_terminator(
            switch,
            op,
            Some(subject).filter(|_| op != Op::Goto).as_slice(),
            &succs,
        );
        let [first, last] =
            [self.first_key, last_key].map(|it| func.constant(Kind::Int, it.into()));
        func.append_terminator(below, Op::If(Condition::Lt), &[subject, first], &[default, above]);
        func.append_terminator(above, Op::If(Condition::Gt), &[subject, last], &[default, inside]);

        let position = func.any_position();
        let add = |func: &mut Function, op, args: &[Value], kind| {
            func.append_value(inside, position, op, args, kind)
        };
        let index = add(func, Op::Binary(BinaryOp::Sub, Number::Int), &[subject, first], Kind::Int);
        let values = self.columns.iter().map(|column| {
            let (array, storage, kind, elements): (_, _, _, Vec<_>) = match column {
                &Column::Same(value) => return value,
                &Column::Offset(offset) => {
                    let offset = func.constant(Kind::Int, offset.into());
                    return add(
                        func,
                        Op::Binary(BinaryOp::Add, Number::Int),
                        &[subject, offset],
                        Kind::Int,
                    );
                }
                Column::Numbers(numbers) => {
                    let elements = numbers.iter().map(|&it| func.constant(Kind::Int, it));
                    (ints, Storage::Single, Kind::Int, elements.collect())
                }
                Column::Strings(strings) => {
                    let element = |string: &Option<StringId>| match *string {
                        Some(string) => add(func, Op::ConstString(string), &[], Kind::Ref),
                        None => func.constant(Kind::Ref, 0),
                    };
                    (
                        TypeId::STRINGS,
                        Storage::Object,
                        Kind::Ref,
                        strings.iter().map(element).collect(),
                    )
                }
            };
            let array = add(func, Op::FilledNewArray(array), &elements, Kind::Ref);
            add(func, Op::ArrayGet(storage), &[array, index], kind)
        });
        let values: Vec<_> = values.collect();
        self.sink.feed(func, inside, &values);
    }
}

impl Column {
    /// A cell is `None` for a key that the table lacks. The first is there.
    fn of(
        func: &Function,
        definitions: &SecondaryMap<Value, Option<Inst>>,
        first_key: i32,
        cells: &[Option<Value>],
    ) -> Option<Column> {
        let first = cells[0]?;
        let string = |value: Value| match definitions[value].map(|inst| func[inst].op) {
            Some(Op::ConstString(string)) => Some(string),
            _ => None,
        };
        // A string may be loaded on the way to the sink.
        if cells.iter().flatten().all(|&it| it == first) && string(first).is_none() {
            return Some(Column::Same(first));
        }
        if func.kind(first) == Kind::Ref {
            let element = |cell: &Option<Value>| match cell.filter(|&it| func.bits(it).is_none()) {
                Some(value) => string(value).map(Some),
                None => Some(None),
            };
            let strings: Vec<_> = cells.iter().map(element).collect::<Option<_>>()?;
            let differ = cells.iter().flatten().any(|&it| it != first);
            return differ.then_some(Column::Strings(strings));
        }
        let number = |cell: &Option<Value>| cell.map_or(Some(0), |it| func.bits(it));
        let numbers: Vec<_> = cells.iter().map(number).collect::<Option<_>>()?;
        let is_linear = (0..cells.len())
            .all(|at| cells[at].is_none() || numbers[at] == numbers[0].wrapping_add(at as i64));
        match func.kind(first) {
            Kind::Int if is_linear && !numbers.iter().copied().any(may_be_resource_id) => {
                Some(Column::Offset((numbers[0] as i32).wrapping_sub(first_key)))
            }
            Kind::Int => Some(Column::Numbers(numbers)),
            _ => None,
        }
    }
}
