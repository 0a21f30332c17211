use super::*;
use crate::dex::EncodedValue;

const MAIN: &str = "-keep class Main { void main(); }";

fn program(classes: &str, main: &str, bodies: &[&str]) -> Program<'static> {
    let main = format!("LMain;->main()V | {main}");
    let classes = format!("class LMain; {{ static main()V }} {classes}");
    Program::with_code(&classes, &[&[main.as_str()], bodies].concat())
}

/// What is left besides `Main`. A method that has lost its code is in brackets.
fn left(program: &mut Program<'_>) -> String {
    run(program, &crate::testing::full_plan(21), &mut PassStats::default());
    let mut again = PassStats::default();
    run(program, &crate::testing::full_plan(21), &mut again);
    assert_eq!(again.changes, 0, "one run leaves nothing for another");
    let definitions = Definitions::new(program);
    let show = |item| {
        let code = if let Item::Method(id) = item { definitions.method(id) } else { None };
        match code.is_some_and(|it| it.code.as_ref().is_none_or(|code| code.units() <= 2)) {
            true => format!("({})", program.short_name(item)),
            false => program.short_name(item),
        }
    };
    program.items().skip(2).map(show).collect::<Vec<_>>().join(" ")
}

fn after(classes: &str, main: &str) -> String {
    left(&mut program(classes, main, &[]).closed(MAIN))
}

#[test]
fn nothing_goes_in_an_open_world_or_under_dontshrink() {
    let open = || program("class LA; { f:I }", "nop", &[]);
    for mut program in [open(), open().closed("-dontshrink")] {
        assert_eq!(left(&mut program), "A A.f");
        assert!(!program.is_restructured());
    }
}

#[test]
fn a_virtual_call_reaches_only_instantiated_classes() {
    let classes = "class LPet; { public speak()V, public feed()V }
        class LDog; extends LPet; { public speak()V } class LCat; extends LPet; { public speak()V }";
    let call = "invoke-virtual {v0}, LPet;->speak()V";
    assert_eq!(
        after(classes, &format!("new-instance v0, LDog; | {call}")),
        "Pet (Pet.speak) Dog Dog.speak"
    );
    assert_eq!(after(classes, &format!("{call} | check-cast v0, LCat;")), "Pet (Pet.speak) Cat");
}

#[test]
fn a_method_that_never_runs_is_abstract_only_in_an_abstract_class() {
    let classes = "abstract class LA; { public final m()V } class LB; { public m()V }";
    let code = "invoke-virtual {v0}, LA;->m()V | invoke-virtual {v0}, LB;->m()V";
    let mut program = program(classes, code, &[]).closed(MAIN);
    left(&mut program);
    assert_eq!(program.definition("LA;->m()V").access, Access::PUBLIC | Access::ABSTRACT);
    let stub = program.definition("LB;->m()V").code.as_ref().unwrap().decode().unwrap();
    assert_eq!((stub.registers, stub.ins, stub.insns[1].action()), (2, 1, Action::Throw));
}

#[test]
fn the_type_of_an_object_is_that_of_new_instance_whatever_constructor_runs() {
    let classes = "class LA; { <init>()V, public toString()Ljava/lang/String; }
        class LB; extends LA; { protected finalize()V, public other()V }";
    let code = "new-instance v0, LB; | invoke-direct {v0}, LA;-><init>()V";
    assert_eq!(after(classes, code), "A A.<init> A.toString B B.finalize");
}

#[test]
fn every_declaration_that_a_package_private_override_hangs_on_stays() {
    let classes = "public class Lp/A; { m()V } public class Lp/B; extends Lp/A; { public m()V }
        class Lq/C; extends Lp/B; { public m()V } class Lq/D; extends Lp/A; { m()V }";
    let call = |class| format!("new-instance v0, {class} | invoke-virtual {{v0}}, Lp/A;->m()V");
    assert_eq!(after(classes, &call("Lq/C;")), "p/A p/A.m p/B p/B.m q/C q/C.m");
    assert_eq!(after(classes, &call("Lq/D;")), "p/A p/A.m q/D q/D.m");
}

#[test]
fn an_interface_call_finds_default_and_inherited_methods() {
    let classes = "interface LI; { public m()V } interface LJ; implements LI; { public m()V }
        class LA; implements LJ; class LBase; { public m()V } class LB; extends LBase; implements LJ;";
    let call = |class| format!("new-instance v0, {class} | invoke-interface {{v0}}, LI;->m()V");
    assert_eq!(after(classes, &call("LA;")), "I (I.m) J J.m A");
    assert_eq!(after(classes, &call("LB;")), "I (I.m) J Base Base.m B");
}

#[test]
fn invoke_super_runs_the_method_above_the_caller() {
    let classes = "class LA; { public m()V } class LB; extends LA; { public m()V }
        class LC; extends LB; { static go()V }";
    let bodies = ["LC;->go()V | invoke-super {v0}, LA;->m()V"];
    let mut program = program(classes, "invoke-static {}, LC;->go()V", &bodies).closed(MAIN);
    assert_eq!(left(&mut program), "A A.m B B.m C C.go");
}

#[test]
fn an_initializer_stays_only_if_its_class_is_initialized() {
    let classes = "class LA; { static <clinit>()V, static f:I, static g:I }
        class LB; extends LA; { static <clinit>()V, static m()V }";
    assert_eq!(after(classes, "sput v0, LB;->f:I"), "A A.f A.<clinit> B");
    assert_eq!(after(classes, "invoke-static {}, LB;->m()V"), "A A.<clinit> B B.<clinit> B.m");
    assert_eq!(after(classes, "instance-of v0, v0, [LB;"), "A B");
}

#[test]
fn an_interface_keeps_a_default_method_for_the_sake_of_its_initializer() {
    let classes = "interface LI; { static <clinit>()V, public a()V, public b()V }
        interface LJ; implements LI; { static <clinit>()V, public abstract c()V } class LA; implements LJ;";
    let mut program = program(classes, "new-instance v0, LA;", &[]).closed(MAIN);
    assert_eq!(left(&mut program), "I I.<clinit> (I.a) J A");
    assert!(program.definition("LI;->a()V").code.is_some());
}

#[test]
fn the_verifier_keeps_the_classes_of_signatures_even_in_a_dangling_call() {
    let classes = "class LA; class LB; class LC; class LUnused;";
    assert_eq!(after(classes, "invoke-static {v0}, LA;->missing([LB;)LC;"), "A B C");
}

#[test]
fn a_method_for_which_art_rejects_its_class_stays() {
    let classes = "class LA; { static bad()V, static good()V } class LB;";
    let bodies = ["LA;->bad()V | const/4 v0, 1 | check-cast v0, LB;"];
    let mut program = program(classes, "new-instance v0, LA;", &bodies).closed(MAIN);
    assert_eq!(left(&mut program), "A A.bad B");
}

#[test]
fn a_class_literal_may_become_an_instance_or_a_proxy() {
    let classes = "interface LI; { public m()V, public n()V } class LA; { <init>()V, <init>(I)V, public hashCode()I }";
    let code = "const-class v0, LI; | const-class v0, LA; | invoke-interface {v0}, LI;->m()V";
    assert_eq!(after(classes, code), "I I.m A A.<init> A.hashCode");
}

#[test]
fn conditional_pins_wait_for_their_condition() {
    let classes = "class LA; { f:I } class LB; { f:I } class LAHelper; class LBHelper;";
    let rules = format!(
        "{MAIN} -keepclassmembers class * {{ int f; }} -if class ? -keep class <1>Helper -keepnames class B"
    );
    let mut program = program(classes, "check-cast v0, LA;", &[]).closed(&rules);
    assert_eq!(left(&mut program), "A A.f AHelper");
    // A later run can no longer tell what the condition matched.
    assert_eq!(program.names.string(program.files[0].markers[0]), b"~~Dexhone");
}

#[test]
fn serialization_counts_only_if_something_can_start_it() {
    let classes = "class LA; implements Ljava/io/Serializable; { f:I, private readObject()V }";
    assert_eq!(after(classes, "check-cast v0, LA;"), "A");
    let handed = "invoke-virtual {v0}, Ljava/io/ObjectInputStream;->readObject()V";
    assert_eq!(after(classes, &format!("{handed} | check-cast v0, LA;")), "A");
    for call in ["Ljava/io/ObjectInputStream;-><init>()V", "Landroid/os/Parcel;->readValue()V"] {
        let code = format!("invoke-virtual {{v0}}, {call} | check-cast v0, LA;");
        assert_eq!(after(classes, &code), "A A.f A.readObject");
    }
}

#[test]
fn a_static_value_keeps_its_class_only_while_the_field_stays() {
    for (code, expected) in
        [("sget-object v0, LA;->f:Ljava/lang/Class;", "A A.f B"), ("new-instance v0, LA;", "A")]
    {
        let mut program = program("class LA; { static f:Ljava/lang/Class; } class LB;", code, &[]);
        let value = EncodedValue::Type(program.names.parse_type("LB;").unwrap());
        program.classes[1].fields[0].value = Some(value);
        assert_eq!(left(&mut program.closed(MAIN)), expected);
    }
}

#[test]
fn annotations_of_nested_classes_name_nothing_that_is_gone() {
    let nested = |rules: &str| {
        let mut program =
            program("class LA; { m()V } class LA$1; class LA$Gone;", "new-instance v0, LA$1;", &[]);
        let method = program.names.parse_method("LA;->m()V").unwrap();
        let gone = EncodedValue::Type(program.names.parse_type("LA$Gone;").unwrap());
        program.annotate(
            "LA$1;",
            "Ldalvik/annotation/EnclosingMethod;",
            Some(EncodedValue::Method(method)),
        );
        program.annotate(
            "LA;",
            "Ldalvik/annotation/MemberClasses;",
            Some(EncodedValue::Array(vec![gone])),
        );
        let mut program = program.closed(&format!("{MAIN} {rules}"));
        let left = left(&mut program);
        let sets = program.classes.iter().flat_map(|class| class.annotation_sets());
        let types = sets
            .flat_map(|set| set.iter())
            .map(|it| format!(" @{}", program.names.show(it.value.ty)));
        left + &types.collect::<String>()
    };
    assert_eq!(nested(""), "A$1");
    assert_eq!(nested("-keepattributes InnerClasses"), "A A$1 @Ldalvik/annotation/EnclosingClass;");
}

#[test]
fn a_class_that_names_its_enclosing_class_too_does_so_once() {
    let mut program = program("class LA; { m()V } class LA$1;", "new-instance v0, LA$1;", &[]);
    let method = EncodedValue::Method(program.names.parse_method("LA;->m()V").unwrap());
    let outer = EncodedValue::Type(program.names.parse_type("LA;").unwrap());
    program.annotate("LA$1;", "Ldalvik/annotation/EnclosingMethod;", Some(method));
    program.annotate("LA$1;", "Ldalvik/annotation/EnclosingClass;", Some(outer));
    let before = program.classes[2].annotations.clone().unwrap();
    let mut program = program.closed(&format!("{MAIN} -keepattributes InnerClasses"));
    assert_eq!(left(&mut program), "A A$1");
    assert_eq!(program.classes[2].annotations.as_deref(), Some(&before[1..]));
}
