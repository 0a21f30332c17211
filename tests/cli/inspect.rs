//! `dump` and `verify`.

use std::io;

use crate::make::*;
use crate::sandbox::Sandbox;

#[test]
fn dump_prints_classes_and_code() {
    let all = Sandbox::new().run("dump hello.dex", 0).out;
    for part in ["LMain;", "LMain$Circle;", "radius:I", "area()D", "mul-int", "return-wide"] {
        assert!(all.contains(part), "no {part} in {all}");
    }
}

#[test]
fn dump_selects_by_class_and_method() {
    let sandbox = Sandbox::new();
    let dump = |flags: &str| sandbox.run(&format!("dump hello.dex {flags}"), 0).out;
    let circle = dump("--class Main$Circle");
    assert!(circle.contains("<init>(I)V") && !circle.contains("Rectangle"), "{circle}");
    assert_eq!(dump("--class LMain$Circle;"), circle);

    let areas = dump("--method area");
    assert!(areas.contains("Circle") && areas.contains("Rectangle") && !areas.contains("<init>"));
    assert_eq!(dump("--method area()D"), areas);
    assert_eq!(dump("--method LMain$Circle;->area()D"), dump("--class Main$Circle --method area"));

    assert!(sandbox.run("dump hello.dex --class Mian", 1).err.contains("no class Mian"));
    assert!(sandbox.run("dump hello.dex --method aera", 1).err.contains("no method aera"));
}

#[test]
fn verify_counts_the_methods_of_a_sound_file() {
    let printed = Sandbox::new().run("verify hello.dex", 0);
    assert_eq!(printed.out, format!("{METHODS} methods verified\n"));
}

#[test]
fn verify_fails_on_a_damaged_file() {
    let sandbox = Sandbox::new();
    sandbox.write("short.dex", &HELLO[..1000]);
    assert!(sandbox.run("verify short.dex", 1).err.starts_with("error: short.dex: "));
}

#[cfg(feature = "art-verifier")]
#[test]
fn verify_asks_art_when_its_verifier_is_built_in() {
    let sandbox = Sandbox::new();
    sandbox.write("misnamed.dex", edit(HELLO, "height", "hei'ht"));
    sandbox.run("dump misnamed.dex", 0);
    let error = sandbox.run("verify misnamed.dex", 1).err;
    assert!(error.starts_with("error: misnamed.dex: ART refuses it: "), "{error}");
    assert!(error.contains("Invalid field name"), "{error}");
}

#[test]
fn a_closed_pipe_changes_no_exit_status() {
    let sandbox = Sandbox::new();
    for (args, status) in [
        ("dump hello.dex", 0),
        ("passes", 0),
        ("verify hello.dex", 0),
        ("optimize hello.dex -o out --min-api 30", 0),
        ("verify gone.dex", 1),
    ] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(args);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(status), "{args}");
    }
}

#[test]
fn code_that_cannot_be_decoded_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.dex", with_opcode(UNDEFINED_OPCODE));
    let printed = sandbox.run("verify odd.dex", 1);
    let line = "odd.dex: LMain$Rectangle;->area()D: the undefined opcode 0x3e at address 0x4\n";
    assert_eq!(printed.out, line);
    assert!(sandbox.run("dump odd.dex", 0).out.contains("cannot be decoded"));
}
