//! One case of `tests/files/program`: passes over several classes and methods.
//!
//! ```text
//! === what the case shows
//! run: inline
//! classes: class LA; { static f()I, static g()I, static native opaque()V }
//! rules: -keep class A { int f(); }
//! static LA;->f()I
//! b0:
//!     v0:int = invoke-static LA;->g()I @3
//!     return v0
//! static LA;->g()I
//! b0:
//!     return 1
//! ---
//! what has changed: declarations, and the IR of new code
//! ```
//!
//! `classes:` may come several times, and a method without a body throws. `rules:` closes the
//! world. `goal:` is `size` and `min-api:` 30 unless given, `mapping: yes` has one written, and
//! `profile:` is a line of a baseline profile, `levels:` one of `api-versions.xml`. `shrunk: yes`
//! marks the input as shrunk. `run:` lists the passes, which clean up with all the local ones.
//!
//! A method with `#` in its name stands for as many as `copies:` says, in `classes:` and as a body.
//! Copies that end up alike are shown once.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexSet;

use crate::codegen;
use crate::dex::{Access, Code};
use crate::ir::{self, text};
use crate::pipeline::table;
use crate::platform::ApiLevels;
use crate::profile;
use crate::program::Program;
use crate::transform::{Context, Goal, Pass, PassStats, Plan, Step};

const SETTINGS: &[&str] = &[
    "run:", "classes:", "rules:", "goal:", "min-api:", "mapping:", "profile:", "levels:",
    "copies:", "shrunk:",
];

pub fn run_case(case: &str) -> String {
    run_prepared(case, |_, _| {})
}

/// `prepare` gets the program before the passes do, and their names.
pub fn run_prepared(case: &str, prepare: impl FnOnce(&mut Program<'_>, &str)) -> String {
    let setting = |key: &str| {
        let values = case.lines().filter_map(|line| line.strip_prefix(key)).map(str::trim);
        values.collect::<Vec<_>>().join("\n")
    };
    let min_api = setting("min-api:").parse().unwrap_or(30);
    let plan = Plan {
        goal: match &*setting("goal:") {
            "" | "size" => Goal::Size,
            "balanced" => Goal::Balanced,
            "speed" => Goal::Speed,
            other => panic!("there is no goal {other}"),
        },
        check: true,
        writes_mapping: setting("mapping:") == "yes",
        ..crate::testing::full_plan(min_api)
    };
    let copies = setting("copies:").parse().unwrap_or(1);
    let classes = setting("classes:");
    let declarations = classes.split_inclusive([',', '{']).flat_map(|it| expand(it, copies));
    let mut program = Program::with_code(&declarations.collect::<String>(), &[]);
    let is_setting = |line: &&str| SETTINGS.iter().any(|it| line.starts_with(it));
    add_bodies(&mut program, &plan, copies, case.lines().filter(|line| !is_setting(line)));
    program.add_profile(&profile::parse(setting("profile:").as_bytes()).unwrap());
    if setting("shrunk:") == "yes" {
        program.add_marker("~~Dexhone");
    }
    if !setting("rules:").is_empty() {
        program = program.closed(&setting("rules:"));
    }
    if !setting("levels:").is_empty() {
        let levels = ApiLevels::parse(format!("<api>{}</api>", setting("levels:")).as_bytes());
        program.set_levels(levels.unwrap(), min_api);
    }
    crate::evidence::gather(&mut program);

    let (before, mut output) = (describe(&program, &plan), String::new());
    prepare(&mut program, &setting("run:"));
    for name in setting("run:").split_whitespace() {
        let mut stats = PassStats::default();
        // One name may stand for a method pass and a whole-program pass.
        let steps = table::steps().filter(|step| step.name() == name);
        let mut steps: Vec<Step> = steps.collect();
        steps.dedup_by_key(|step| std::mem::discriminant(step));
        assert!(!steps.is_empty(), "there is no pass {name}");
        for step in steps.into_iter().take(2) {
            match step {
                Step::Program(pass) => pass.apply(&mut program, &plan, &mut stats),
                Step::Method(pass) => run_on_each_method(&mut program, &plan, pass, &mut stats),
            }
        }
        assert_eq!(stats.reverted, [], "{name} made code that fails a check");
        stats.declined.sort();
        stats.declined.dedup();
        for reason in stats.declined {
            writeln!(output, "# {name} declined: {reason}").unwrap();
        }
    }
    // The cases show what was encoded, and not the IR that it was generated from.
    program.drop_ir();
    let after = describe(&program, &plan);
    for name in before.keys().filter(|name| !after.contains_key(*name)) {
        writeln!(output, "removed {name}").unwrap();
    }
    let changed = after.iter().filter(|&(name, text)| before.get(name) != Some(text));
    let as_any_copy = |text: &String| {
        (0..copies).fold(text.clone(), |text, copy| text.replacen(&format!("_{copy}("), "#(", 1))
    };
    output.extend(changed.map(|(_, text)| as_any_copy(text)).collect::<IndexSet<_>>());
    if output.is_empty() { "unchanged\n".into() } else { output }
}

fn expand(text: &str, copies: usize) -> impl Iterator<Item = String> {
    let copies = if text.contains("#(") { copies } else { 1 };
    (0..copies).map(move |copy| text.replace("#(", &format!("_{copy}(")))
}

pub fn add_bodies<'t>(
    program: &mut Program<'_>,
    plan: &Plan,
    copies: usize,
    lines: impl Iterator<Item = &'t str>,
) {
    let mut sources: Vec<String> = Vec::new();
    for line in lines {
        if line.starts_with("static ") || line.starts_with("instance ") {
            sources.push(String::new());
        }
        sources.last_mut().into_iter().for_each(|source| writeln!(source, "{line}").unwrap());
    }
    for source in sources.iter().flat_map(|source| expand(source, copies)) {
        let func = text::parse(&source, &mut program.names).unwrap();
        ir::verify(&program.names, &func).unwrap();
        let (method, name) = (func.method, program.names.show(func.method).to_string());
        assert_eq!(program.definition(&name).access.contains(Access::STATIC), !func.has_receiver);
        let body = codegen::generate(program, plan.devices, plan.favour(), func).unwrap();
        let code = Code::assemble(&body, &program.names, method, None).unwrap();
        program.set_code(vec![(method, code)]);
    }
}

fn run_on_each_method(program: &mut Program<'_>, plan: &Plan, pass: &Pass, stats: &mut PassStats) {
    let context = Context::new(program, plan);
    let mut changes = Vec::new();
    for method in context.methods() {
        let Ok(mut lifted) = context.lift(method) else { continue };
        let own = context.run(pass, &mut lifted.func).unwrap();
        stats.declined.extend(own.declined);
        if own.changes > 0 {
            context.clean(&mut lifted.func).unwrap();
            changes
                .extend(stats.accept(method.id, context.finish(lifted)).map(|it| (method.id, it)));
        }
    }
    program.set_code(changes);
}

/// The text of each definition, by its name.
fn describe(program: &Program<'_>, plan: &Plan) -> BTreeMap<String, String> {
    let (context, names) = (Context::new(program, plan), &program.names);
    let flags = |access: Access| -> String {
        access.iter_names().map(|(name, _)| name.to_lowercase() + " ").collect()
    };
    let mut all = BTreeMap::new();
    for class in &context.definitions.classes {
        let name = names.show(class.ty).to_string();
        let above = class.superclass.iter().chain(&class.interfaces);
        let above: String = above.map(|&ty| format!(" {}", names.show(ty))).collect();
        all.insert(name.clone(), format!("{}class {name} :{above}\n", flags(class.access)));
        for field in &class.fields {
            let name = names.show(field.id).to_string();
            let value = field.value.as_ref().map_or(String::new(), |it| format!(" = {it:?}"));
            all.insert(name.clone(), format!("{}field {name}{value}\n", flags(field.access)));
        }
        for method in &class.methods {
            let name = names.show(method.id).to_string();
            let flags = flags(method.access - Access::STATIC - Access::CONSTRUCTOR);
            let text = match method.code.as_ref().map(|_| context.lift(method)) {
                None => format!("{flags}method {name}\n"),
                Some(Ok(lifted)) => format!("{flags}{}", lifted.func.show(names)),
                Some(Err(why)) => format!("invalid {name}: {why}\n"),
            };
            all.insert(name, text);
        }
    }
    all
}
