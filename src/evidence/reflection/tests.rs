use crate::evidence;
use crate::program::Traits;
use crate::program::{Item, KeepFlags, Program, Why};

const CLASSES: &str = "class LMain; { static main()V, static take(Ljava/lang/Object;)V,
        static give()Ljava/lang/Object;, static slot:Ljava/lang/Object;, static cache:Ljava/util/Map; }
    class LBase; { id:I }
    class LA; extends LBase; { <init>()V, <init>(I)V, next:LC;, public run()V }
    class LB; { <init>()V, count:I, public run()V }
    class LC; { text:I }";
const CLASS_OF: &str =
    "invoke-virtual {v0}, Ljava/lang/Object;->getClass()Ljava/lang/Class; | move-result-object v0";
const FIELDS: &str =
    "invoke-virtual {v0}, Ljava/lang/Class;->getDeclaredFields()[Ljava/lang/reflect/Field;";
const METHODS: &str =
    "invoke-virtual {v0}, Ljava/lang/Class;->getDeclaredMethods()[Ljava/lang/reflect/Method;";
const GET_METHOD: &str = "const/4 v2, 0 | invoke-virtual {v0, v1, v2}, Ljava/lang/Class;->\
    getMethod(Ljava/lang/String;[Ljava/lang/Class;)Ljava/lang/reflect/Method;";
const FOR_NAME: &str = "invoke-static {v1}, Ljava/lang/Class;->\
    forName(Ljava/lang/String;)Ljava/lang/Class; | move-result-object v0";
const GET_NAME: &str =
    "invoke-virtual {v0}, Ljava/lang/Class;->getName()Ljava/lang/String; | move-result-object v1";
const PRINT: &str = "invoke-static {v1}, Landroid/util/Log;->print(Ljava/lang/String;)V";
/// Puts `v0` where the analysis does not follow it, and gets any object from there.
const HIDE: &str = "invoke-static {v0}, Ljava/x/Box;->put(Ljava/lang/Object;)V";
const ANY: &str = "invoke-static {}, Ljava/x/Box;->get()Ljava/lang/Object; | move-result-object v0";

/// `bodies` are those of other methods than `main`.
fn analyzed(main: &[&str], bodies: &[&str]) -> Program<'static> {
    let main = format!("LMain;->main()V | {}", main.join(" | "));
    let mut program = Program::with_code(CLASSES, &[&[&*main], bodies].concat()).closed("");
    evidence::gather(&mut program);
    program
}

/// The items that reflection holds in this way.
fn held(program: &Program<'_>, flags: KeepFlags) -> String {
    let is_held = |&item: &Item| {
        let mut pins = program.pins_of(item).iter();
        pins.any(|pin| pin.why == Why::Reflection && pin.flags.contains(flags))
    };
    program.items().filter(is_held).map(|it| program.short_name(it)).collect::<Vec<_>>().join(" ")
}

fn members(main: &[&str], bodies: &[&str]) -> String {
    held(&analyzed(main, bodies), KeepFlags::FORM)
}

#[test]
fn an_object_is_followed_through_parameters_results_and_fields() {
    let take = format!(
        "LMain;->take(Ljava/lang/Object;)V | move-object/from16 v0, v31 | {CLASS_OF} | {FIELDS}"
    );
    let give = "LMain;->give()Ljava/lang/Object; | sget-object v0, LMain;->slot:Ljava/lang/Object; \
        | return-object v0";
    let main = [
        "new-instance v1, LA; | new-instance v0, LB;",
        "sput-object v0, LMain;->slot:Ljava/lang/Object;",
        "invoke-static {}, LMain;->give()Ljava/lang/Object; | move-result-object v0",
        "invoke-static {v0}, LMain;->take(Ljava/lang/Object;)V",
    ];
    assert_eq!(members(&main, &[&take, give]), "B.count");
}

#[test]
fn an_object_from_the_library_may_have_any_class_below_its_type() {
    assert_eq!(members(&[ANY, "check-cast v0, LBase;", CLASS_OF, FIELDS], &[]), "Base.id A.next");
    let all = "Main.slot Main.cache Base.id A.next B.count C.text";
    assert_eq!(members(&[ANY, CLASS_OF, FIELDS], &[]), all);
}

#[test]
fn a_class_from_the_library_may_be_any_that_has_escaped() {
    let list = [ANY, "check-cast v0, Ljava/lang/Class;", FIELDS].join(" | ");
    assert_eq!(
        members(&["const-class v0, LB;", HIDE, "const-class v0, LC;", &list], &[]),
        "B.count"
    );
}

#[test]
fn the_key_of_a_private_cache_escapes_only_if_the_keys_are_read() {
    let put = "new-instance v1, Ljava/util/HashMap; | sput-object v1, LMain;->cache:Ljava/util/Map; \
        | sget-object v1, LMain;->cache:Ljava/util/Map; | const-class v0, LB; | const/4 v2, 0 \
        | invoke-interface {v1, v0, v2}, Ljava/util/Map;->put(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
    let keys = "invoke-interface {v1}, Ljava/util/Map;->keySet()Ljava/util/Set;";
    let list = [ANY, "check-cast v0, Ljava/lang/Class;", FIELDS].join(" | ");
    assert_eq!(members(&[put, &list], &[]), "");
    assert_eq!(members(&[put, keys, &list], &[]), "B.count");
}

#[test]
fn one_class_leads_to_its_supertypes_and_to_the_types_of_its_fields() {
    let above = "invoke-virtual {v0}, Ljava/lang/Class;->getSuperclass()Ljava/lang/Class; \
        | move-result-object v0";
    assert_eq!(members(&["const-class v0, LA;", above, FIELDS], &[]), "Base.id");
    let type_of = "move-result-object v0 | const/4 v1, 0 | aget-object v0, v0, v1 \
        | invoke-virtual {v0}, Ljava/lang/reflect/Field;->getType()Ljava/lang/Class; \
        | move-result-object v0";
    assert_eq!(members(&["const-class v0, LA;", FIELDS, type_of, FIELDS], &[]), "A.next C.text");
}

#[test]
fn a_constant_name_finds_its_member_in_the_classes_that_reach_the_lookup() {
    let name = "const-string v1, \"run\"";
    assert_eq!(members(&["const-class v0, LB;", name, GET_METHOD], &[]), "B.run");
    assert_eq!(members(&[ANY, CLASS_OF, name, GET_METHOD], &[]), "A.run B.run");
    assert_eq!(members(&["const-string v1, \"A\"", FOR_NAME, name, GET_METHOD], &[]), "A A.run");
    let updater = "const-class v0, LB; | const-string v1, \"count\" | invoke-static {v0, v1}, \
        Ljava/util/concurrent/atomic/AtomicIntegerFieldUpdater;->\
        newUpdater(Ljava/lang/Class;Ljava/lang/String;)Ljava/lang/Object;";
    assert_eq!(members(&[updater], &[]), "B.count");
}

#[test]
fn a_name_that_was_given_out_may_load_its_class_again() {
    let stored = [ANY, "check-cast v0, Ljava/lang/String; | move-object v1, v0", FOR_NAME, FIELDS];
    let stored = stored.join(" | ");
    assert_eq!(
        members(&["new-instance v0, LB;", CLASS_OF, GET_NAME, PRINT, &stored], &[]),
        "B.count"
    );
    assert_eq!(members(&["new-instance v0, LB;", &stored], &[]), "");
}

#[test]
fn a_name_holds_its_class_unless_it_only_goes_into_an_exception() {
    let named = |sink| {
        held(
            &analyzed(&["new-instance v0, LB;", CLASS_OF, GET_NAME, sink], &[]),
            KeepFlags::IDENTITY,
        )
    };
    assert_eq!(named(PRINT), "B");
    let throw = "new-instance v2, Ljava/lang/Throwable; \
        | invoke-direct {v2, v1}, Ljava/lang/Throwable;-><init>(Ljava/lang/String;)V | throw v2";
    assert_eq!(named(throw), "");
}

#[test]
fn a_comparison_holds_the_side_with_fewer_classes() {
    let compare = "if-eq v0, v3, :same | :same";
    let main = ["new-instance v0, LB;", CLASS_OF, "move-object v3, v0", ANY, CLASS_OF, compare];
    assert_eq!(held(&analyzed(&main, &[]), KeepFlags::IDENTITY), "B");
}

#[test]
fn a_new_instance_needs_a_constructor_only_below_the_type_that_it_is_cast_to() {
    let make = "invoke-virtual {v0}, Ljava/lang/Class;->newInstance()Ljava/lang/Object; \
        | move-result-object v0";
    assert_eq!(members(&[ANY, CLASS_OF, make, HIDE], &[]), "A.<init> B.<init>");
    let program = analyzed(&[ANY, CLASS_OF, make, "check-cast v0, LBase;", HIDE], &[]);
    assert_eq!(held(&program, KeepFlags::FORM), "A.<init>");
    assert_eq!(held(&program, KeepFlags::IDENTITY), "Base A A.<init>");
}

#[test]
fn a_search_for_annotated_methods_sees_no_others() {
    let seen = |test: &str| {
        let code = format!(
            "LMain;->main()V | {ANY} | {CLASS_OF} | {METHODS} | move-result-object v0 | move-object v2, v0 \
             | array-length v3, v2 | const/4 v4, 0 | :loop | if-ge v4, v3, :end \
             | aget-object v0, v2, v4 | const-class v1, Ljava/lang/Deprecated; | invoke-virtual {{v0, v1}}, \
             Ljava/lang/reflect/Method;->isAnnotationPresent(Ljava/lang/Class;)Z | move-result v1 \
             | {test} v1, :next | {HIDE} | :next | add-int/lit8 v4, v4, 1 | goto :loop | :end"
        );
        let mut program = Program::with_code(CLASSES, &[&code]);
        program.annotate("LB;->run()V", "Ljava/lang/Deprecated;", None);
        let mut program = program.closed("");
        evidence::gather(&mut program);
        held(&program, KeepFlags::FORM)
    };
    assert_eq!(seen("if-eqz"), "B.run");
    assert_eq!(seen("if-nez"), "Main.main Main.take Main.give A.run B.run");
}

#[test]
fn a_proxy_of_an_object_s_interfaces_holds_their_methods() {
    let classes = "class LMain; { static main()V } interface LApi; { public abstract a(I)V }
        interface LOther; { public abstract b(I)V } class LImpl; implements LApi;";
    let main = format!(
        "LMain;->main()V | new-instance v0, LImpl; | {CLASS_OF} | invoke-virtual {{v0}}, \
         Ljava/lang/Class;->getInterfaces()[Ljava/lang/Class; | move-result-object v0 \
         | invoke-static {{v0}}, Ljava/lang/reflect/Proxy;->getProxyClass([Ljava/lang/Class;)V"
    );
    let mut program = Program::with_code(classes, &[&main]).closed("");
    evidence::gather(&mut program);
    let [a, b] = ["LApi;->a(I)V", "LOther;->b(I)V"].map(|it| program.item(it));
    assert_eq!(
        (program.keep_flags(a), program.keep_flags(b)),
        (KeepFlags::FORM, KeepFlags::empty())
    );
}

#[test]
fn an_open_world_learns_whose_methods_are_listed() {
    let main = format!("LMain;->main()V | new-instance v0, LA; | {CLASS_OF} | {METHODS}");
    let mut program = Program::with_code(CLASSES, &[&main]);
    evidence::gather(&mut program);
    let [a, b] = ["LA;", "LB;"].map(|it| program.names.parse_type(it).unwrap());
    assert!(
        program.has(Item::Class(a), Traits::METHODS_LISTED)
            && !program.has(Item::Class(b), Traits::METHODS_LISTED)
    );
}

#[test]
fn in_an_open_world_unseen_code_may_pass_any_object() {
    let take = format!(
        "LMain;->take(Ljava/lang/Object;)V | move-object/from16 v0, v31 | {CLASS_OF} | {METHODS}"
    );
    let main = "LMain;->main()V | new-instance v0, LA; \
        | invoke-static {v0}, LMain;->take(Ljava/lang/Object;)V";
    let mut program = Program::with_code(CLASSES, &[main, &take]);
    evidence::gather(&mut program);
    let b = program.names.parse_type("LB;").unwrap();
    assert!(program.has(Item::Class(b), Traits::METHODS_LISTED));
}
