//! One transaction renames a class into another package and turns an enum into ints. ART runs the
//! result, and the mapping and the profile follow.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::run_with;
use crate::dex::{BinaryOp, Number};
use crate::ir::{Cfg, Function, Kind, Op, RefType, infer_classes};
use crate::options::Options;
use crate::program::{Changes, Item, Program};
use crate::testing::art;
use crate::transform::restructure::{Proposal, restructure};
use crate::transform::{Context, Plan, ProgramPass, Step};

const COLOR: &str = "Lroad/Color;";
const NEXT: &str = "Lroad/Light;->next(Lroad/Color;)Lroad/Color;";
const CONSTRUCTOR: &str = "Lroad/Light;-><init>()V";
const FIELD: &str = "Lroad/Light;->color:Lroad/Color;";

fn propose<'a>(program: &mut Program<'a>, plan: &Plan) -> Proposal<'a> {
    let mut changes = Changes::default();
    for item in ["Lroad/Light;", CONSTRUCTOR, NEXT, FIELD] {
        changes.widen(program.item(item));
    }
    for pair in [
        ["Lroad/Light;", "Lcity/Lamp;"],
        [FIELD, "Lroad/Light;->color:I"],
        [NEXT, "Lroad/Light;->next(I)I"],
    ] {
        program.rename(&mut changes, pair);
    }
    let users = ["Lroad/Main;->main([Ljava/lang/String;)V", CONSTRUCTOR, NEXT];
    let users = users.map(|it| program.names.parse_method(it).unwrap());
    let bodies = Context::new(program, plan).edit_all(users.into_iter(), |it| unbox(program, it));
    Proposal { changes, bodies, affected: vec![users.map(Item::Method).into()] }
}

/// A color becomes its ordinal and one more.
fn unbox(program: &Program<'_>, func: &mut Function) {
    let (names, color) = (&program.names, program.names.find_type(COLOR.as_bytes()).unwrap());
    for (value, &class) in infer_classes(names, func, &Cfg::of(func)).iter() {
        if class == RefType::Class(color) {
            func.set_kind(value, Kind::Int);
        }
    }
    for (block, inst) in Vec::from_iter(func.placed_insts()) {
        let value = match func[inst].op {
            Op::StaticGet(field) if names.field(field).class == color => {
                let name = names.show(names.field(field).name).to_string();
                let ordinal = ["RED", "AMBER", "GREEN"].iter().position(|&it| it == name).unwrap();
                func.constant(Kind::Int, ordinal as i64 + 1)
            }
            Op::Invoke(_, method) if names.string(names.method(method).name) == b"ordinal" => {
                let args = [func.args(inst)[0], func.constant(Kind::Int, -1)];
                let ordinal = func.add_value(Kind::Int);
                let sum =
                    func.add_inst(Op::Binary(BinaryOp::Add, Number::Int), &args, Some(ordinal));
                func.insert_before(block, inst, sum);
                ordinal
            }
            _ => continue,
        };
        func.replace_by_copy(block, inst, value);
    }
    func.remove_unreachable();
}

fn output(folder: &Path, program: impl AsRef<Path>, args: &[&str]) -> String {
    let output = Command::new(program.as_ref()).args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_class_changes_its_package_and_an_enum_becomes_ints() {
    static PASS: ProgramPass = ProgramPass {
        name: "transaction",
        summary: "",
        run: |program, plan, stats| {
            restructure(program, plan, stats, vec![()], |program, _| propose(program, plan));
        },
    };
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), |name| Some(folder.path().join(name)));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/transaction/Main.java");
    let r8 = concat!(env!("CARGO_MANIFEST_DIR"), "/.cache/r8.jar");
    output(folder, "javac", &["--release", "8", "-d", ".", source]);
    let classes = ["road/Main.class", "road/Color.class", "road/Light.class"];
    let d8 = ["-cp", r8, "com.android.tools.r8.D8", "--release", "--min-api", "26"];
    output(folder, "java", &[&d8[..], &classes].concat());
    fs::write(folder.join("keep.pro"), "-keep class road.Main { *** main(...); }").unwrap();
    fs::write(folder.join("in.prof"), format!("Lroad/Light;\nHS{NEXT}\n")).unwrap();
    let options = Options {
        inputs: Vec::from_iter(path("classes.dex")),
        keep_rules: Vec::from_iter(path("keep.pro")),
        profile_in: path("in.prof"),
        output: path("out"),
        mapping_out: path("mapping.txt"),
        profile_out: path("out.prof"),
        only: Some(["remove-unreachable", "copy-propagation"].map(String::from).into()),
        check_passes: true,
        ..Options::default()
    };
    let report = run_with(&options, Some(Step::Program(&PASS)));
    assert_eq!(report.removed.classes, 1, "{:?}", report.reverted);

    let [before, after] = ["classes.dex", "out/classes.dex"]
        .map(|dex| output(folder, art::home().join("bin/dalvikvm"), &["-cp", dex, "road.Main"]));
    assert!(
        after.starts_with("0 false\n2 true\n1 false\n") && after.contains("at city.Lamp.next(")
    );
    let [mapping, profile] =
        ["mapping.txt", "out.prof"].map(|it| fs::read_to_string(folder.join(it)).unwrap());
    let retraced = proguard::ProguardMapper::from(&*mapping).remap_stacktrace(&after).unwrap();
    assert!(
        retraced.lines().map(str::trim).eq(before.lines().map(str::trim)),
        "{retraced}{before}"
    );
    assert!(
        mapping.contains("road.Color color -> color") && mapping.contains(r#""signature":"(I)I""#)
    );
    assert_eq!(profile, "Lcity/Lamp;\nHSLcity/Lamp;->next(I)I\n");
}
