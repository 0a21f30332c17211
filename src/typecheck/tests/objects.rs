//! References, constructors and calls.

use super::Reason::*;
use super::*;
use crate::dex::CallSite;

#[test]
fn a_reference_must_be_below_the_class_needed() {
    accepts("static m(LC;)LA;", "return-object p0");
    refuses("static m(LA;)LC;", "return-object p0", NotAssignable(6));
    refuses("static m(LI;)LA;", "return-object p0", NotAssignable(6));
    refuses("static m(LView;)LButton;", "return-object p0", NotAssignable(6));
    refuses("static m(LA;)V", "throw p0", NotAssignable(6));
    refuses("static m(LA;)V", "iget v0, p0, LT;->own:I | return-void", NotAssignable(6));
    refuses("static m(LA;)V", "invoke-virtual {p0}, LC;->run()V | return-void", NotAssignable(6));
}

#[test]
fn any_reference_is_taken_for_an_interface_but_not_for_an_array_of_one() {
    accepts("static m(LA;)LI;", "invoke-interface {p0}, LI;->call()V | return-object p0");
    refuses("static m([LA;)[LI;", "return-object p0", NotAssignable(6));
}

#[test]
fn every_type_that_merges_must_suit_a_use() {
    let code = format!("{EITHER} | return-object v0");
    accepts("static m(ZLC;LD;)LA;", &code);
    refuses("static m(ZLC;LD;)LC;", &code, NotAssignable(0));
}

#[test]
fn a_type_that_arrives_by_a_back_edge_is_checked_too() {
    let code = ":top | invoke-virtual {p0}, LC;->run()V | move-object p0, p1 | goto :top";
    accepts("static m(LC;LC;)V", code);
    refuses("static m(LC;LD;)V", code, NotAssignable(6));
}

#[test]
fn a_cast_narrows_only_its_own_register() {
    let cast = "move-object v0, p0 | check-cast v0, LC;";
    accepts("static m(LA;)LC;", &format!("{cast} | return-object v0"));
    refuses("static m(LA;)LC;", &format!("{cast} | return-object p0"), NotAssignable(6));
    refuses("static m(I)V", "check-cast p0, LC; | return-void", WrongKind(6));
    refuses("static m(LA;)V", "check-cast p0, I | return-void", WrongType);
}

#[test]
fn a_test_narrows_on_the_edge_where_it_succeeds() {
    let code = |test: &str| format!("{test}, :no | return-object p0 | :no | goto/32 :no");
    let header = "static m(LA;)LC;";
    accepts(header, &code("instance-of v0, p0, LC; | if-eqz v0"));
    accepts(header, &code("move-object v1, p0 | instance-of v0, v1, LC; | if-eqz v0"));
    accepts(
        header,
        "instance-of v0, p0, LC; | if-nez v0, :yes | const/4 p0, 0 | :yes | return-object p0",
    );
    for lost in [
        "instance-of v0, p0, LC; | if-nez v0",
        "instance-of v0, p0, LC; | if-lez v0",
        "instance-of v0, p0, LC; | nop | if-eqz v0",
        "instance-of v0, p0, LC; | :again | if-eqz v0, :no | if-eqz v0, :again | if-eqz v0",
        "move-object v1, p0 | nop | instance-of v0, v1, LC; | if-eqz v0",
        "instance-of v0, p0, LI; | if-eqz v0",
    ] {
        refuses(header, &code(lost), NotAssignable(6));
    }
}

#[test]
fn a_test_gives_its_class_to_null() {
    let code = "const/4 v0, 0 | instance-of v1, v0, LC; | if-eqz v1, :end | :end";
    refuses("static m()LD;", &format!("{code} | return-object v0"), NotAssignable(0));
    refuses("static m()I", &format!("{code} | return v0"), WrongKind(0));
}

#[test]
fn a_new_object_is_unusable_until_constructed() {
    for early in [
        "return-object v0",
        "throw v0",
        "check-cast v0, LC;",
        "instance-of v1, v0, LC;",
        "monitor-enter v0",
        "iget v1, v0, LA;->base:I",
        "sput-object v0, LU;->f:Ljava/lang/Object;",
        "invoke-virtual {v0}, LC;->run()V",
        "invoke-interface {v0}, LI;->call()V",
    ] {
        refuses("static m()LC;", &format!("new-instance v0, LC; | {early}"), Uninitialized(0));
    }
    refuses("static m()V", "new-instance v0, [I | return-void", WrongType);
    refuses("static m()V", "return-void | new-instance v0, Ljava/lang/Class;", WrongType);
}

#[test]
fn a_constructor_runs_once_and_for_all_copies() {
    let new = |class: &str| {
        format!(
            "new-instance v0, LC; | move-object v1, v0 | invoke-direct {{v0}}, {class}-><init>()V"
        )
    };
    accepts("static m()LC;", &format!("{} | return-object v1", new("LC;")));
    accepts("static m()LC;", &format!("{} | return-object v1", new("Ljava/lang/Object;")));
    refuses("static m()LC;", &format!("{} | return-object v1", new("LD;")), NotAssignable(0));
    let twice = format!("{} | invoke-direct {{v1}}, LC;-><init>()V | return-void", new("LC;"));
    refuses("static m()V", &twice, AlreadyInitialized(1));
}

#[test]
fn new_objects_from_two_places_do_not_merge() {
    let code = "new-instance v0, LC; | if-eqz p0, :join | new-instance v0, LC; | :join
        invoke-direct {v0}, LC;-><init>()V | return-void";
    refuses("static m(Z)V", code, Undefined(0));
}

#[test]
fn a_constructor_calls_another_on_every_path_that_returns() {
    let call = "invoke-direct {p0}, LA;-><init>()V";
    accepts("<init>()V", &format!("{call} | return-void"));
    accepts("<init>()V", "const/4 v0, 0 | throw v0");
    refuses("<init>()V", "const/4 p0, 0 | return-void", MissingSuperCall);
    let skipped = format!("if-eqz p1, :end | {call} | :end | return-void");
    refuses("<init>(Z)V", &skipped, MissingSuperCall);
}

#[test]
fn before_that_it_touches_only_the_fields_of_its_own_class() {
    let code = |field| {
        format!("iput p1, p0, {field} | invoke-direct {{p0}}, LA;-><init>()V | return-void")
    };
    accepts("<init>(I)V", &code("LT;->own:I"));
    refuses("<init>(I)V", &code("LT;->base:I"), Uninitialized(6));
    refuses("<init>(I)V", &code("LA;->base:I"), Uninitialized(6));
}

#[test]
fn arguments_must_match_in_number() {
    for call in [
        "invoke-static {}, LU;->f(I)V",
        "invoke-static {p2, p2}, LU;->f(I)V",
        "invoke-static {p0}, LU;->f(J)V",
        "invoke-virtual {}, LU;->f()V",
    ] {
        refuses("static m(JI)V", &format!("{call} | return-void"), ArgumentCount);
    }
    refuses("static m()V", "return-void | invoke-virtual {}, LU;->f()V", ArgumentCount);
}

#[test]
fn constructors_and_private_methods_are_called_directly() {
    accepts("m()V", "invoke-direct {p0}, LT;->hidden()V | return-void");
    accepts("m(LU;)V", "invoke-virtual {p1}, LU;->hidden()V | return-void");
    for call in [
        "invoke-virtual {p0}, LT;->hidden()V",
        "invoke-virtual {p1}, LSubT;->hidden()V",
        "invoke-super {p0}, LA;-><init>()V",
        "invoke-static {}, LA;-><clinit>()V",
    ] {
        refuses("m(LSubT;)V", &format!("{call} | return-void"), WrongDispatch);
    }
}

#[test]
fn a_polymorphic_call_goes_by_the_signature_at_the_call() {
    let header = "static m(Ljava/lang/invoke/MethodHandle;J)F";
    let code = |name: &str, proto: &str| {
        let method = format!("Ljava/lang/invoke/MethodHandle;->{name}([Ljava/lang/Object;)");
        format!(
            "invoke-polymorphic/range {{p0 .. p2}}, {method}Ljava/lang/Object;, {proto}
            move-result v0 | return v0"
        )
    };
    accepts(header, &code("invokeExact", "(J)F"));
    refuses(header, &code("invokeExact", "(D)F"), WrongKind(7));
    refuses(header, &code("invokeWithArguments", "(J)F"), WrongDispatch);
}

#[test]
fn a_custom_call_goes_by_its_call_site() {
    let verdict = |kind: &str, header: &str| {
        let mut names = Names::default();
        let bootstrap = names.parse_method_handle(&format!("{kind}@LU;->link()V")).unwrap();
        let (name, proto) = (names.intern_string(&b"f"[..]), names.parse_proto("(I)V").unwrap());
        names.add_call_site(CallSite { bootstrap, name, proto, arguments: Vec::new() });
        let body = body(&mut names, header, "invoke-custom {p0}, call_site0 | return-void");
        check_all(names, header, &[body]).err().map(|error| error.reason)
    };
    assert_eq!(verdict("invoke-static", "static m(I)V"), None);
    assert_eq!(verdict("invoke-static", "static m(F)V"), Some(WrongKind(6)));
    assert_eq!(verdict("invoke-direct", "static m(I)V"), Some(WrongDispatch));
}
