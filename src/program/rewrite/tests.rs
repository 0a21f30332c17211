use super::*;
use crate::dex::{self, Access, EncodedValue, MethodHandle, Operand, WriteOptions};
use crate::program::{Item, KeepFlags};

const CLASSES: &str = "class LMain; { static main()V, static kept()V }
    class LA; { f:I, g:I, public m()V, public n()V, public only(JI)V, static s([LA;)V }
    class LB; extends LA; { public m()V, public own()V }";

fn program(main: &str) -> Program<'static> {
    Program::with_code(CLASSES, &[&format!("LMain;->main()V | {main}")])
}

fn closed(main: &str) -> Program<'static> {
    program(main).closed("-keep class Main { *; } -keep,allowobfuscation class A")
}

/// Gives the first objection.
fn apply<'a>(program: &mut Program<'a>, changes: Changes<'a>) -> Result<(), Refusal> {
    program.rewrite(changes).map(drop).map_err(|refusals| refusals[0])
}

fn rename(program: &mut Program<'_>, pairs: &[(&str, &str)]) -> Result<(), Refusal> {
    let mut changes = Changes::default();
    pairs.iter().for_each(|&pair| program.rename(&mut changes, pair.into()));
    apply(program, changes)
}

/// Checks that the instructions of `main`, once written and read back, are those of `expected`.
#[track_caller]
fn assert_main(program: &Program<'_>, expected: &str) {
    let bytes = program.write(0, WriteOptions::default()).unwrap();
    let mut names = dex::Names::default();
    let files = dex::read(&mut names, &[&bytes]).unwrap();
    let main = names.parse_method("LMain;->main()V").unwrap();
    let mut methods = files[0].classes.iter().flat_map(|class| &class.methods);
    let found = methods.find(|it| it.id == main).unwrap().code.as_ref().unwrap().decode().unwrap();
    let expected = dex::parse_body(&(expected.replace('|', "\n") + "\nreturn-void"), &mut names);
    let essence = |body: dex::Body| {
        Vec::from_iter(body.insns.into_iter().map(|it| (it.opcode, it.regs, it.operand)))
    };
    assert_eq!(essence(found), essence(expected.unwrap()));
}

#[test]
fn a_method_takes_the_flags_of_one_that_it_absorbs_only_if_the_changes_are_made() {
    for (is_pinned, name) in [(true, "f"), (false, "other")] {
        let classes = "class LA; { static f()V, static hot()V, static keeper()V }";
        let rules = format!("-keep class A {{ void {name}(); }}");
        let mut program = Program::with_code(classes, &[]).closed(&rules);
        program.add_profile(&crate::profile::parse(b"HLA;->hot()V").unwrap());
        let [f, hot, keeper] = [0, 1, 2].map(|it| program.classes[0].methods[it].id);
        let name = program.names.intern_string(&b"g"[..]);
        let g =
            program.names.intern_method(crate::dex::MethodRef { name, ..program.names.method(f) });
        let mut changes = Changes::default();
        changes.change_method(f, g, None);
        changes.absorb(hot, keeper);
        assert_eq!(program.rewrite(changes).is_err(), is_pinned);
        assert_eq!(program.method_flags(keeper).is_empty(), is_pinned);
    }
}

#[test]
fn renames_reach_references_through_subclasses() {
    let mut program = closed(
        "iget v0, v0, LB;->f:I | invoke-virtual {v0}, LB;->n()V | invoke-static {v0}, LB;->s([LA;)V",
    );
    let pairs = [
        ("LA;->f:I", "LA;->x:I"),
        ("LA;->n()V", "LA;->y()V"),
        ("LA;->s([LA;)V", "LMain;->s([LA;)V"),
    ];
    rename(&mut program, &pairs).unwrap();
    assert_main(
        &program,
        "iget v0, v0, LB;->x:I | invoke-virtual {v0}, LB;->y()V |
         invoke-static {v0}, LMain;->s([LA;)V",
    );
    assert!(program.is_restructured());
    program.definition("LMain;->s([LA;)V");
}

#[test]
fn a_merge_reaches_arrays_and_signatures() {
    let classes = "class LMain; { static main()V } class LA; { static s([LA;)V }
        class LB; extends LA; {}";
    let main = "LMain;->main()V | new-array v0, v0, [[LA; | invoke-static {v0}, LA;->s([LA;)V";
    let mut program = Program::with_code(classes, &[main]).closed("-keep class Main { *; }");
    merge(&mut program, "LA;", "LB;").unwrap();
    assert_main(&program, "new-array v0, v0, [[LB; | invoke-static {v0}, LB;->s([LB;)V");
    program.definition("LB;->s([LB;)V");
}

#[test]
fn the_origin_leads_through_several_renames_and_a_swap() {
    let mut program = closed("nop");
    let swap = [("LA;->f:I", "LA;->g:I"), ("LA;->g:I", "LA;->f:I"), ("LB;->own()V", "LB;->b()V")];
    rename(&mut program, &swap).unwrap();
    rename(&mut program, &[("LA;->g:I", "LA;->h:I"), ("LB;->b()V", "LB;->c()V")]).unwrap();
    for (now, input) in [
        ("LA;->f:I", "LA;->g:I"),
        ("LA;->h:I", "LA;->f:I"),
        ("LB;->c()V", "LB;->own()V"),
        ("LMain;", "LMain;"),
    ] {
        let [now, input] = [now, input].map(|it| program.item(it));
        assert_eq!(program.input_item(now), Some(input));
    }
}

#[test]
fn annotations_and_method_handles_follow() {
    let mut program = program("const-method-handle v0, invoke-static@LMain;->kept()V");
    let method = program.names.parse_method("LA;->n()V").unwrap();
    program.annotate(
        "LB;",
        "Ldalvik/annotation/EnclosingMethod;",
        Some(EncodedValue::Method(method)),
    );
    let mut program = program.closed("");
    // A handle pins its target, which the rewriter does not rely on.
    program.settle_pins(|_| false);
    rename(&mut program, &[("LA;->n()V", "LA;->y()V"), ("LMain;->kept()V", "LA;->moved()V")])
        .unwrap();

    let [renamed, moved] =
        ["LA;->y()V", "LA;->moved()V"].map(|it| program.names.parse_method(it).unwrap());
    let annotation = &program.classes[2].annotations.as_ref().unwrap()[0];
    assert_eq!(annotation.value.elements[0].1, EncodedValue::Method(renamed));
    let body = program.definition("LMain;->main()V").code.as_ref().unwrap().decode().unwrap();
    let Operand::MethodHandle(handle) = body.insns[0].operand else { panic!("{body:?}") };
    assert_eq!(
        program.names.method_handle(handle),
        MethodHandle::Method { kind: 4, method: moved }
    );
}

fn staticize(program: &mut Program<'_>, to: &str, arguments: &[usize]) -> Result<(), Refusal> {
    let code = program.definition("LA;->only(JI)V").code.clone();
    let [from, to] = ["LA;->only(JI)V", to].map(|it| program.names.parse_method(it).unwrap());
    let signature = Signature { access: Access::STATIC, arguments: arguments.to_vec(), code };
    let mut changes = Changes::default();
    changes.change_method(from, to, Some(signature));
    apply(program, changes)
}

#[test]
fn a_new_signature_changes_the_registers_and_the_kind_of_each_call() {
    let mut program = closed("invoke-virtual {v0, v1, v2, v3}, LB;->only(JI)V");
    let method = program.names.parse_method("LA;->only(JI)V").unwrap();
    assert_eq!(
        staticize(&mut program, "LA;->only(IJ)V", &[1, 2]),
        Err(Refusal::Mismatch(Item::Method(method)))
    );
    staticize(&mut program, "LA;->only(IJ)V", &[2, 1]).unwrap();
    assert_main(&program, "invoke-static {v3, v1, v2}, LB;->only(IJ)V");
    assert_eq!(program.definition("LA;->only(IJ)V").access, Access::STATIC);
}

#[test]
fn a_call_that_cannot_be_encoded_withdraws_the_whole_change() {
    let call = "invoke-virtual/range {v20 .. v23}, LA;->only(JI)V";
    let mut program = closed(call);
    let main = program.names.parse_method("LMain;->main()V").unwrap();
    assert_eq!(staticize(&mut program, "LA;->only(IJ)V", &[2, 1]), Err(Refusal::Caller(main)));
    assert!(!program.is_restructured());
    assert_main(&program, call);
}

#[test]
fn refuses_what_is_pinned_taken_or_would_change_an_override() {
    let mut program = closed("nop");
    type Reason = fn(Item) -> Refusal;
    let cases: [(_, _, Reason); 6] = [
        ("LMain;->kept()V", "LMain;->other()V", Refusal::Pinned),
        ("LMain;->kept()V", "LA;->kept()V", Refusal::Pinned),
        ("LA;->f:I", "LA;->g:I", Refusal::Collision),
        ("LA;->n()V", "LA;->own()V", Refusal::Collision),
        ("LA;->n()V", "LA;->finalize()V", Refusal::Collision),
        ("LA;->f:I", "LMissing;->f:I", Refusal::Undefined),
    ];
    for (from, to, refusal) in cases {
        assert_eq!(rename(&mut program, &[(from, to)]), Err(refusal(program.item(from))), "{from}");
    }
    let method = program.names.parse_method("LA;->m()V").unwrap();
    assert_eq!(
        rename(&mut program, &[("LA;->m()V", "LA;->x()V")]),
        Err(Refusal::Overrides(method))
    );
    let (mut changes, kept) = (Changes::default(), program.item("LMain;->kept()V"));
    changes.remove(kept);
    assert_eq!(apply(&mut program, changes), Err(Refusal::Pinned(kept)));
    assert!(!program.is_restructured());
    rename(&mut program, &[("LA;->m()V", "LA;->x()V"), ("LB;->m()V", "LB;->x()V")]).unwrap();
}

#[test]
fn an_open_world_refuses_everything() {
    let mut program = program("nop");
    let (from, to) = ("LA;->f:I", "LA;->x:I");
    assert_eq!(rename(&mut program, &[(from, to)]), Err(Refusal::Pinned(program.item(from))));
}

#[test]
fn a_result_goes_unless_a_call_moves_it() {
    let drop_result = |main: &str| {
        let classes = "class LMain; { static main()V } class LA; { static get()I }";
        let mut program = Program::with_code(classes, &[&format!("LMain;->main()V | {main}")])
            .closed("-keep class Main { *; }");
        let code = program.definition("LA;->get()I").code.clone();
        let [from, to] = ["LA;->get()I", "LA;->get()V"].map(|it| program.names.parse_method(it));
        let signature = Signature { access: Access::STATIC, arguments: Vec::new(), code };
        let mut changes = Changes::default();
        changes.change_method(from.unwrap(), to.unwrap(), Some(signature));
        apply(&mut program, changes).map(|()| program)
    };
    let program = drop_result("invoke-static {}, LA;->get()I").unwrap();
    assert_main(&program, "invoke-static {}, LA;->get()V");
    let refused = drop_result("invoke-static {}, LA;->get()I | move-result v0");
    assert!(matches!(refused, Err(Refusal::Caller(_))));
}

#[test]
fn a_member_outlives_the_class_that_it_leaves() {
    let mut program = closed("invoke-virtual {v0}, LB;->own()V");
    let [from, to] =
        ["LB;->own()V", "LA;->own()V"].map(|it| program.names.parse_method(it).unwrap());
    let mut changes = Changes::default();
    changes.change_method(from, to, None);
    changes.remove(program.item("LB;"));
    program.rewrite(changes).unwrap();
    assert_eq!(program.definition("LA;->own()V").id, to);
    assert_eq!(program.input_method(to), Some(from));
}

#[test]
fn a_member_does_not_move_to_where_it_would_hide_or_be_hidden() {
    let classes = "class LMain; {} class LA; { static up()V, static f:I }
        class LB; extends LA; {} class LC; extends LB; { static down()V }
        class LD; { static up()V, static down()V, static notify()V, static f:I }";
    let mut program = Program::with_code(classes, &[]).closed("-keep class Main");
    for member in ["up()V", "down()V", "notify()V", "f:I"] {
        let (from, to) = (format!("LD;->{member}"), format!("LB;->{member}"));
        let refusal = Refusal::Collision(program.item(&from));
        assert_eq!(rename(&mut program, &[(&from, &to)]), Err(refusal));
    }
}

#[test]
fn a_virtual_method_takes_no_name_that_the_platform_may_have() {
    let classes =
        "class LMain; {} class LA; extends Landroid/app/Activity; { public finish(LA;)V }";
    let mut program = Program::with_code(classes, &[]).closed("-keep class Main");
    let (from, to) = ("LA;->finish(LA;)V", "LA;->finish(Ljava/lang/Object;)V");
    assert_eq!(rename(&mut program, &[(from, to)]), Err(Refusal::Collision(program.item(from))));
}

#[test]
fn a_checkpoint_undoes_a_rewrite() {
    let call = "invoke-virtual {v0}, LB;->n()V";
    let mut program = closed(call);
    let checkpoint = program.checkpoint();
    rename(&mut program, &[("LA;->n()V", "LA;->y()V")]).unwrap();
    program.restore(checkpoint);
    assert_main(&program, call);
    let class = program.item("LA;");
    assert!(!program.is_restructured() && program.keep_flags(class).contains(KeepFlags::EXISTENCE));
}

fn merge(program: &mut Program<'_>, from: &str, into: &str) -> Result<(), Refusal> {
    let [from, into] = [from, into].map(|it| program.names.parse_type(it).unwrap());
    let mut changes = Changes::default();
    changes.merge_class(from, into);
    apply(program, changes)
}

#[test]
fn a_merge_is_refused_if_it_makes_two_members_one_or_retypes_a_pinned_one() {
    let classes =
        |members| format!("class LMain; {{ {members} }} class LA; {{}} class LB; extends LA; {{}}");
    let mut program = Program::with_code(&classes("static f(LA;)V, static f(LB;)V"), &[])
        .closed("-keep class Main");
    assert!(matches!(merge(&mut program, "LA;", "LB;"), Err(Refusal::Collision(_))));
    let mut program = Program::with_code(&classes("f:[LA;"), &[]).closed("-keep class Main { *; }");
    assert_eq!(merge(&mut program, "LA;", "LB;"), Err(Refusal::Pinned(program.item("LA;"))));
    let mut program = Program::with_code(&classes("static CREATOR:[LA;"), &[]).closed("");
    assert_eq!(
        merge(&mut program, "LA;", "LB;"),
        Err(Refusal::Pinned(program.item("LMain;->CREATOR:[LA;")))
    );
}

#[test]
fn a_class_takes_a_free_name_unless_that_or_a_signature_with_it_is_pinned() {
    let mut program = closed("new-array v0, v0, [LA; | invoke-static {v0}, LA;->s([LA;)V");
    let (main, a) = (program.item("LMain;"), program.item("LA;"));
    assert_eq!(rename(&mut program, &[("LMain;", "LX;")]), Err(Refusal::Pinned(main)));
    for taken in ["LB;", "Ljava/lang/Object;", "Landroid/app/Anything;"] {
        assert_eq!(rename(&mut program, &[("LA;", taken)]), Err(Refusal::Collision(a)), "{taken}");
    }
    rename(&mut program, &[("LA;", "LB;"), ("LB;", "LA;")]).unwrap();
    assert_main(&program, "new-array v0, v0, [LB; | invoke-static {v0}, LB;->s([LB;)V");
    let b = program.item("LB;");
    assert!(
        program.input_item(b) == Some(a) && program.keep_flags(b).contains(KeepFlags::EXISTENCE)
    );

    let mut program =
        Program::with_code("class LMain; { static CREATOR:[LA; } class LA; {}", &[]).closed("");
    assert_eq!(rename(&mut program, &[("LA;", "LX;")]), Err(Refusal::Pinned(program.item("LA;"))));
}

#[test]
fn a_class_leaves_its_package_only_with_all_access_and_overrides_as_they_were() {
    let leave = |classes: &str, main: &str, widened: &[&str]| {
        let classes = format!("public class Lp/Main; {{ static main()V }} {classes}");
        let mut program =
            Program::with_code(&classes, &[&format!("Lp/Main;->main()V | {main}")]).closed("");
        let [from, to] = ["Lp/A;", "Lq/A;"].map(|it| program.names.parse_type(it).unwrap());
        let mut changes = Changes::default();
        changes.rename_class(from, to);
        widened.iter().for_each(|item| changes.widen(program.item(item)));
        let result = apply(&mut program, changes);
        assert!(matches!(result, Ok(()) | Err(Refusal::Inaccessible(_) | Refusal::Overrides(_))));
        result.is_ok()
    };
    let (class, call) = ("class Lp/A; { static f()V }", "invoke-static {}, Lp/A;->f()V");
    let widened: [&[&str]; 3] = [&["Lp/A;"], &["Lp/A;->f()V"], &["Lp/A;", "Lp/A;->f()V"]];
    assert_eq!(widened.map(|it| leave(class, call, it)), [false, false, true]);
    assert!(leave(class, "nop", &[]));
    assert!(!leave("class Lp/Base; {} class Lp/A; extends Lp/Base; {}", "nop", &[]));

    let below =
        |base| format!("public class {base} {{ m()V }} class Lp/A; extends {base} {{ m()V }}");
    assert!(!leave(&below("Lp/Base;"), "nop", &[]), "it would cease to override");
    assert!(leave(&below("Lp/Base;"), "nop", &["Lp/Base;->m()V", "Lp/A;->m()V"]));
    assert!(!leave(&below("Lq/Base;"), "nop", &[]), "it would come to override");
    assert!(!leave(&below("Lr/Base;"), "nop", &["Lr/Base;->m()V"]), "it would come to override");
}

#[test]
fn a_member_changes_its_kind_only_if_all_code_that_uses_it_is_withheld() {
    let retype = |withholds: bool| {
        let mut program = closed("iget v0, v1, LB;->f:I");
        let [from, to] = ["LA;->f:I", "LA;->f:J"].map(|it| program.names.parse_field(it).unwrap());
        let (mut changes, main) = (Changes::default(), program.definition("LMain;->main()V").id);
        changes.change_field(from, to);
        withholds.then(|| changes.withhold_code(main));
        apply(&mut program, changes)
            .map_err(|refusal| refusal == Refusal::Mismatch(Item::Field(from)))
    };
    assert_eq!([retype(false), retype(true)], [Err(true), Ok(())]);
}
