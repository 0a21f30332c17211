use super::*;
use crate::dex::Names;
use crate::ir::{Op, text, verify};
use crate::testing::{assert_same_behaviour, random_function, random_ssa};

#[test]
fn random_functions_keep_their_behaviour_and_get_no_unused_phi() {
    for seed in 0..500 {
        let (program, before) = random_function(seed, 3);
        let mut func = before.clone();
        update_ssa(&mut func, &Cfg::of(&before));
        assert_eq!(verify(&program.names, &func), Ok(()), "seed {seed}");
        assert_same_behaviour(&program, &before, &func, &format!("seed {seed}"));

        let mut is_used = func.value_map(false);
        let mut work: Vec<Value> = func.insts().flat_map(|inst| func.args(inst)).copied().collect();
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut is_used[value], true) {
                let phi = func.phis().find(|phi| phi.result == value);
                work.extend(phi.iter().flat_map(|phi| &phi.inputs).map(|input| input.1));
            }
        }
        assert!(func.phis().all(|phi| is_used[phi.result]), "seed {seed}");
    }
}

#[test]
fn variables_of_different_groups_each_get_their_own_phis() {
    const VARIABLES: usize = 200;
    let set = |step: usize| -> String {
        (1..=VARIABLES).step_by(step).map(|it| format!("v{it}:int = add-int v0, {it}\n")).collect()
    };
    let sum: String =
        (1..=VARIABLES).step_by(2).map(|it| format!("v0:int = xor-int v0, v{it}\n")).collect();
    let (all, thirds) = (set(1), set(3));
    let source = format!(
        "static LA;->f(I)I v0\nb0:\n{all}goto -> b1\nb1:\nif-lt v0, 0 -> b3, b2\n\
         b2:\n{thirds}if-eq v0, 5 -> b1, b3\nb3:\n{sum}return v0"
    );
    let mut names = Names::default();
    let mut func = text::parse(&source, &mut names).unwrap();
    let cfg = Cfg::of(&func);
    update_ssa(&mut func, &cfg);
    assert_eq!(verify(&names, &func), Ok(()));
    // Every sixth is both set again and read, and meets itself at the loop's head and after it.
    let phis: Vec<usize> = func.blocks().map(|block| func[block].phis.len()).collect();
    let meeting = VARIABLES.div_ceil(6);
    assert_eq!((phis.iter().sum::<usize>(), phis.iter().max()), (2 * meeting, Some(&meeting)));
}

#[test]
fn with_sigmas_no_edge_of_a_branch_leads_to_a_use_of_its_operands() {
    let mut sigmas = 0;
    for seed in 0..300 {
        let (program, before) = random_ssa(seed, 2);
        let mut func = before.clone();
        let operands = |block| before.args(before.terminator(block)).into();
        let edges = place_sigmas(&mut func, &Cfg::of(&before), operands);
        let cfg = Cfg::of(&func);
        update_ssa(&mut func, &cfg);
        assert_eq!(verify(&program.names, &func), Ok(()), "seed {seed}");
        assert_same_behaviour(&program, &before, &func, &format!("seed {seed}"));

        let dominators = cfg.dominators();
        for SigmaEdge { branch, block, .. } in edges {
            let tested = func.args(func.terminator(branch));
            let below = func.blocks().filter(|&it| dominators.dominates(block, it));
            let mut uses = below.flat_map(|it| &func[it].insts).flat_map(|&it| func.args(it));
            assert!(uses.all(|it| func.bits(*it).is_some() || !tested.contains(it)), "seed {seed}");
            sigmas += func[block].phis.len();
        }
    }
    assert!(sigmas > 500, "{sigmas}");
}

#[test]
fn each_new_value_leads_back_to_its_variable() {
    for seed in 0..100 {
        let (_, before) = random_function(seed, 3);
        let mut func = before.clone();
        let origins = update_ssa(&mut func, &Cfg::of(&before));
        let origin = |value: Value| origins[value].unwrap_or(value);
        for inst in func.insts() {
            assert_eq!(func[inst].result.map(origin), before[inst].result);
            assert!(
                func.args(inst).iter().copied().map(origin).eq(before.args(inst).iter().copied())
            );
        }
        for phi in func.phis() {
            assert!(phi.inputs.iter().all(|input| Some(origin(input.1)) == origins[phi.result]));
        }
    }
}

#[test]
fn random_functions_parse_back_from_their_text() {
    for seed in 0..100 {
        let (mut program, mut func) = random_function(seed, 3);
        let cfg = Cfg::of(&func);
        update_ssa(&mut func, &cfg);
        let printed = func.show(&program.names).to_string();
        let parsed = text::parse(&printed, &mut program.names).unwrap();
        assert_eq!(parsed.show(&program.names).to_string(), printed);
        assert_same_behaviour(&program, &func, &parsed, &format!("seed {seed}"));
    }
}

#[test]
fn a_graph_of_any_depth_needs_no_stack() {
    const DIAMONDS: usize = 30_000;
    let mut source = "static LA;->f(I)I v0\nb0:\ngoto -> b1\n".to_owned();
    for index in 1..=DIAMONDS {
        let next = index + 1;
        source += &format!("b{index}:\nif-eq v0, 0 -> c{index}, b{next}\n");
        source += &format!("c{index}:\nv0:int = add-int v0, 1\ngoto -> b{next}\n");
    }
    source += &format!("b{}:\nreturn v0\n", DIAMONDS + 1);
    let mut names = Names::default();
    let mut func = text::parse(&source, &mut names).unwrap();
    let cfg = Cfg::of(&func);
    update_ssa(&mut func, &cfg);
    assert_eq!(verify(&names, &func), Ok(()));
    assert_eq!(func.phis().count(), DIAMONDS);
    assert_eq!(
        func.insts().filter(|&inst| matches!(func[inst].op, Op::Binary(..))).count(),
        DIAMONDS
    );
}
