//! Registers, primitives and arrays.

use super::Reason::*;
use super::*;

#[test]
fn registers_are_bounded_even_in_dead_code() {
    accepts("static m()V", "const-wide/16 v4, 0 | const/4 v5, 0 | return-void");
    refuses("static m()V", "return-void | const/4 v6, 0", RegisterOutOfRange(6));
    refuses("static m()V", "return-void | const-wide/16 v5, 0", RegisterOutOfRange(6));
    refuses("static m()V", "return-void | add-long v0, v0, v5", RegisterOutOfRange(6));
    refuses("static m()V", "return-void | long-to-int v0, v5", RegisterOutOfRange(6));
    accepts("static m()V", "return-void | shl-long v0, v0, v5 | long-to-int v5, v0");
}

#[test]
fn the_frame_must_fit_the_signature() {
    refuses("static m(J)V", ".ins 1 | return-void", BadParameters);
    refuses("static m(J)V", ".registers 1 | return-void", BadParameters);
}

#[test]
fn operands_must_fit_the_opcode() {
    let mut names = Names::default();
    let mut body = body(&mut names, "static m()V", "const/4 v0, 0 | return-void");
    body.insns[0].regs.clear();
    assert_eq!(check_all(names, "static m()V", &[body]).unwrap_err().reason, Malformed);
}

#[test]
fn a_constant_serves_as_any_kind_of_its_width() {
    let call = "invoke-static {v0, v0, v0}, LU;->f(IFLA;)V | return-void";
    accepts("static m()V", &format!("const/4 v0, 0 | {call}"));
    refuses("static m()V", &format!("const/4 v0, 1 | {call}"), WrongKind(0));
    accepts("static m()D", "const-wide/16 v0, 1 | neg-long v2, v0 | return-wide v0");
    refuses("static m()J", "const/4 v0, 0 | const/4 v1, 0 | return-wide v0", WrongKind(0));
}

#[test]
fn a_constant_takes_the_kind_that_it_merges_with() {
    let merge = "const/4 v0, 0 | if-eqz p0, :join | move v0, p1 | :join | return v0";
    accepts("static m(ZF)F", merge);
    refuses("static m(ZF)I", merge, WrongKind(0));
}

#[test]
fn computed_kinds_do_not_mix() {
    refuses("static m(I)F", "return p0", WrongKind(6));
    refuses("static m(J)D", "return-wide p0", WrongKind(6));
    refuses("static m(F)V", "if-eqz p0, :end | :end | return-void", WrongKind(6));
    refuses("static m(F)V", "packed-switch p0, {0 -> :end} | :end | return-void", WrongKind(6));
    refuses("static m(JJ)J", "shl-long v0, p0, p2 | return-wide v0", WrongKind(8));
    refuses("static m(FI)I", "cmpl-float v0, p0, p1 | return v0", WrongKind(7));
    refuses("static m(ILA;)V", "if-eq p0, p1, :end | :end | return-void", WrongKind(7));
    refuses("static m(LA;)V", "if-ltz p0, :end | :end | return-void", WrongKind(6));
}

#[test]
fn a_conflict_may_be_left_alone_but_not_copied() {
    let conflict = "move v0, p0 | if-eqz p0, :join | move v0, p1 | :join";
    accepts("static m(IF)V", &format!("{conflict} | return-void"));
    refuses("static m(IF)V", &format!("{conflict} | move v1, v0 | return-void"), Undefined(0));
}

#[test]
fn a_move_must_fit_its_value() {
    refuses("static m(LA;)V", "move v0, p0 | return-void", WrongKind(6));
    refuses("static m(I)V", "move-object v0, p0 | return-void", WrongKind(6));
    refuses("static m(J)V", "move v0, p0 | return-void", WrongKind(6));
    refuses("static m(J)V", "move v0, p1 | return-void", WrongKind(7));
    accepts("static m(J)J", "move-wide v0, p0 | move-wide v1, v0 | return-wide v1");
}

#[test]
fn overwriting_half_of_a_pair_breaks_it() {
    refuses("static m(J)J", "const/4 p1, 0 | return-wide p0", BrokenPair(6));
    refuses("static m(J)J", "move-wide v0, p0 | move-wide v1, p0 | return-wide v0", BrokenPair(0));
    refuses("static m(J)J", "move-wide v1, p0 | move-wide v0, p0 | return-wide v1", WrongKind(1));
    let call = "move-wide v0, p0 | invoke-static {v0, p1}, LU;->f(J)V | return-void";
    refuses("static m(J)V", call, BrokenPair(0));
}

#[test]
fn a_return_must_fit_the_signature() {
    refuses("static m()I", "return-void", WrongReturn);
    refuses("static m(I)V", "return p0", WrongReturn);
    refuses("static m()LA;", "const/4 v0, 0 | return v0", WrongReturn);
}

#[test]
fn a_narrow_result_is_in_range_or_a_computed_int() {
    for fine in ["(I)Z", "(B)Z", "(I)B", "(Z)C", "(B)S", "(C)I"] {
        accepts(&format!("static m{fine}"), "return p0");
    }
    for wide in ["(S)Z", "(C)Z", "(S)B", "(B)C", "(C)S"] {
        refuses(&format!("static m{wide}"), "return p0", TooWide(6));
    }
    refuses("static m()Z", "const/4 v0, 2 | return v0", TooWide(0));
    refuses("static m()C", "const/4 v0, -1 | return v0", TooWide(0));
}

#[test]
fn a_boolean_that_meets_a_small_constant_is_no_char() {
    let code = |value| format!("if-eqz p0, :join | const p0, {value} | :join | return p0");
    for value in [0, 1, 32_768] {
        accepts("static m(Z)C", &code(value));
    }
    for value in [2, 32_767] {
        refuses("static m(Z)C", &code(value), TooWide(6));
        accepts("static m(C)C", &code(value));
    }
}

#[test]
fn any_int_may_be_passed_or_stored_as_a_narrow_one() {
    let code = "const/16 v0, 300 | invoke-static {v0}, LU;->f(Z)V | sput-byte v0, LU;->f:B";
    accepts("static m([Z)V", &format!("{code} | aput-boolean v0, p0, v0 | return-void"));
}

#[test]
fn a_store_to_an_array_that_may_be_null_must_be_in_range() {
    let code = |value: &str| {
        format!(
            "const/4 v0, 0 | if-eqz p0, :join | move-object v0, p1 | :join | {value}
            aput-boolean v1, v0, v1 | return-void"
        )
    };
    accepts("static m(Z[Z)V", &code("xor-int/lit8 v1, p0, 1"));
    refuses("static m(Z[Z)V", &code("xor-int/lit8 v1, p0, 2"), TooWide(1));
}

#[test]
fn an_access_must_fit_the_field() {
    refuses("static m()V", "sget v0, LU;->f:Z | return-void", WrongType);
    refuses("static m(I)V", "sput p0, LU;->f:F | return-void", WrongKind(6));
    refuses("m()V", "iget-object v0, p0, LT;->own:I | return-void", WrongType);
}

#[test]
fn an_access_must_fit_the_array() {
    accepts("static m([FI)F", "aget v0, p0, p1 | return v0");
    refuses("static m([FI)I", "aget v0, p0, p1 | return v0", WrongKind(0));
    refuses("static m([FI)V", "aput p1, p0, p1 | return-void", WrongKind(7));
    refuses("static m([ZI)V", "aget-byte v0, p0, p1 | return-void", WrongArray(6));
    refuses("static m([IF)V", "aget v0, p0, p1 | return-void", WrongKind(7));
    refuses("static m(LU;)V", "array-length v0, p0 | return-void", WrongArray(6));
    accepts("static m([LC;ILD;)V", "aput-object p2, p0, p1 | return-void");
    accepts("static m([C)V", "fill-array-data p0, 2 [1, 2] | return-void");
    refuses("static m([C)V", "fill-array-data p0, 4 [1, 2] | return-void", WrongArray(6));
}

#[test]
fn an_element_of_null_is_null_or_a_number() {
    accepts("static m()LC;", "const/4 v0, 0 | aget-object v0, v0, v0 | return-object v0");
    refuses("static m()I", "const/4 v0, 0 | aget-object v0, v0, v0 | return v0", WrongKind(0));
    accepts("static m()F", "const/4 v0, 0 | aget v0, v0, v0 | return v0");
    refuses("static m()LC;", "const/4 v0, 0 | aget v0, v0, v0 | return-object v0", WrongKind(0));
}

#[test]
fn only_arrays_of_references_merge_to_an_array() {
    let element = format!("{EITHER} | aget-object v0, v0, p0 | return-object v0");
    accepts("static m(I[LC;[LD;)LA;", &element);
    refuses("static m(I[LC;[LD;)LC;", &element, NotAssignable(0));
    let length = format!("{EITHER} | array-length v0, v0 | return v0");
    accepts("static m(I[[I[LD;)I", &length);
    refuses("static m(I[I[F)I", &length, WrongArray(0));
}

#[test]
fn new_arrays_have_array_types() {
    refuses("static m(I)V", "new-array v0, p0, LA; | return-void", WrongType);
    refuses("static m(F)V", "new-array v0, p0, [I | return-void", WrongKind(6));
    refuses("static m(F)V", "filled-new-array {p0}, [F | return-void", WrongType);
    refuses("static m(LA;)V", "filled-new-array {p0}, [LC; | return-void", NotAssignable(6));
    let code = "filled-new-array {p0}, [LA; | move-result-object v0 | return-object v0";
    accepts("static m(LC;)[LA;", code);
}
