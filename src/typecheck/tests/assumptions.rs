//! What new code may and may not take over from old code.

use super::*;

const NOTHING: &str = ":top | goto/32 :top";

#[test]
fn what_holds_on_every_device_is_no_assumption() {
    for proven in [
        "(LC;)LA;",
        "(LU;)LU;",
        "(LU;)LI;",
        "([LU;)[Ljava/lang/Object;",
        "([LC;)[LI;",
        "(Ljava/lang/String;)Ljava/lang/CharSequence;",
        "(Ljava/io/IOException;)Ljava/lang/Throwable;",
    ] {
        assert!(follows(&format!("static m{proven}"), NOTHING, "return-object p0"), "{proven}");
    }
}

#[test]
fn what_depends_on_the_device_is_one() {
    for open in ["(LU;)LV;", "(LU;)LA;", "(LA;)LU;", "(LButton;)LView;", "(LA;)LListener;"] {
        let header = format!("static m{open}");
        assert!(!follows(&header, NOTHING, "return-object p0"), "{open}");
        assert!(follows(&header, "return-object p0", "move-object v0, p0 | return-object v0"));
    }
}

#[test]
fn a_cast_that_involves_an_unknown_class_stays() {
    let cast = "check-cast p0, LV; | return-object p0";
    assert!(!follows("static m(LU;)LV;", cast, "return-object p0"));
}

#[test]
fn a_cast_that_always_succeeds_may_go() {
    let cast = "check-cast p0, LA; | return-object p0";
    assert!(follows("static m(LC;)LU;", cast, "return-object p0"));
    assert!(!follows("static m(LC;)LU;", "return-object p0", cast));
}

#[test]
fn returns_may_be_shared_and_split() {
    let header = "static m(ZLU;LButton;)LView;";
    let apart = "if-eqz p0, :other | return-object p1 | :other | return-object p2";
    let shared = format!("{EITHER} | return-object v0");
    assert!(follows(header, apart, &shared));
    assert!(follows(header, &shared, apart));
    assert!(follows(header, &shared, "return-object p1"));
    assert!(!follows(header, "return-object p1", &shared));
}

#[test]
fn a_fact_holds_only_in_its_role() {
    let passed = "invoke-static {p0}, LU;->f(LV;)V | const/4 v0, 0 | return-object v0";
    assert!(!follows("static m(LU;)LV;", passed, "return-object p0"));
    let guarded = ":a | return-object p0 | :b | .catchall {:a .. :b} :a";
    assert!(!follows("static m(LU;)LV;", "return-object p0", guarded));
    assert!(follows("static m(LU;)LV;", guarded, "return-object p0"));
    assert!(follows("static m(LC;)LA;", "return-object p0", guarded));
}

#[test]
fn merged_arrays_are_not_arrays_of_their_common_interface() {
    let apart = "if-eqz p0, :other | return-object p1 | :other | return-object p2";
    let shared = format!("{EITHER} | return-object v0");
    assert!(!follows("static m(Z[LC;[LD;)[LI;", apart, &shared));
    assert!(!follows("static m(Z[LU;[LV;)[Ljava/lang/Object;", apart, &shared));
    assert!(follows("static m(Z[LC;[LD;)[LA;", apart, &shared));
    assert!(follows("static m(Z[LC;[LI;)[LI;", apart, &shared));
    let length = format!("{EITHER} | array-length v0, v0 | return v0");
    assert!(follows("static m(Z[LC;[LD;)I", NOTHING, &length));
    assert!(!follows("static m(Z[LC;[LU;)I", NOTHING, &length));
}

#[test]
fn a_test_for_an_unknown_class_proves_nothing() {
    let code = |between: &str, then: &str| {
        format!(
            "instance-of v0, p0, LV; | {between} | if-eqz v0, :top | {then} | return-object p0 | {NOTHING}"
        )
    };
    let header = "static m(LU;)LV;";
    let (cast, narrowed, lost) = (code("", "check-cast p0, LV;"), code("", ""), code("nop", ""));
    assert!(!follows(header, &cast, &narrowed));
    assert!(!follows(header, &narrowed, &lost));
    assert!(follows(header, &lost, &narrowed));
}

#[test]
fn new_code_names_only_what_is_certain_to_link() {
    let adds = |insn: &str| follows("m(LD;)V", "return-void", &format!("{insn} | return-void"));
    for certain in [
        "check-cast p0, [LC;",
        "new-instance v0, LC; | invoke-direct {v0}, LC;-><init>()V",
        "iget v0, p1, LD;->fixed:I",
        "sget v0, LT;->shared:I",
        "invoke-interface {p1}, LI;->call()V",
        "invoke-virtual {p0}, Ljava/lang/Object;->getClass()Ljava/lang/Class;",
    ] {
        assert!(adds(certain), "{certain}");
    }
    for doubtful in [
        "check-cast p0, LU;",
        "check-cast p0, LView;",
        "const-class v0, Lother/Hidden;",
        "new-instance v0, LI;",
        "const/4 v0, 0 | iput v0, p1, LD;->fixed:I",
        "iget v0, p1, LD;->mine:I",
        "iget v0, p0, LT;->shared:I",
        "invoke-virtual {p1}, LI;->call()V",
        "invoke-static {}, LA;->run()V",
        "invoke-direct {p0}, LA;->run()V",
        "invoke-virtual {p0}, LA;->missing()V",
    ] {
        assert!(!adds(doubtful), "{doubtful}");
    }
    let call = "invoke-static {}, LU;->f()V | return-void";
    assert!(follows("m()V", call, &format!("check-cast p0, LU; | {call}")));
}
