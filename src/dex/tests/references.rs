use super::*;

const TEXT: &str = ":a\nconst-string v0, \"text\"\nnew-instance v0, LB;\n\
    invoke-static {}, LB;->f()V\n:b\nreturn-void\n.catch LC; {:a .. :b} :b";

#[test]
fn references_are_all_ids_but_strings() {
    let names = &mut Names::default();
    let code = code(names, TEXT);
    let [made, caught] = [b"LB;", b"LC;"].map(|it| names.find_type(it).unwrap());
    let callee = names.parse_method("LB;->f()V").unwrap();
    let expected = [
        Reference::Type(Action::NewInstance, made),
        Reference::Method(Dispatch::Static, callee),
        Reference::Caught(caught),
    ];
    assert_eq!(code.references(), expected);
    assert!(code.calls().eq([(Dispatch::Static, callee)]));
}

#[test]
fn references_that_have_been_asked_for_follow_a_renumbering() {
    let names = &mut Names::default();
    let before = code(names, TEXT);
    let [old, new] = ["LB;->f()V", "LB;->g()V"].map(|it| names.parse_method(it).unwrap());
    assert!(before.calls().eq([(Dispatch::Static, old)]));

    let (mut after, mut renumbering) = (before.clone(), Renumbering::default());
    let all = (0..names.count(IdKind::Method) as u32).map(MethodId::from_u32);
    renumbering.set(all.map(|id| if id == old { new } else { id }).collect());
    renumbering.apply(&mut after);
    assert!(after.calls().eq([(Dispatch::Static, new)]));
    assert!(before.calls().eq([(Dispatch::Static, old)]));
}
