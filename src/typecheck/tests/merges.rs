//! Values of every kind meet in one register, and then go to every kind of use. Whatever of that
//! the checker accepts, ART has to accept.
//!
//! Code may assume what it would with each of its values alone, provided that ART accepts those.
//! That is just what a pass asks for when it merges two tails.

use rustc_hash::FxHashMap;

use crate::dex::{self, Access, Body, Code, Insn, Method, Names, Operand, parse_body};
use crate::program::Program;
use crate::testing::art;
use crate::typecheck::{Assumptions, check};

/// `LU;` is missing.
const CLASSES: &str = "
    public class LA;
    public class LC; extends LA; implements LI;
    public class LD; extends LA; implements LI;
    public abstract interface LI;
    public class LT;
";

const CONSTANTS: [i32; 7] = [0, 1, 5, 200, 40_000, -1, -200];
const NARROW: [&str; 5] = ["Z", "B", "S", "C", "I"];
const OTHERS: [&str; 18] = [
    "F",
    "J",
    "D",
    "Ljava/lang/Object;",
    "LA;",
    "LC;",
    "LD;",
    "LI;",
    "LU;",
    "[Z",
    "[C",
    "[I",
    "[F",
    "[Ljava/lang/Object;",
    "[LC;",
    "[LD;",
    "[LI;",
    "[LU;",
];

/// The suffix of `return` and `move-result` for a type, and that of `aget` and `aput`.
fn suffixes(ty: &str) -> [&'static str; 2] {
    match &ty[..1] {
        "L" | "[" => ["-object"; 2],
        "J" | "D" => ["-wide"; 2],
        "Z" => ["", "-boolean"],
        "B" => ["", "-byte"],
        "S" => ["", "-short"],
        "C" => ["", "-char"],
        _ => [""; 2],
    }
}

/// Code that leaves a value in v0. The ints come first. v2 is null.
fn values() -> Vec<String> {
    let computed = |ty: &&str| {
        format!("invoke-static {{}}, LT;->get(){ty} | move-result{} v0", suffixes(ty)[0])
    };
    let odd = [
        "const-wide/16 v0, 0",
        "new-instance v0, LA;",
        "aget v0, v2, v2",
        "aget-object v0, v2, v2",
        "nop",
    ];
    let constants = CONSTANTS.iter().map(|value| format!("const v0, {value}"));
    constants
        .chain(NARROW.iter().chain(&OTHERS).map(computed))
        .chain(odd.map(String::from))
        .collect()
}

/// The method's return type, and code that uses v0. The uses of narrow ints come first.
fn uses() -> Vec<(&'static str, String)> {
    let mut uses = Vec::new();
    for &ty in NARROW.iter().chain(&OTHERS) {
        let [width, storage] = suffixes(ty);
        let words = if width == "-wide" { "v0, v1" } else { "v0" };
        uses.push((ty, format!("return{width} v0")));
        uses.push(("V", format!("aput{storage} v0, v2, v2 | return-void")));
        uses.push(("V", format!("invoke-static {{{words}}}, LT;->put({ty})V | return-void")));
    }
    for ty in ["Z", "C", "I", "F", "LA;", "LC;", "LI;"] {
        let [width, storage] = suffixes(ty);
        uses.push((ty, format!("aget{storage} v1, v0, v2 | return{width} v1")));
    }
    uses.push(("Z", "xor-int/lit8 v0, v0, 1 | return v0".into()));
    let others = [
        "move v1, v0",
        "move-object v1, v0",
        "array-length v1, v0",
        "fill-array-data v0, 4 [1]",
        "check-cast v0, LC;",
        "instance-of v1, v0, LC;",
        "monitor-enter v0 | monitor-exit v0",
        "throw v0",
    ];
    uses.extend(others.map(|code| ("V", format!("{code} | return-void"))));
    uses
}

#[test]
fn no_merge_passes_that_art_rejects() {
    let (mut names, values, uses) = (Names::default(), values(), uses());
    let members = NARROW.iter().chain(&OTHERS);
    let members = members.map(|ty| format!("static native get(){ty}, static native put({ty})V"));
    let classes = format!("{CLASSES} {{ {} }}", Vec::from_iter(members).join(", "));
    let mut parse = |code: &str| parse_body(&code.replace('|', "\n"), &mut names).unwrap().insns;
    let (start, skip) = (parse("const/4 v2, 0"), parse(":here | if-eqz v3, :here"));
    let loads = Vec::from_iter(values.iter().map(|code| parse(code)));
    let ends = Vec::from_iter(uses.iter().map(|(_, code)| parse(code)));
    let mut program = Program::for_test(names, &classes);

    let ints = CONSTANTS.len() + NARROW.len();
    let (mut methods, mut accepted) = (Vec::new(), FxHashMap::default());
    for (user, (returns, _)) in uses.iter().enumerate() {
        let body = |chosen: &[usize]| {
            let loads = Vec::from_iter(chosen.iter().map(|&it| &loads[it][..]));
            join(&start, &skip[0], &loads, &ends[user])
        };
        let mut cases = [tuples(values.len(), 1), tuples(values.len(), 2)].concat();
        // ART's merge of narrow ints depends on their order, and `return` looks at the result.
        if NARROW.contains(returns) && uses[user].1.starts_with("return") {
            cases.extend(tuples(ints, 3));
        }
        let method = program.names.parse_method(&format!("LT;->any(Z){returns}")).unwrap();
        let check = |chosen: &[usize]| check(&program, method, Access::STATIC, &body(chosen)).ok();
        let alone = Vec::from_iter((0..values.len()).map(|value| check(&[value])));
        cases.retain(|chosen| {
            let mut assumed = Assumptions::none(&program, program.names.method(method).class);
            chosen.iter().filter_map(|&it| alone[it].clone()).for_each(|it| assumed.adopt(it));
            check(chosen).is_some_and(|it| it.follow_from(&assumed))
        });
        let certain = Vec::from_iter(
            alone.into_iter().map(|it| it.is_some_and(|it| it.into_unproven().is_empty())),
        );
        for chosen in cases {
            let name = format!("LT;->m{}(Z){returns}", methods.len());
            let id = program.names.parse_method(&name).unwrap();
            let code = Some(Code::assemble(&body(&chosen), &program.names, id, None).unwrap());
            let (access, parameter_annotations) = (Access::STATIC, Vec::new());
            methods.push(Method { id, access, code, annotations: None, parameter_annotations });
            let is_certain = chosen.iter().all(|&it| certain[it]);
            accepted.insert((user, chosen), (art::name(&program.names, id), is_certain));
        }
    }

    let mut classes = program.classes.clone();
    classes.last_mut().unwrap().methods.extend(methods);
    let found = art::findings(&[dex::write(
        &program.names,
        &program.files[0],
        &classes,
        Default::default(),
    )
    .unwrap()]);
    let objection = |user: usize, chosen: &[usize]| {
        Some(&found[0].get(&accepted.get(&(user, chosen.to_vec()))?.0)?[0])
    };
    let mut unsound = Vec::new();
    for ((user, chosen), (_, is_certain)) in &accepted {
        let is_excused = !is_certain && chosen.iter().any(|&it| objection(*user, &[it]).is_some());
        if let Some(line) = objection(*user, chosen).filter(|_| !is_excused) {
            let values = Vec::from_iter(chosen.iter().map(|&it| &values[it]));
            unsound.push(format!("{values:?} into {:?}: {line}", uses[*user]));
        }
    }
    unsound.sort();
    println!("accepted {}, of which ART objects to {}", accepted.len(), unsound.len());
    assert!(unsound.is_empty(), "{}", unsound.join("\n"));
    assert!(accepted.len() > 5000 && !found[0].is_empty(), "too little was compared");
}

/// Every sequence of `length` numbers below `count`.
fn tuples(count: usize, length: u32) -> Vec<Vec<usize>> {
    let digits = |number: usize| (0..length).map(|at| number / count.pow(at) % count).collect();
    (0..count.pow(length)).map(digits).collect()
}

/// After each load but the last, control may skip to the end.
fn join(start: &[Insn], skip: &Insn, loads: &[&[Insn]], end: &[Insn]) -> Body {
    let target = start.len() + loads.iter().map(|load| load.len() + 1).sum::<usize>() - 1;
    let skip = Insn { operand: Operand::Target(target as u32), ..skip.clone() };
    let insns = [start, &loads.join(&skip), end].concat();
    Body { registers: 4, ins: 1, insns, ..Body::default() }
}
