use super::*;
use crate::dex::{self, Access, Code, Method, Names, WriteOptions, parse_body};
use crate::program::{Item, Library};

const CALL: &str = "invoke-static {}, LOther;->call()V\n";
const RECORD: &str = r#"# {"id":"com.android.tools.r8."#;

/// A body that makes one call on each line.
fn calls(lines: &[u32]) -> String {
    lines.iter().map(|line| format!(".line {line}\n{CALL}")).collect::<String>() + "return-void"
}

/// The program as it is read from a file. A method with an empty body is native.
fn program(source_file: &str, methods: &[(&str, String)]) -> Program<'static> {
    let mut names = Names::default();
    let mut classes = Vec::<Class<'_>>::new();
    for (name, text) in methods {
        let id = names.parse_method(name).unwrap();
        let body = (!text.is_empty()).then(|| format!(".registers 4\n{text}"));
        let body = body.map(|text| parse_body(&text, &mut names).unwrap());
        let code = body.map(|body| Code::assemble(&body, &names, id, None).unwrap());
        let access = if code.is_some() { Access::STATIC } else { Access::STATIC | Access::NATIVE };
        let ty = names.method(id).class;
        if classes.last().is_none_or(|class| class.ty != ty) {
            classes.push(Class {
                file: 0,
                ty,
                access: Access::PUBLIC,
                superclass: Some(dex::TypeId::OBJECT),
                interfaces: Vec::new(),
                source_file: Some(names.intern_string(source_file.as_bytes().to_vec())),
                annotations: None,
                fields: Vec::new(),
                methods: Vec::new(),
            });
        }
        let method = Method { id, access, code, annotations: None, parameter_annotations: vec![] };
        classes.last_mut().unwrap().methods.push(method);
    }
    let markers = vec![names.intern_string(&br#"~~R8{"pg-map-id":"abcdef0"}"#[..])];
    reread(&names, &dex::FileInfo::new(35, markers), &classes)
}

fn reread(names: &Names<'_>, file: &dex::FileInfo, classes: &[Class<'_>]) -> Program<'static> {
    let bytes = dex::write(names, file, classes, WriteOptions::default()).unwrap().leak();
    let mut names = Names::default();
    let files = dex::read(&mut names, &[bytes]).unwrap();
    Program::new(names, files, Vec::new(), Library::default()).unwrap()
}

fn text_of(
    mapping: Option<&Mapping>,
    program: &mut Program<'_>,
    min_api: u32,
    report: &mut Report,
) -> String {
    let mut out = io::Cursor::default();
    compose(mapping, program, Devices::new(min_api), &mut out, report).unwrap();
    String::from_utf8(out.into_inner()).unwrap()
}

/// In both texts, `@name"}` is short for a record of R8's.
fn composed(program: &mut Program<'_>, input: &str, min_api: u32) -> String {
    let input = format!("{}# pg_map_id: abcdef0\n{}", id::NO_CHANGES, input.replace('@', RECORD));
    let mapping = Mapping::read("in.txt", input.as_bytes()).unwrap();
    let text = text_of(Some(&mapping), program, min_api, &mut Report::default());
    let lines = text.lines().skip_while(|line| line.starts_with('#')).map(str::trim);
    lines.map(|line| line.replace(RECORD, "@") + "\n").collect()
}

/// What the device shows for each method, once it is written.
fn shown(program: &Program<'_>) -> Vec<(bool, Vec<u32>)> {
    let program = reread(&program.names, &program.files[0], &program.classes);
    let methods = program.methods();
    let lines = |code: &Code<'_>| code.throw_sites().iter().map(|site| site.line).collect();
    methods.flat_map(|it| &it.code).map(|code| (code.debug_item().is_some(), lines(code))).collect()
}

#[test]
fn inline_frames_and_their_records_follow_the_addresses() {
    let mut program = program("SourceFile", &[("La;->a(La;)V", calls(&[4, 2, 3, 9]))]);
    let input = r#"Cart -> a:
        1:1:void pay(Cart):9:9 -> a
        @synthesized"}
        @residualsignature","signature":"(La;)V"}
        # {"id":"other"}
        2:3:int Item.price():7:8 -> a
        2:3:void pay(Cart):20 -> a
        @rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
        4:4:void pay(Cart):21:21 -> a"#;
    let expected = r#"Cart -> a:
0:0:void pay(Cart):21:21 -> a
@synthesized"}
# {"id":"other"}
@residualsignature","signature":"(La;)V"}
1:2:void pay(Cart):21:21 -> a
3:5:int Item.price():7:7 -> a
3:5:void pay(Cart):20 -> a
@rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
6:8:int Item.price():8:8 -> a
6:8:void pay(Cart):20 -> a
@rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
"#;
    assert_eq!(composed(&mut program, input, 26), expected);
    assert_eq!(shown(&program), [(false, vec![0, 3, 6, 9])]);
}

#[test]
fn an_outline_and_its_caller_agree_on_the_new_lines() {
    let caller = format!(".line 1\n{CALL}.line 2\ninvoke-static {{}}, Lb;->o()V\nreturn-void");
    let mut program = program("", &[("La;->a()V", caller), ("Lb;->o()V", calls(&[5, 6]))]);
    let input = r#"A -> a:
        1:1:void run():10:10 -> a
        2:2:void run():0:0 -> a
        @outlineCallsite","positions":{"5":3,"6":4}}
        3:3:void run():11:11 -> a
        4:4:void Item.check():30:30 -> a
        4:4:void run():12 -> a
        B -> b:
        5:6:void o():0:0 -> o
        @outline"}"#;
    let expected = r#"A -> a:
0:0:void run():10:10 -> a
1:2:void run():10:10 -> a
3:6:void run():0:0 -> a
@outlineCallsite","positions":{"0":7,"3":8},"outline":"Lb;o()V"}
7:7:void run():11:11 -> a
8:8:void Item.check():30:30 -> a
8:8:void run():12 -> a
B -> b:
0:0:void o():0:0 -> o
@outline"}
1:2:void o():0:0 -> o
3:6:void o():0:0 -> o
"#;
    assert_eq!(composed(&mut program, input, 26), expected);
}

#[test]
fn overloads_that_had_one_line_get_lines_of_their_own() {
    let methods = [("La;->a()V", calls(&[5])), ("La;->a(I)V", calls(&[5, 6]))];
    let input = "A -> a:\n5:5:void one() -> a\n5:6:void two(int) -> a";
    let mut bare = program("", &[&methods[..], &[("La;->a(J)V", "return-void".into())]].concat());
    let expected = "A -> a:
1000:1003:void one():5:5 -> a
0:0:void two(int):5:5 -> a
1:2:void two(int):5:5 -> a
3:6:void two(int):6:6 -> a
1004:1004:void a(long):0:0 -> a
";
    assert_eq!(composed(&mut bare, input, 26), expected);
    assert_eq!(shown(&bare), [(true, vec![1000]), (false, vec![0, 3]), (false, vec![])]);

    let mut native = program("", &[&methods[..], &[("La;->a(J)V", String::new())]].concat());
    assert!(composed(&mut native, input, 26).ends_with("\nvoid a(long) -> a\n"));
    assert_eq!(shown(&native), [(true, vec![1000]), (true, vec![1, 2])]);
}

#[test]
fn the_frame_of_another_method_takes_none_of_the_records() {
    let mut program = program("", &[("La;->a(La;)V", calls(&[1, 2, 1]))]);
    let input = r#"A -> a:
        1:1:void made():0:0 -> a
        @synthesized"}
        2:2:void run(A):7:7 -> a"#;
    let expected = r#"A -> a:
0:0:void made():0:0 -> a
@synthesized"}
1:2:void made():0:0 -> a
@synthesized"}
3:5:void run(A):7:7 -> a
@residualsignature","signature":"(La;)V"}
6:9:void made():0:0 -> a
@synthesized"}
10:10:void run(A):0:0 -> a
@residualsignature","signature":"(La;)V"}
"#;
    assert_eq!(composed(&mut program, input, 26), expected);
}

#[test]
fn what_the_input_left_open_or_unmapped_stays_so() {
    let methods = ["La;->a()V", "La;->b()V", "La;->c()V", "La;->d()V", "La;->e()V"];
    let mut program = program("r8-map-id-abcdef0", &methods.map(|name| (name, calls(&[7]))));
    let input = "A -> a:\n7:7:void open():10:13 -> a\nvoid plain() -> b\n0:65535:void all():3:3 -> c\n\
        8:9:void late():3:3 -> e";
    let expected = "A -> a:
1:1:void open():10:13 -> a
2:4:void open():10:13 -> a
1:4:void plain():7:7 -> b
1:4:void all():3:3 -> c
1:4:void d():7:7 -> d
5:5:void late():0:0 -> e
";
    assert_eq!(composed(&mut program, input, 26), expected);
}

#[test]
fn old_devices_share_one_table_and_a_long_method_opts_out() {
    let long = "nop\n".repeat(100) + &calls(&[8, 9]);
    let short = (0..4).map(|gap| "nop\n".repeat(gap) + &calls(&[8, 9]));
    let bodies = short.chain([long, calls(&[8, 8])]);
    let names = ["a", "b", "c", "d", "e", "f"].map(|name| format!("La;->{name}()V"));
    let mut program =
        program("A.kt", &names.iter().map(|it| &**it).zip(bodies).collect::<Vec<_>>());
    composed(&mut program, "", 25);
    let mut expected =
        [[1, 4], [2, 5], [3, 6], [4, 7], [1, 2], [0, 3]].map(|it| (true, it.to_vec()));
    // One line needs no table on any device.
    expected[5].0 = false;
    assert_eq!(shown(&program), expected);
}

#[test]
fn the_id_is_the_same_everywhere_and_a_name_that_holds_it_stays_visible() {
    let mut program = program("r8-map-id-abcdef0", &[("La;->a()V", calls(&[7]))]);
    let mut report = Report::default();
    let text = text_of(None, &mut program, 30, &mut report);
    let id = Mapping::read("", text.as_bytes()).unwrap().id.unwrap();
    assert_ne!(id, "abcdef0");
    assert_eq!(id::in_markers(&program).collect::<Vec<_>>(), [id.as_str()]);
    let source_file = program.classes[0].source_file.unwrap();
    assert_eq!(program.names.show(source_file).to_string(), format!("r8-map-id-{id}"));
    assert_eq!(shown(&program), [(true, vec![1])]);
    assert!(report.warnings[0].contains("Pass --mapping-in"));
}

#[test]
fn a_string_that_the_writer_widens_moves_no_line() {
    let body = format!(".line 4\nconst-string v0, \"z\"\n{}", calls(&[5, 6]));
    let mut program = program("", &[("La;->a()V", body)]);
    assert!(composed(&mut program, "", 26).contains("\n2:4:void a():5:5 -> a\n5:8:void a():6:6"));
    let Program { names, files, .. } = &mut program;
    files[0]
        .markers
        .extend((0..0x1_0000).map(|it| names.intern_string(it.to_string().into_bytes())));
    assert_eq!(shown(&program), [(true, vec![0, 2, 5])]);
}

#[test]
fn a_removed_class_leaves_its_file_and_other_code_is_copied() {
    let mut program = program("", &[("La;->a()V", calls(&[1])), ("Lb;->b()V", calls(&[1]))]);
    program.classes.remove(0);
    program.classes[0].methods.clear();
    let input = r#"A -> a:
        # {"id":"sourceFile","fileName":"A.kt"}
        1:1:void gone():5:5 -> a
        B -> b:
        1:1:void gone():6:6 -> b
        Compose -> $$compose:
        1:1:void key(int):7:7 -> m$1
        # {"id":"other"}
        Old -> R8$$REMOVED$$CLASS$$4:"#;
    let expected = r#"A -> R8$$REMOVED$$CLASS$$5:
# {"id":"sourceFile","fileName":"A.kt"}
B -> b:
Compose -> $$compose:
1:1:void key(int):7:7 -> m$1
# {"id":"other"}
Old -> R8$$REMOVED$$CLASS$$4:
"#;
    assert_eq!(composed(&mut program, input, 26), expected);
}

#[test]
fn members_are_followed_through_renames_moves_and_new_signatures() {
    let old = ["La;->a(La;)V", "Lb;->b(La;I)V", "Lb;->kept()V", "Lc;->made()V"];
    let mut program = program("", &old.map(|name| (name, calls(&[1]))));
    let Program { names, classes, .. } = &mut program;
    // `a` becomes `b`, and takes in all that `b` had. `c` stands for a class of Dexhone's.
    let new = ["Lb;->x(Lb;)V", "Lb;->y(I)V", "Lb;->kept()V", "Lc;->made()V"];
    let [old, new] = [old, new].map(|list| list.map(|name| names.parse_method(name).unwrap()));
    let [a, b, c] = ["La;", "Lb;", "Lc;"].map(|name| names.parse_type(name).unwrap());
    let [old_field, new_field] =
        ["Lb;->f:La;", "Lb;->g:Lb;"].map(|it| names.parse_field(it).unwrap());
    let merged = classes.remove(1);
    let host = &mut classes[0];
    host.ty = b;
    host.methods.extend(merged.methods);
    host.methods.iter_mut().zip(new).for_each(|(method, id)| method.id = id);
    host.fields.push(dex::Field::declared(new_field, Access::STATIC));
    let old = old.map(|method| Some(Item::Method(method)));
    program.set_origins(new.map(Item::Method).into_iter().zip([old[0], old[1], old[2], None]));
    program.set_origins([(Item::Class(b), Some(Item::Class(a))), (Item::Class(c), None)]);
    program.set_origins([(Item::Field(new_field), Some(Item::Field(old_field)))]);

    let input = r#"Cart -> a:
        1:1:void pay(Cart):5:5 -> a
        Item -> b:
        # {"id":"sourceFile","fileName":"Item.kt"}
        Cart owner -> f
        1:1:void check():8:8 -> b
        1:1:void add(Cart,int):9 -> b"#;
    let expected = r#"Cart -> b:
Cart Item.owner -> g
@residualsignature","signature":"Lb;"}
0:0:void Item.kept():1:1 -> kept
1:3:void Item.kept():1:1 -> kept
0:0:void pay(Cart):5:5 -> x
@residualsignature","signature":"(Lb;)V"}
1:3:void pay(Cart):5:5 -> x
0:0:void Item.check():8:8 -> y
0:0:void Item.add(Cart,int):9 -> y
@residualsignature","signature":"(I)V"}
1:3:void Item.check():8:8 -> y
1:3:void Item.add(Cart,int):9 -> y
Item -> R8$$REMOVED$$CLASS$$0:
# {"id":"sourceFile","fileName":"Item.kt"}
c -> c:
@synthesized"}
0:0:void made():0:0 -> made
@synthesized"}
1:3:void made():0:0 -> made
"#;
    assert_eq!(composed(&mut program, input, 26), expected);
}

/// Has the second call of the first method come from this line of the last class's only method,
/// which goes. `call` is the line at which that is inlined, or `None` to make it a branch.
fn absorb_last(program: &mut Program<'_>, line: u32, call: Option<u32>) {
    let Program { names, classes, .. } = program;
    let inlinee = classes.pop().unwrap().methods[0].id;
    let keeper = &mut classes[0].methods[0];
    let mut body = keeper.code.as_ref().unwrap().decode().unwrap();
    let frame = dex::Frame { method: inlinee, line: 0, call, checks_receiver: false };
    body.insns[1].line = body.frames.import(&Default::default(), line, frame);
    keeper.code = Some(Code::assemble(&body, names, keeper.id, None).unwrap());
}

fn two_classes() -> Program<'static> {
    program("", &[("La;->a()V", calls(&[1, 1])), ("Lb;->a()V", calls(&[1, 2]))])
}

#[test]
fn a_synthesized_method_stays_hidden_as_a_branch_of_a_merged_one() {
    let mut program = two_classes();
    absorb_last(&mut program, 2, None);

    // R8 marks a method under its first range only.
    let input = r#"Task -> a:
        1:1:void run():5:5 -> a
        Lambda -> b:
        1:1:void run():0:0 -> a
        @synthesized"}
        2:2:void run():0:0 -> a"#;
    let text = composed(&mut program, input, 26);
    let mut from_branch = text.lines().skip_while(|line| !line.contains("void Lambda.run()"));
    assert_eq!(from_branch.nth(1), Some(r#"@synthesized"}"#), "{text}");
}

#[test]
fn a_method_that_is_added_to_a_class_has_no_name_that_the_source_may_have() {
    let mut program = program("", &[("La;->a()V", calls(&[1])), ("La;->b()V", calls(&[1]))]);
    let added = program.classes[0].methods[1].id;
    program.set_origins([(Item::Method(added), None)]);
    let input = "Cart -> a:\n 1:1:void b():7:7 -> a\n 1:1:void pay():5 -> a";
    let text = composed(&mut program, input, 26);
    assert!(text.contains("0:0:void b$dexhone():0:0 -> b\n@synthesized"), "{text}");
}

#[test]
fn a_branch_and_a_synthesized_one_never_have_one_descriptor() {
    let marked = |hidden: &str| {
        let mut program = two_classes();
        absorb_last(&mut program, 2, None);
        let input = "A -> a:\n1:1:void run():5:5 -> a\nB -> b:\n1:2:void run():7:7 -> a\n";
        composed(&mut program, &input.replace(hidden, &format!("{hidden}@synthesized\"}}\n")), 26)
    };
    let branch = "3:6:void B.run():7:7 -> a\n";
    let apart = r#"@residualsignature","signature":"(LBranch2;)V"}"#;
    assert!(marked("5:5 -> a\n").ends_with(&format!("{branch}{apart}\n")));
    assert!(marked("7:7 -> a\n").ends_with(&format!("{branch}@synthesized\"}}\n{apart}\n")));
}

#[test]
fn a_synthesized_branch_that_is_inlined_does_not_hide_its_caller() {
    let mut program = two_classes();
    absorb_last(&mut program, 2, Some(1));
    let input = r#"Task -> a:
        1:1:void run():5:5 -> a
        Job -> b:
        1:1:void work():9:9 -> a
        2:2:void Lambda.work():0:0 -> a
        @synthesized"}"#;
    let expected = "Task -> a:\n0:0:void run():5:5 -> a\n1:6:void run():5:5 -> a\n";
    assert_eq!(composed(&mut program, input, 26), expected);
}

#[test]
fn code_without_lines_keeps_its_frame_in_a_synthesized_method() {
    let mut program = two_classes();
    absorb_last(&mut program, 2, Some(1));
    let input = r#"Task -> a:
        1:1:void run():5:5 -> a
        Job -> b:
        1:1:void work():0:0 -> a
        @synthesized"}"#;
    let text = composed(&mut program, input, 26);
    assert!(text.ends_with("3:6:void Job.work():0:0 -> a\n3:6:void run():5 -> a\n"), "{text}");
}

#[test]
fn null_checks_are_known_in_every_branch_of_a_method_that_r8_merged() {
    let mut program = program("", &[("La;->a()V", calls(&[1, 2, 3]))]);
    let input = r#"A -> a:
        1:1:void run():5:5 -> a
        2:2:int Box.at(int):6:6 -> a
        2:2:void B.run():9 -> a
        @rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
        3:3:void B.run():9:9 -> a"#;
    let input = id::NO_CHANGES.to_owned() + &input.replace('@', RECORD);
    mark_special_frames(&Mapping::read("", input.as_bytes()).unwrap(), &mut program);
    let method = program.classes[0].methods[0].id;
    let checks =
        [1, 2, 3].map(|line| program.checks_receiver_at(method, &Default::default(), line));
    assert_eq!(checks, [false, true, false]);
}

#[test]
fn without_a_hash_the_dex_shows_that_a_mapping_is_cut_or_of_another_build() {
    let methods = ["La;->a()V", "La;->b(I)V", "La;->c(J)V", "Lb;->a()V", "Lshop/R;->a()V"];
    let program = program("", &methods.map(|name| (name, calls(&[1]))));
    let problem = |text: &str| {
        let mapping = Mapping::read("in.txt", text.as_bytes()).unwrap();
        check_fit(Some(&mapping), &program).err().map(|it| it.to_string()).unwrap_or_default()
    };
    let cart =
        "# pg_map_id: abcdef0\nCart -> a:\nvoid x() -> a\nvoid y(int) -> b\nvoid z(long) -> c\n";
    assert_eq!(problem(&format!("{cart}Item -> b:\nvoid x() -> a")), "");
    assert_eq!(problem(&format!("{cart}b -> b:")), "");
    assert!(problem(cart).starts_with("in.txt: it lacks the class b, which looks renamed. Pass"));
    assert!(problem("# pg_map_id: abcdef0\n").starts_with("in.txt: it lacks the class a,"));
    assert_eq!(
        problem("Item -> a:\nvoid x() -> a\nCart -> b:\nint count -> a"),
        "in.txt: it does not describe 3 of 4 members, such as La;->b(I)V. Pass the mapping of the \
         same build"
    );
}
