use std::fmt::Write;

use super::*;
use crate::dex::EncodedValue;
use crate::program::{Item, When, Why};

/// The short names of the items with a pin whose reason is `wanted`.
fn pinned(program: &Program<'_>, wanted: impl Fn(Why) -> bool) -> String {
    let has_pin = |&item: &Item| {
        program.pins_of(item).iter().any(|pin| wanted(pin.why) && pin.flags != KeepFlags::INSTANCES)
    };
    program.items().filter(has_pin).map(|it| program.short_name(it)).collect::<Vec<_>>().join(" ")
}

fn because(program: &Program<'_>, why: Why) -> String {
    pinned(program, |it| it == why)
}

fn certain(program: &Program<'_>) -> String {
    pinned(program, |it| matches!(it, Why::Rule(_)))
}

fn doubtful(program: &Program<'_>) -> String {
    pinned(program, |it| matches!(it, Why::DoubtfulRule(_)))
}

fn shop(rules: &str) -> Program<'static> {
    let classes = "public class LBase; { public <init>()V, private id:I, public getId()I, private check()V }
        public class LCart; extends LBase; implements LI; { <init>(I)V, static add(LItem;J)V, items:[LItem; }
        final class LItem; { private name:Ljava/lang/String;, protected getName()Ljava/lang/String; }
        class LItemAdapter; { <init>()V }
        interface LI;
        class LScreen; extends Landroid/app/Activity;";
    let mut program = Program::with_code(classes, &[]);
    program.annotate("LItem;->name:Ljava/lang/String;", "LJson;", None);
    program.closed(rules)
}

#[test]
fn each_form_of_rule_pins_what_it_matches() {
    for (rule, expected) in [
        ("-keep class Base", "Base Base.<init>"),
        ("-keepnames class Base", "Base"),
        ("-keep class Cart { *; }", "Base.id Base.getId Cart Cart.items Cart.<init> Cart.add"),
        ("-keepclassmembers class * { public protected *** get*(); }", "Base.getId Item.getName"),
        ("-keepclassmembers class * { static void *(Item, %); Item[] *; }", "Cart.items Cart.add"),
        (
            "-keepclasseswithmembers class * { <init>(...); static <methods>; }",
            "Cart Cart.<init> Cart.add",
        ),
        ("-keepclasseswithmembers class * { @Json <fields>; }", "Item Item.name"),
        ("-keepnames class * implements I", "Cart"),
        ("-keepnames !public !interface !*Adapter, *", "Item Screen"),
        ("-keepnames class * extends android.app.Activity", "Screen"),
        ("-keep class java.lang.String { *; }", ""),
        (
            "-keepclassmembers,includedescriptorclasses class Cart { void add(...); }",
            "Cart.add Item",
        ),
        ("-if class * { @Json <fields>; } -keepnames class <1>Adapter", "ItemAdapter"),
        ("-if class * { *** get*(); } -keepclassmembers class <1> { <2> *; }", "Base.id Item.name"),
        ("-if class Missing -keep class Base", ""),
    ] {
        assert_eq!(certain(&shop(rule)), expected, "{rule}");
    }
}

#[test]
fn a_repeated_rule_has_pins_of_its_own() {
    let program = shop("-keep class Item\n-keep class Item\n-keep class Item { *** name; }");
    let of_line = |line| pinned(&program, |why| why.rule().is_some_and(|it| it.line == line));
    assert_eq!([1, 2, 3].map(of_line), ["Item", "Item", "Item Item.name"]);
}

#[test]
fn a_pin_knows_its_rule_and_its_condition() {
    let mut program = shop("\n\n-if class Item\n-keep class Base");
    let (base, item) = (program.item("LBase;"), program.item("LItem;"));
    let world = program.world().unwrap();
    let [pin] = program.pins_of(base) else { panic!("{:?}", program.pins_of(base)) };
    assert_eq!(
        (world.explain(pin.why).as_str(), pin.when),
        ("the rule at rules.pro:3", When::Present(item))
    );
}

#[test]
fn modifiers_and_global_options_decide_what_is_held() {
    let held = |rules: &str| {
        let mut program = shop(rules);
        let item = program.item("LBase;->getId()I");
        program.keep_flags(item)
    };
    for (modifier, flags) in [
        ("allowshrinking", KeepFlags::USED - KeepFlags::EXISTENCE),
        ("allowobfuscation", KeepFlags::USED - KeepFlags::NAME),
        ("allowoptimization", KeepFlags::USED - KeepFlags::SHAPE),
        ("allowaccessmodification", KeepFlags::USED - KeepFlags::ACCESS),
        ("includecode", KeepFlags::USED | KeepFlags::CODE),
    ] {
        assert_eq!(held(&format!("-keep,{modifier} class Base {{ *; }}")), flags);
    }
    assert_eq!(held(""), KeepFlags::empty());
    assert_eq!(held("-dontobfuscate"), KeepFlags::NAME);
    assert!(held("-dontshrink").contains(KeepFlags::EXISTENCE));
}

#[test]
fn an_unknown_supertype_may_be_below_any_class_of_the_platform() {
    let program = shop("-keepnames class * extends android.content.Context");
    assert_eq!((certain(&program).as_str(), doubtful(&program).as_str()), ("", "Screen"));
    assert_eq!(doubtful(&shop("-keepnames class * extends Base")), "");
}

fn minified(rules: &str) -> Program<'static> {
    let classes = "class La; { a:I, b(La;)V, c()V } class LPlain; { run()V, a()V }";
    let text = "shop.Cart -> a:\n int count -> a\n void add(shop.Cart) -> b\n void shop.Merged.go() -> c\n\
        Plain -> Plain:\n void hidden() -> a\n";
    Program::with_code(classes, &[]).minified(rules, None, text)
}

#[test]
fn rules_match_the_names_of_the_source() {
    assert_eq!(
        certain(&minified("-keep class shop.C* { int count; *** add(shop.Cart); }")),
        "a a.a a.b"
    );
    assert_eq!(certain(&minified("-keepclassmembers class shop.Merged { *; }")), "a.c");
    assert_eq!(certain(&minified("-keep class a { *; }")), "");
}

#[test]
fn what_r8_may_have_removed_counts_as_a_match_if_a_kept_name_bears_it_out() {
    for (rule, expected) in [
        ("-keep @Keep class * { *; }", "Plain Plain.run"),
        ("-keepclassmembers class * { @Keep <methods>; }", "Plain.run"),
        ("-keepclassmembers,allowobfuscation class * { @Keep <fields>; }", ""),
        ("-keep class * extends shop.Gone", "Plain"),
        ("-keep class * extends android.app.Activity", ""),
        ("-if class shop.Gone -keep class Plain", "Plain"),
        ("-if class **.Gone -keep,allowobfuscation class <1>.Cart", ""),
    ] {
        assert_eq!(doubtful(&minified(rule)), expected, "{rule}");
    }
}

#[test]
fn minified_input_needs_its_mapping() {
    let close = |classes: &str, marker: &'static str, rules: &str| {
        let mut program = Program::with_code(classes, &[]);
        program.add_marker(marker);
        program.try_close(rules, None, None, &Resources::default()).err()
    };
    assert_eq!(close("class LA;", r#"~~R8{"backend":"dex"}"#, ""), Some(Unclosed::NeedsMapping));
    assert_eq!(close("class LA;", r#"~~R8{"backend":"dex"}"#, "-dontobfuscate"), None);
    assert_eq!(close("class LA;", r#"~~R8{"backend":"cf"}"#, ""), None);
    let letters: String = ('a'..='z').map(|it| format!("class Lp/{it}; ")).collect();
    assert_eq!(close(&letters, "~~D8{}", ""), Some(Unclosed::NeedsMapping));
}

#[test]
fn a_hierarchy_past_the_limit_leaves_the_world_open() {
    let interfaces = (0..MAX_ANCESTORS).map(|n| format!("LI{n}; ")).collect::<String>();
    let mut program = Program::with_code(&format!("class LA; implements {interfaces}"), &[]);
    let class = program.names.parse_type("LA;").unwrap();
    let result = program.try_close("", None, None, &Resources::default());
    assert_eq!(result.err(), Some(Unclosed::TooDeep(class)));
    assert!(program.world().is_none());
}

#[test]
fn the_indexes_find_what_a_search_of_every_class_would() {
    let (mut classes, mut rules) = (String::new(), String::new());
    for n in 0..30_000 {
        let above = if n % 2 == 1 {
            format!("extends Lp{}/C{};", (n - 1) / 100, n - 1)
        } else {
            String::new()
        };
        writeln!(classes, "class Lp{}/C{n}; {above} {{ public abstract m{n}()V }}", n / 100)
            .unwrap();
    }
    for n in (0..5_000).step_by(4).map(|n| 2 * n) {
        let package = n / 100;
        writeln!(rules, "-keepnames class p{package}.C{n} -keepnames class p{package}.*Unused")
            .unwrap();
        writeln!(rules, "-keepnames class * extends p{package}.C{n}").unwrap();
        writeln!(rules, "-keepclassmembers class * {{ void m{n}(); }}").unwrap();
    }
    let program = Program::with_code(&classes, &[]).closed(&rules);
    assert_eq!(certain(&program).split(' ').count(), 3 * 1_250);
}

#[test]
fn declarations_pin_by_convention() {
    let classes = "class LJni; { native get()LResult;, other()V } class LResult;
        class LParcel; { static CREATOR:LResult;, static other:I }
        class Lj$/Time; { now()V }
        class Lorg/json/JSONObject; { get()V }
        class LLocked; { final m()V } class LBroken; extends LLocked; { m()V }";
    let program = Program::with_code(classes, &[]).closed("");
    assert_eq!(because(&program, Why::Native), "Jni Jni.get Result");
    assert_eq!(because(&program, Why::Parcelable), "Parcel Parcel.CREATOR");
    assert_eq!(because(&program, Why::Desugared), "j$/Time j$/Time.now");
    let odd = "org/json/JSONObject org/json/JSONObject.get Locked Locked.m Broken Broken.m";
    assert_eq!(because(&program, Why::OddClass), odd);
}

#[test]
fn the_platform_makes_a_fragment_again_with_its_default_constructor() {
    let classes = "class LTab; extends Landroid/app/DialogFragment; { <init>()V, <init>(I)V }
        class LDial; extends Landroid/view/View; { <init>()V }";
    assert_eq!(
        because(&Program::with_code(classes, &[]).closed(""), Why::Platform),
        "Tab Tab.<init>"
    );
}

#[test]
fn overrides_of_library_methods_and_of_unknown_ones_are_pinned() {
    let classes = "library public interface Ljava/x/Task; { public abstract run()V }
        class LBase; { public run()V, public other()V, public toString()Ljava/lang/String; }
        class LJob; extends LBase; implements Ljava/x/Task;
        class LView; extends Landroid/view/View; { public onDraw()V, helper()V, public take(LJob;)V }
        class LPlugin; extends Lmissing/Host; { take(LJob;)V, private own()V }
        class LSorted; implements Ljava/lang/Comparable; { public compareTo(Ljava/lang/Object;)I, public get()I }";
    let program = Program::with_code(classes, &[]).closed("");
    assert_eq!(
        because(&program, Why::Override),
        "Base.run Base.toString View.onDraw Plugin.take Sorted.compareTo"
    );
}

#[test]
fn serialization_pins_fields_hooks_and_what_the_default_version_hashes() {
    let classes = "class LPlain; { <init>()V, <init>(I)V, readResolve()Ljava/lang/Object; }
        class LFixed; extends LPlain; implements Ljava/io/Serializable;
            { static serialVersionUID:J, data:I, static count:I, other()V }
        class LHashed; implements Ljava/io/Serializable; { private static a:I, static b:I, private c()V, d()V }";
    let program = Program::with_code(classes, &[]).closed("");
    let expected = "Plain.<init> Plain.readResolve Fixed Fixed.serialVersionUID Fixed.data Hashed";
    assert_eq!(because(&program, Why::Serialization), expected);
    assert_eq!(because(&program, Why::DefaultSerialVersion), "Hashed Hashed.b Hashed.d");
}

#[test]
fn resources_services_and_native_libraries_name_classes() {
    let classes = "class Lapp/Main; { <init>()V, public tap(Landroid/view/View;)V, public tap()V }
        class Lapp/ui/Dial; { <init>(I)V } class Lapp/Registrar; class Lapp/Unused;
        interface Lapp/Api; class Lapp/Provider; { <init>()V }
        class Lapp/Peer; { called()V, other()V }";
    let mut resources = Resources::default();
    for string in ["app", ".Main", "tap", "app.ui.Dial", "prefix:app.Registrar", "see app.Unused"] {
        resources.add_string(string);
    }
    resources.add_service("app.Api", "\u{feff}# app.Unused\r\n app.Provider # why\r\n");
    resources.add_native_library(&b"\x7fELF\0\x01(ILapp/Peer;)V\0called\0"[..]).unwrap();
    let mut program = Program::with_code(classes, &[]);
    program.try_close("", None, None, &resources).unwrap();
    let expected =
        "app/Main app/Main.<init> app/Main.tap app/ui/Dial app/ui/Dial.<init> app/Registrar";
    assert_eq!(because(&program, Why::Resource), expected);
    assert_eq!(because(&program, Why::Service), "app/Api app/Provider app/Provider.<init>");
    assert_eq!(because(&program, Why::NativeLibrary), "app/Peer app/Peer.called");
}

#[test]
fn a_test_keeps_each_class_that_it_names_whole_and_with_its_supertypes() {
    let classes = "class La/Base; { id:I } class La/Cart; extends La/Base; { add()V }
        class La/Item; class La/Tag; class La/Other;";
    let mut resources = Resources::default();
    resources.tests.add_dex_string(b"[[La/Cart;");
    resources.tests.add_dex_string(b"a.Item");
    let pool = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x04\x05\0\0\0\0\0\0\0\0\x01\0\x0b(ILa/Tag;)V";
    resources.tests.add_source_names(Instrumentation::named_by(pool).unwrap());
    let mut program = Program::with_code(classes, &[]);
    program.try_close("", None, None, &resources).unwrap();
    assert_eq!(because(&program, Why::Test), "a/Base a/Base.id a/Cart a/Cart.add a/Item a/Tag");
}

#[test]
fn only_annotations_that_stay_pin_what_they_name() {
    let close = |rules: &str| {
        let classes = "class LA; { f:I, m()V } class LTag; class LValue; class LBox; class LBox$In;
            class LBound; class LArgument; class Lkotlin/Metadata; class LDescribed;";
        let mut program = Program::with_code(classes, &[]);
        let mut string =
            |text: &'static str| EncodedValue::String(program.names.intern_string(text.as_bytes()));
        let parts =
            ["<T:", "LBound;", ">(I", "LBox<", "+[LArgument;TLValue;>.In;)V"].map(&mut string);
        let described = string("(LDescribed;)V");
        program.annotate(
            "LA;->m()V",
            "Ldalvik/annotation/Signature;",
            Some(EncodedValue::Array(parts.into())),
        );
        program.annotate("LA;", "Lkotlin/Metadata;", Some(described));
        let value = program.names.parse_type("LValue;").unwrap();
        program.annotate("LA;->f:I", "LTag;", Some(EncodedValue::Type(value)));
        program.closed(rules)
    };
    assert_eq!(because(&close(""), Why::Annotation), "");
    assert_eq!(
        because(&close("-keepattributes Sig*"), Why::Annotation),
        "Box Box$In Bound Argument"
    );
    assert_eq!(
        because(&close("-keepattributes !Sig*,*Annotation* -keep class A"), Why::Annotation),
        "Tag Value"
    );
    let program = close("-keepattributes *Annotation* -keep class A, kotlin.Metadata");
    assert_eq!(because(&program, Why::KotlinMetadata), "A A.f A.m Described");
}

#[test]
fn what_overrides_a_kept_method_is_pinned_too() {
    let classes = "interface LI; { public abstract run()V } class LA; { public run()V, public own()V }
        class LB; extends LA; implements LI; { public own()V } class LC; extends LB; { public run()V }";
    let program = Program::with_code(classes, &[]).closed("-keep interface I { *; }");
    assert_eq!(because(&program, Why::KeptOverride), "A.run C.run");
}

#[test]
fn a_name_that_r8_made_up_overrides_nothing() {
    let classes =
        "class La; extends Landroid/view/View; { public a()V, public x()V, public run()V }";
    let mapping = "Mine -> a:\n  void refresh() -> a\n  void x() -> x\n  void lambda() -> run\n";
    let program = Program::with_code(classes, &[]).minified("", None, mapping);
    assert_eq!(because(&program, Why::Override), "a.x a.run");
}

#[test]
fn a_proxy_holds_the_methods_of_the_interfaces_that_it_may_have() {
    let classes = "class LMain; { static main()V } interface LBase; { public abstract a(I)V }
        interface LApi; implements LBase; { public abstract b(I)V } interface LOther; { public abstract c(I)V }";
    let make = "invoke-static {}, Ljava/lang/reflect/Proxy;->newProxyInstance()V";
    let list = "invoke-virtual {v0}, Ljava/lang/Class;->getInterfaces()[Ljava/lang/Class;";
    let held = |code: &str| {
        let main = format!("LMain;->main()V | const-class v0, LApi; | {code}");
        because(&Program::with_code(classes, &[&main]).closed(""), Why::Proxy)
    };
    assert_eq!(held(list), "");
    assert_eq!(held(make), "Base.a Api.b");
}

const CART: &str = "class La; { a:I, <init>(I)V, b(Lb;)V, c(Lj$/time/Instant;)V, d()V } class Lb;";
const CART_MAPPING: &str = "shop.Cart -> a:\n int count -> a\n void add(shop.Item) -> b\n\
     void at(j$.time.Instant) -> c\n void clear() -> d\nshop.Item -> b:\n";

#[test]
fn seeds_pin_what_they_name_and_nothing_is_matched_by_assumption() {
    let seeds = "shop.Cart: int count\nshop.Cart: Cart(int)\nshop.Cart: void add(shop.Item)\n\
        shop.Cart: void at(java.time.Instant)\nshop.Gone";
    let rules = "-keepclassmembers,allowobfuscation class * { @Stripped <methods>; }
        -keepclassmembers,allowshrinking,allowobfuscation class * { void add(...); }";
    let mut program = Program::with_code(CART, &[]).minified(rules, Some(seeds), CART_MAPPING);
    assert_eq!(because(&program, Why::Seed), "a.a a.<init> a.b a.c");
    assert_eq!(certain(&program), "a.b");
    assert_eq!(doubtful(&program), "a.<init> a.c");
    assert_eq!(because(&program, Why::KeptSignature), "b");
    let [add, clear] = ["La;->b(Lb;)V", "La;->d()V"].map(|it| program.item(it));
    assert_eq!(
        (program.keep_flags(add), program.keep_flags(clear)),
        (KeepFlags::USED, KeepFlags::empty())
    );
}

#[test]
fn the_seeds_of_another_app_are_noticed() {
    let seeds = Some("shop.Cart\nbank.Account\nbank.Account: int balance");
    let result = Program::with_code(CART, &[]).try_close(
        "",
        seeds,
        Some(CART_MAPPING),
        &Resources::default(),
    );
    assert_eq!(result, Err(Unclosed::ForeignSeeds { missing: 2, first: 1 }));
}

#[test]
fn a_source_name_pins_unless_it_is_needed_or_nothing_was_renamed() {
    let classes = "class La; { a:I, size:I, a()V, close()V, public toString()Ljava/lang/String; }
        class LPlugin; { <init>(I)V }";
    let named = |mapping| {
        because(&Program::with_code(classes, &[]).minified("", None, mapping), Why::SourceName)
    };
    assert_eq!(
        named("Cart -> a:\n int count -> a\n void add() -> a\n"),
        "a.size a.close Plugin Plugin.<init>"
    );
    assert_eq!(named("a -> a:\n"), "");
}

#[test]
fn after_r8_a_rule_matches_what_was_widened_and_keeps_what_it_left() {
    let classes = "class LBridge; { public onMessage()V }";
    let rule = "-keepclassmembernames class Bridge { protected void on*(); }";
    let mut program = Program::with_code(classes, &[]).minified(rule, None, "");
    let Item::Method(method) = program.item("LBridge;->onMessage()V") else { panic!() };
    assert_eq!(program.keep_flags(Item::Method(method)), KeepFlags::USED);
    assert!(program.stays_a_call(method));
}

#[test]
fn compatibility_mode_keeps_the_constructor_of_what_code_casts_to() {
    let pinned = |marker| {
        let main = "LMain;->main()V | const/4 v0, 0 | check-cast v0, LItem;";
        let mut program = Program::with_code(
            "class LMain; { static main()V } class LItem; { <init>()V }",
            &[main],
        );
        program.add_marker(marker);
        program.try_close("-dontobfuscate", None, None, &Resources::default()).unwrap();
        because(&program, Why::Compatibility)
    };
    assert_eq!(pinned(r#"~~R8{"r8-mode":"compatibility"}"#), "Item Item.<init>");
    assert_eq!(pinned(r#"~~R8{"r8-mode":"full"}"#), "");
}
