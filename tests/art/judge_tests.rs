//! Shows that the judge notices each kind of damage, by doing that damage to a small program.

use crate::compile::{Compiled, compile};
use crate::judge::Judge;
use crate::program::Program;
use crate::{Result, tools};
use libtest_mimic::Trial;
use std::fs;

const ORIGINAL: &str = r#"
.class public LVictim;
.super Ljava/lang/Object;

.method public static divide(II)I
    .registers 3
    .line 7
    const/4 v0, 0
    invoke-static {v0}, Lsupport/Trace;->log(F)V
    div-int v0, p0, p1
    return v0
.end method

.method private static neverCalled(Ljava/lang/Object;)V
    .registers 1
    monitor-enter p0
    monitor-exit p0
    return-void
.end method
"#;

/// A name, the text to replace, its replacement, and a part of the verdict.
const DAMAGE: [[&str; 4]; 7] = [
    ["result", "div-int", "rem-int", "prints differently"],
    [
        "line",
        ".line 7",
        ".line 8",
        "after:    throws java.lang.ArithmeticException at Victim.divide:8",
    ],
    ["sign_of_zero", "const/4 v0, 0", "const v0, -0.0f", "after:    float 80000000"],
    ["type", "div-int", "div-float", "new finding: HARD"],
    ["undefined_register", "const/4 v0, 0", "nop", "new finding: HARD"],
    ["locking", "monitor-exit p0", "nop", "new finding: SOFT locking"],
    ["missing_method", "log(F)", "absent(F)", "new finding: SOFT no-method"],
];

pub fn all() -> Vec<Trial> {
    let mut trials = vec![Trial::test("judge::notices_checksum", notices_checksum)];
    for [name, old, new, verdict] in DAMAGE {
        trials.push(Trial::test(format!("judge::notices_{name}"), move || {
            let damaged = assemble(ORIGINAL.replace(old, new))?;
            expect_refusal(judge()?.accept(&damaged.dex), verdict)?;
            // A sound class of the same name must not hide it.
            let original = assemble(ORIGINAL.to_owned())?;
            let mut judge = Judge::new("Victim", &original)?;
            expect_refusal(judge.accept_all(&[&original.dex, &damaged.dex]), verdict)
        }));
    }
    trials
}

fn notices_checksum() -> Result {
    let mut bytes = fs::read(assemble(ORIGINAL.to_owned())?.dex)?;
    bytes[8] ^= 1;
    let damaged = tools::workspace("damaged.dex");
    fs::write(&damaged, bytes)?;
    expect_refusal(judge()?.accept(&damaged), "Bad checksum")
}

fn judge() -> Result<Judge> {
    let original = assemble(ORIGINAL.to_owned())?;
    let mut judge = Judge::new("Victim", &original)?;
    judge.accept(&original.dex)?;
    Ok(judge)
}

fn assemble(text: String) -> Result<Compiled> {
    let program = Program::single("Victim.smali", text);
    compile(&program, program.builds[0])
}

fn expect_refusal(outcome: Result, verdict: &str) -> Result {
    match outcome {
        Err(refusal) if refusal.message().is_some_and(|message| message.contains(verdict)) => {
            Ok(())
        }
        other => Err(format!("expected a refusal with {verdict:?}, and got {other:?}").into()),
    }
}
