//! Branches, results, handlers, monitors and the budget.

use super::Reason::*;
use super::*;

const CALL: &str = "invoke-static {}, LU;->f()I";

#[test]
fn control_stays_inside_the_code() {
    refuses("static m()V", "", FallsOffEnd);
    refuses("static m()V", "nop", FallsOffEnd);
    accepts("static m()V", "return-void | nop");
    refuses("static m()V", "goto :end | :end", BadTarget);
    refuses("static m(Z)V", ":top | if-eqz p0, :top | return-void", BadTarget);
    accepts("static m()V", ":top | goto/32 :top");
    refuses("static m()V", ":a | return-void | .catchall {:a .. :a} :a", BadTry);
    refuses("static m()V", ":a | return-void | :b | .catchall {:a .. :b} :b", BadTry);
}

#[test]
fn a_result_is_read_directly_after_its_call() {
    accepts("static m()I", &format!("{CALL} | move-result v0 | return v0"));
    accepts("static m()V", "return-void | move-result-object v0");
    for misplaced in [
        "nop | move-result v0",
        "move-result v0 | move-result v0",
        "move-result-object v0",
        ":again | move-result v0 | goto :again",
        ":a | move-result v0 | :b | .catchall {:a .. :b} :a",
    ] {
        refuses("static m()V", &format!("{CALL} | {misplaced} | return-void"), MisplacedResult);
    }
}

#[test]
fn an_exception_is_read_only_on_entry_to_a_handler() {
    let code = |exit: &str, catch: &str| {
        format!(
            ":a | {CALL} | :b | {exit} | :h | move-exception v0 | throw v0 | {catch} {{:a .. :b}} :h"
        )
    };
    accepts("static m()V", &code("return-void", ".catchall"));
    refuses("static m()V", &code("nop", ".catchall"), MisplacedException);
    refuses("static m()V", &code("goto :h", ".catchall"), MisplacedException);
    refuses("static m()V", &code("return-void", ".catch LA;"), NotThrowable);
    refuses("static m()V", "move-exception v0 | return-void", MisplacedException);
}

#[test]
fn an_exception_has_the_type_of_every_catch_that_shares_the_handler() {
    let code = format!(
        ":a | {CALL} | :b | goto/32 :b | :h | move-exception v0 | return-object v0
        .catch Ljava/io/IOException; {{:a .. :b}} :h
        .catch Ljava/lang/RuntimeException; {{:a .. :b}} :h"
    );
    accepts("static m()Ljava/lang/Exception;", &code);
    refuses("static m()Ljava/io/IOException;", &code, NotAssignable(0));
}

#[test]
fn a_handler_sees_the_registers_from_before_each_instruction_that_throws() {
    let code =
        |guarded: &str| format!(":a | {guarded} | :b | return v0 | .catchall {{:a .. :b}} :b");
    accepts("static m(I)I", &code("add-int v0, p0, p0"));
    accepts("static m(I)I", &code("const/4 v0, 0 | div-int v0, p0, p0"));
    refuses("static m(I)I", &code("div-int v0, p0, p0"), Undefined(0));
    let cast = ":a | check-cast p0, LC; | :b | return-object p0 | .catchall {:a .. :b} :b";
    refuses("static m(LA;)LC;", cast, NotAssignable(6));
}

#[test]
fn locks_are_released_in_order_before_returning() {
    let header = "static m(LA;LA;)V";
    let both = "monitor-enter p0 | monitor-enter p1";
    accepts(header, &format!("{both} | monitor-exit p1 | monitor-exit p0 | return-void"));
    refuses(header, &format!("{both} | monitor-exit p0 | return-void"), NotLocked(6));
    refuses(header, &format!("{both} | monitor-exit p1 | return-void"), LockHeld);
    refuses(header, "monitor-exit p0 | return-void", NotLocked(6));
    refuses("static m(I)V", "monitor-enter p0 | return-void", WrongKind(6));
    refuses(header, "if-eqz p1, :a | monitor-enter p0 | :a | goto/32 :a", LocksDiffer);
    let nested = |depth| {
        let (enter, exit) = ("monitor-enter p0 |".repeat(depth), "monitor-exit p0 |".repeat(depth));
        format!("{enter}{exit} return-void")
    };
    accepts(header, &nested(32));
    refuses(header, &nested(33), LocksTooDeep);
}

#[test]
fn a_lock_is_released_through_a_copy_that_art_knows_of() {
    let code = |entry: &str| format!("{entry} | monitor-exit v0 | return-void");
    let header = "static m(LA;)V";
    accepts(header, &code("monitor-enter p0 | move-object v0, p0 | check-cast v0, LC;"));
    accepts(header, &code("move-object v0, p0 | monitor-enter p0"));
    accepts(header, &code("const-class v0, LA; | const-class v1, LA; | monitor-enter v1"));
    for lost in [
        "move-object v0, p0 | nop | monitor-enter p0",
        "const-class v0, LA; | const-class v1, LC; | monitor-enter v1",
        "const-class v0, LA; | monitor-enter v0 | const-class v0, LA;",
        "move-object v0, p0 | monitor-enter v0 | move-object v0, v0",
    ] {
        refuses(header, &code(lost), NotLocked(0));
    }
}

#[test]
fn a_merge_may_lose_a_copy_of_a_locked_object_only_if_an_equal_remains() {
    let header = "static m(LA;Z)V";
    let lose = "if-eqz p1, :join | const/4 v0, 0 | :join";
    let copy = "monitor-enter p0 | move-object v0, p0";
    let exit = "monitor-exit p0 | return-void";
    accepts(header, &format!("{copy} | {lose} | {exit}"));
    refuses(header, &format!("{copy} | {lose} | monitor-exit v0 | return-void"), NotLocked(0));
    let again = "monitor-enter p0 | monitor-exit p0";
    refuses(header, &format!("{copy} | nop | monitor-enter p0 | {lose} | {exit}"), LocksDiffer);
    refuses(header, &format!("{copy} | {lose} | {again} | {exit}"), LocksTooDeep);
}

#[test]
fn a_try_range_under_a_lock_catches_everything() {
    let code = |catch: &str| {
        format!(
            "monitor-enter p0 | :a | {CALL} | monitor-exit p0 | :b | return-void
            :h | move-exception v0 | monitor-exit p0 | throw v0 | {catch} {{:a .. :b}} :h"
        )
    };
    accepts("m()V", &code(".catchall"));
    refuses("m()V", &code(".catch Ljava/lang/Exception;"), NoCatchAll);
    let outside =
        format!(":a | monitor-enter p0 | :b | {CALL} | monitor-exit p0 | :h | return-void");
    accepts("m()V", &format!("{outside} | .catch Ljava/lang/Exception; {{:a .. :b}} :h"));
}

#[test]
fn blocks_laid_out_against_the_flow_are_all_reached() {
    let chain: String = (1..=500).map(|n| format!(":b{n} | goto/32 :b{} |", n - 1)).collect();
    let code = format!("goto/32 :b500 | :b0 | return p0 | {chain}");
    accepts("static m(I)I", &code);
    refuses("static m(F)I", &code, WrongKind(6));
}

#[test]
fn a_monster_is_refused() {
    let blocks: String = (0..1000).map(|n| format!("goto :b{n} | :b{n} |")).collect();
    accepts("static m()V", &format!(".registers 1000 | {blocks} return-void"));
    refuses("static m()V", &format!(".registers 65535 | {blocks} return-void"), OverBudget);
}
