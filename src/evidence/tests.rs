use super::*;

const MAIN: &str = "-keep class Main { static void main(); }";

fn because(program: &Program<'_>, why: Why) -> String {
    let has_pin = |&item: &Item| program.pins_of(item).iter().any(|it| it.why == why);
    program.items().filter(has_pin).map(|it| program.short_name(it)).collect::<Vec<_>>().join(" ")
}

#[test]
fn what_r8_left_and_nothing_reaches_is_pinned() {
    let classes = "class LMain; { static main()V }
        class La; { static a()V, static b()V, static c:I, private static d()V }
        class Lb; { public a()V }
        class Lc;";
    let main = "LMain;->main()V | invoke-static {}, La;->a()V | const/4 v0, 0 | invoke-virtual {v0}, Lb;->a()V";
    let mapping = "Used -> a:\n void used() -> a\n void hidden() -> b\n int count -> c\n void merged() -> d\n\
        Made -> b:\n void run() -> a\nLost -> c:\n";
    let mut program = Program::with_code(classes, &[main]).minified(MAIN, None, mapping);
    program.add_pins(leftover_pins(&program));
    assert_eq!(because(&program, Why::Leftover), "a.c a.b b b.a c");
    let made = program.item("Lb;");
    assert!(program.keep_flags(made).contains(KeepFlags::INSTANCES));

    let mut unseen = Program::with_code(classes, &[main]).closed(MAIN);
    unseen.add_pins(leftover_pins(&unseen));
    assert_eq!(because(&unseen, Why::Leftover), "");
}

#[test]
fn unused_source_names_that_no_rule_explains_show_that_rules_are_missing() {
    let classes = "class LMain; { static main()V } class La;
        { static first()V, static second()V, static third()V, static fourth()V, static fifth()V }";
    let count = |rules: &str| {
        unexplained(&Program::with_code(classes, &[]).minified(rules, None, "Api -> a:\n")).len()
    };
    assert_eq!(count(MAIN), 5);
    assert_eq!(count(&format!("{MAIN} -keepclassmembers class Api {{ *; }}")), 0);
}

#[test]
fn a_logger_counts_its_own_frame_its_facade_s_and_its_caller_s() {
    let classes = "class LLogger; { static write()V } class LLog; { static d()V }
        class LCart; { static pay()V } class LMain; { static main()V }";
    let bodies = [
        "LLogger;->write()V | const/4 v0, 0 \
         | invoke-virtual {v0}, Ljava/lang/Throwable;->getStackTrace()[Ljava/lang/StackTraceElement;",
        "LLog;->d()V | invoke-static {}, LLogger;->write()V",
        "LCart;->pay()V | invoke-static {}, LLog;->d()V",
        "LMain;->main()V | invoke-static {}, LCart;->pay()V",
    ];
    let mut program = Program::with_code(classes, &bodies).closed(MAIN);
    gather(&mut program);
    assert_eq!(because(&program, Why::StackFrame), "Logger.write Log.d Cart.pay");
}
