//! Places the updater's phis: on the iterated dominance frontier of a variable's definitions, where
//! it is live. Both are found for a *group* of 64 variables at once.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::{Block, Cfg, Function, Phi, Value};

/// A bit for each variable of a group.
type Set = u64;

#[derive(Default)]
struct Group {
    variables: Vec<Value>,
    /// In reverse postorder.
    mentions: Vec<Mention>,
}

/// What a block does with the variables of a group.
struct Mention {
    block: Block,
    defines: Set,
    /// Those that it reads before any definition of its own.
    reads: Set,
}

enum Role {
    Defines,
    Reads,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    defines: Set,
    live_in: Set,
    on_frontier: Set,
}

/// New phis define and read the variable itself, and are renamed with everything else. Returns how
/// many there are.
pub fn place(
    func: &mut Function,
    cfg: &Cfg,
    variables: &SecondaryMap<Value, Option<Value>>,
) -> usize {
    let frontiers = cfg.dominators().frontiers(func, cfg);
    let mut count = 0;
    for Group { variables, mentions } in find_groups(func, cfg, variables) {
        let mut marks = func.block_map(Marks::default());
        for &Mention { block, defines, reads } in &mentions {
            marks[block] = Marks { defines, live_in: reads, on_frontier: 0 };
        }
        mark_live(cfg, &mut marks);
        mark_frontiers(cfg, &frontiers, &mut marks);
        for &join in cfg.order() {
            let mut wanted = marks[join].live_in & marks[join].on_frontier;
            count += wanted.count_ones() as usize;
            func.blocks[join].phis.reserve(wanted.count_ones() as usize);
            while wanted != 0 {
                let variable = variables[wanted.trailing_zeros() as usize];
                let inputs = cfg.preds(join).iter().map(|&pred| (pred, variable)).collect();
                func.blocks[join].phis.push(Phi { result: variable, inputs });
                wanted &= wanted - 1;
            }
        }
    }
    count
}

/// One sweep backwards, which returns to a block only when a loop brings it news.
fn mark_live(cfg: &Cfg, marks: &mut SecondaryMap<Block, Marks>) {
    let mut work = SmallVec::<[Block; 16]>::new();
    for (swept, &block) in cfg.order().iter().enumerate().rev() {
        work.push(block);
        while let Some(block) = work.pop() {
            for &pred in cfg.preds(block) {
                let news = marks[block].live_in & !(marks[pred].defines | marks[pred].live_in);
                marks[pred].live_in |= news;
                if news != 0 && cfg.index(pred) >= swept {
                    work.push(pred);
                }
            }
        }
    }
}

/// The same forwards. A phi is a definition too.
fn mark_frontiers(
    cfg: &Cfg,
    frontiers: &SecondaryMap<Block, SmallVec<[Block; 4]>>,
    marks: &mut SecondaryMap<Block, Marks>,
) {
    let mut work = SmallVec::<[Block; 16]>::new();
    for (swept, &block) in cfg.order().iter().enumerate() {
        work.push(block);
        while let Some(block) = work.pop() {
            let defined = marks[block].defines | marks[block].on_frontier;
            for &join in frontiers[block].iter().take_while(|_| defined != 0) {
                let news = defined & !marks[join].on_frontier;
                marks[join].on_frontier |= news;
                if news != 0 && cfg.index(join) <= swept {
                    work.push(join);
                }
            }
        }
    }
}

fn find_groups(
    func: &Function,
    cfg: &Cfg,
    variables: &SecondaryMap<Value, Option<Value>>,
) -> Vec<Group> {
    let (mut groups, mut numbers) = (Vec::<Group>::new(), func.value_map(None));
    for (number, &variable) in (0..).zip(variables.values().flatten()) {
        groups.resize_with((number / Set::BITS) as usize + 1, Group::default);
        groups[(number / Set::BITS) as usize].variables.push(variable);
        numbers[variable] = Some(number);
    }
    let mut note = |value: Value, block: Block, role: Role| {
        let Some(number) = numbers[value] else { return };
        let mentions = &mut groups[(number / Set::BITS) as usize].mentions;
        if mentions.last().is_none_or(|last| last.block != block) {
            mentions.push(Mention { block, defines: 0, reads: 0 });
        }
        let (mention, bit) =
            (mentions.last_mut().expect("there is one"), 1 << (number % Set::BITS));
        match role {
            Role::Defines => mention.defines |= bit,
            Role::Reads => mention.reads |= bit & !mention.defines,
        }
    };
    let edge_result = |block| func.guarded(block).and_then(|inst| func[inst].result);
    func.params.iter().for_each(|&param| note(param, func.entry, Role::Defines));
    for &block in cfg.order() {
        if let &[pred] = cfg.preds(block)
            && let Some(result) = edge_result(pred).filter(|_| func[pred].succs[0] == block)
        {
            note(result, block, Role::Defines);
        }
        func[block].phis.iter().for_each(|phi| note(phi.result, block, Role::Defines));
        let guarded = func.guarded(block);
        for &inst in &func[block].insts {
            func.args(inst).iter().for_each(|&arg| note(arg, block, Role::Reads));
            if let Some(result) = func[inst].result.filter(|_| Some(inst) != guarded) {
                note(result, block, Role::Defines);
            }
        }
        for succ in func[block].edges() {
            let mut place = 0;
            for phi in &func[succ].phis {
                place = phi.place_of(block, place);
                let input = phi.inputs[place].1;
                if Some(input) != edge_result(block) || func.is_landing(succ) {
                    note(input, block, Role::Reads);
                }
            }
        }
    }
    groups
}
