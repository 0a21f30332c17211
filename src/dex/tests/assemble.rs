//! Instructions, branches, payloads and tries.

use proptest::prelude::*;

use super::*;

fn encoded(text: &str) -> Vec<u16> {
    units(&code(&mut Names::default(), &format!(".registers 999\n{text}")))
}

fn refused(text: &str) -> AssembleError {
    let names = &mut Names::default();
    let body = body(names, text);
    assemble(names, &body, None).unwrap_err()
}

#[test]
fn each_format_has_its_fields_where_the_specification_puts_them() {
    for (text, expected) in [
        ("return-void", &[0x000e][..]),
        ("move v1, v2", &[0x2101]),
        ("add-int/2addr v1, v2", &[0x21b0]),
        ("const/4 v1, -2", &[0xe112]),
        ("throw v200", &[0xc827]),
        ("move/from16 v1, v770", &[0x0102, 0x0302]),
        ("move/16 v513, v770", &[0x0003, 0x0201, 0x0302]),
        ("const/16 v1, -2", &[0x0113, 0xfffe]),
        ("const/high16 v1, -0x10000", &[0x0115, 0xffff]),
        ("const-wide/high16 v1, 0x4000000000000000", &[0x0119, 0x4000]),
        ("const v1, 0x12345678", &[0x0114, 0x5678, 0x1234]),
        ("const-wide v1, 0x0001000200030004", &[0x0118, 4, 3, 2, 1]),
        ("aget v1, v2, v3", &[0x0144, 0x0302]),
        ("add-int/lit8 v1, v2, -1", &[0x01d8, 0xff02]),
        ("rsub-int v1, v2, 300", &[0x21d1, 300]),
        ("sget v1, LA;->a:I\niget v1, v2, LA;->b:I", &[0x0160, 0, 0x2152, 1]),
        ("const-string/jumbo v1, \"\"", &[0x011b, 0, 0]),
        (":a\nnop\nif-lt v1, v2, :a\nif-eqz v3, :a", &[0, 0x2134, 0xffff, 0x0338, 0xfffd]),
        ("invoke-static {v1, v2, v3, v4, v5}, LA;->a()V", &[0x5571, 0, 0x4321]),
        ("invoke-static/range {v300 .. v302}, LA;->a()V", &[0x0377, 0, 300]),
        (
            "const-method-type v0, ()I\ninvoke-polymorphic {v1}, LA;->a()V, ()V",
            &[0xff, 0, 0x10fa, 0, 1, 1],
        ),
    ] {
        assert_eq!(encoded(text), expected, "{text}");
    }
}

/// An instruction whose operands fill their fields with bits of `random`. It branches to the next.
fn any_insn(names: &mut Names<'_>, opcode: Opcode, index: u32, random: u64) -> Insn {
    use Format::*;
    let format = opcode.format();
    let count = match format {
        F35c | F45cc => random as usize % 6,
        F3rc | F4rcc => random as usize % 256,
        _ => opcode.register_count().unwrap(),
    };
    let reg = |position: usize| match (format, (random >> (position % 6 * 8 + 8)) as Reg) {
        (F3rc | F4rcc, _) => (random >> 49) as Reg + position as Reg,
        (F12x | F11n | F22t | F22s | F22c | F35c | F45cc, bits) => bits % 16,
        (F32x, bits) => bits,
        (F22x, bits) if position == 1 => bits,
        (_, bits) => bits % 256,
    };
    let is_two_address = format == F12x && count == 3;
    let regs = (0..count).map(|it| reg(it.saturating_sub(is_two_address.into()))).collect();
    let signed = |bits: u32| random as i64 >> (64 - bits);
    let method = names.parse_method(&format!("LA;->m{}(J)V", random % 9)).unwrap();
    let proto = names.parse_proto("(I)Z").unwrap();
    let operand = match (format, opcode.id_kind()) {
        (F11n, _) => Operand::Literal(signed(4)),
        (F22b, _) => Operand::Literal(signed(8)),
        (F21s | F22s, _) => Operand::Literal(signed(16)),
        (F21h, _) => Operand::Literal(signed(16) << opcode.high16_shift()),
        (F31i, _) => Operand::Literal(signed(32)),
        (F51l, _) => Operand::Literal(signed(64)),
        (F10t | F21t | F22t, _) => Operand::Target(index + 1),
        (F31t, _) if opcode.action() == Action::Switch => {
            Operand::Cases([(signed(32) as i32, 0)].into())
        }
        (F31t, _) => {
            Operand::ArrayData(Box::new(ArrayData { width: 4, bytes: random.to_le_bytes().into() }))
        }
        (F45cc | F4rcc, _) => Operand::Polymorphic(method, proto),
        (_, Some(IdKind::Method)) => Operand::Method(method),
        (_, Some(IdKind::Proto)) => Operand::Proto(proto),
        (_, Some(IdKind::Type)) => Operand::Type(TypeId::STRING),
        (_, Some(IdKind::Field)) => Operand::Field(names.parse_field("LA;->f:[I").unwrap()),
        (_, Some(IdKind::String)) => {
            Operand::String(names.intern_string(mutf8::encode([random as u16])))
        }
        (_, Some(kind)) => {
            let bootstrap = names.intern_method_handle(MethodHandle::Method { kind: 4, method });
            let site = CallSite { bootstrap, name: StringId::INIT, proto, arguments: Vec::new() };
            match kind {
                IdKind::CallSite => Operand::CallSite(names.add_call_site(site)),
                _ => Operand::MethodHandle(bootstrap),
            }
        }
        _ => Operand::None,
    };
    Insn { opcode, regs, operand, line: 0 }
}

fn targets(body: &Body) -> Vec<u32> {
    body.insns.iter().flat_map(Insn::targets).collect()
}

fn without_lines(mut body: Body) -> Body {
    body.insns.iter_mut().for_each(|insn| insn.line = 0);
    body
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_opcode_survives_the_assembler_the_printer_and_a_file(random: [u64; 32]) {
        let names = &mut Names::default();
        let opcodes = (0..=255).filter_map(Opcode::from_byte);
        // The assembler would shorten the two long gotos.
        let opcodes = opcodes.filter(|it| !matches!(it.format(), Format::F20t | Format::F30t));
        let insns = opcodes.zip(0..).zip(random.into_iter().cycle());
        let insns = insns.map(|((opcode, index), random)| any_insn(names, opcode, index, random));
        let body = Body { registers: u16::MAX, ins: 0, insns: insns.collect(), ..Body::default() };
        assert_eq!(body.insns.len(), 222);

        let code = assemble(names, &body, None).unwrap();
        assert_eq!(without_lines(code.decode().unwrap()), body);
        let printed = body.show(names).to_string();
        assert_eq!(parse_body(&printed, names).unwrap(), body);
        let file = file_of(names, [code]);
        let bytes = written(names, &file);
        let (names, file) = reread(&bytes);
        assert_eq!(text(&names, codes(&file)[0]), printed);
    }

    /// Gaps near the reach of a `goto`, so that widening one pushes others over.
    #[test]
    fn gotos_reach_their_targets(jumps in prop::collection::vec((0..70usize, 0..12usize), 12)) {
        let block = |(label, (gap, to))| format!(":l{label}\n{}goto :l{to}\n", "nop\n".repeat(gap));
        let names = &mut Names::default();
        let body = body(names, &jumps.into_iter().enumerate().map(block).collect::<String>());
        let decoded = assemble(names, &body, None).unwrap().decode().unwrap();
        assert_eq!(targets(&decoded), targets(&body));
    }
}

#[test]
fn a_goto_is_as_short_as_its_distance_allows() {
    let forward = |gap| encoded(&format!("goto/32 :a\n{}:a\nreturn-void", "nop\n".repeat(gap)));
    assert_eq!(forward(126)[0], 0x7f28);
    assert_eq!(forward(127)[..2], [0x29, 129]);
    assert_eq!(forward(32_765)[..2], [0x29, 0x7fff]);
    assert_eq!(forward(32_766)[..3], [0x2a, 0x8001, 0]);
    let backward = |gap| encoded(&format!(":a\n{}goto :a", "nop\n".repeat(gap))).split_off(gap);
    assert_eq!(backward(0), [0x2a, 0, 0]);
    assert_eq!(backward(128), [0x8028]);
    assert_eq!(backward(129), [0x29, 0xff7f]);
}

#[test]
fn a_long_chain_of_widenings_ends_with_every_goto_in_reach() {
    // Each goto just reaches over the next one, and the last does not reach at all.
    let mut text = String::new();
    for link in 0..100 {
        let gap = if link == 99 { 200 } else { 99 };
        let (before, after) = ("nop\n".repeat(26), "nop\n".repeat(gap - 26));
        text += &format!("goto :l{}\n{before}:l{link}\n{after}", link + 1);
    }
    let names = &mut Names::default();
    let body = body(names, &(text + ":l100\nreturn-void"));
    let decoded = assemble(names, &body, None).unwrap().decode().unwrap();
    assert_eq!(decoded.insns[0].opcode.name(), "goto/32");
    assert_eq!(targets(&decoded), targets(&body));
}

#[test]
fn a_branch_out_of_reach_becomes_its_negation_over_a_goto() {
    let over = |gap| encoded(&format!("if-lt v1, v2, :a\n{}:a\nreturn-void", "nop\n".repeat(gap)));
    assert_eq!(over(32_765)[..2], [0x2134, 0x7fff]);
    assert_eq!(over(32_766)[..5], [0x2135, 5, 0x2a, 0x8001, 0]);
    // ART refuses a conditional branch to itself.
    assert_eq!(encoded(":a\nif-eqz v1, :a\nreturn-void"), [0x0139, 3, 0xfe28, 0x0e]);
}

#[test]
fn payloads_are_aligned_and_never_shared() {
    let fill = "fill-array-data v1, 1 [1, 2]\n";
    let text = format!("{fill}{fill}packed-switch v2, {{7 -> :a}}\nnop\n:a\nreturn-void");
    let insns = [0x0126, 18, 0, 0x0126, 21, 0, 0x022b, 6, 0, 0, 0x0e];
    let payloads = [0x0100, 1, 7, 0, 4, 0, 0x0300, 1, 2, 0, 0x0201, 0, 0x0300, 1, 2, 0, 0x0201];
    assert_eq!(encoded(&text), [&insns[..], &[0], &payloads].concat());
}

#[test]
fn a_long_try_is_split_between_instructions_and_keeps_one_handler_list() {
    let names = &mut Names::default();
    let text = "const/16 v0, 0\n".repeat(40_000);
    let code = code(names, &format!(":a\n{text}:b\nreturn-void\n.catchall {{:a .. :b}} :b"));
    let ranges: Vec<_> = code.parts().tries().map(|it| (it.start, it.units, it.handlers)).collect();
    assert_eq!(ranges, [(0, 65_534, 1), (65_534, 14_466, 1)]);
    assert_eq!(code.handler_lists().len(), 1);
}

#[test]
fn outs_is_the_longest_call() {
    let text = ".registers 9\ninvoke-static {v0, v1}, LA;->a(J)V\n\
        invoke-static/range {v0 .. v6}, LA;->b()V\nfilled-new-array/range {v0 .. v8}, [I";
    assert_eq!(code(&mut Names::default(), text).parts().outs, 7);
}

#[test]
fn operands_are_never_truncated() {
    for text in [
        "move v16, v0",
        "move/from16 v256, v0",
        "add-int/2addr v0, v1, v2",
        "const/4 v0, 8",
        "const/16 v0, 32768",
        "const v0, 0x80000000",
        "const/high16 v0, 1",
        "const/high16 v0, 0x100000000",
        "add-int/lit8 v0, v0, 128",
        "invoke-static {v0, v0, v0, v0, v0, v0}, LA;->a()V",
        "invoke-static/range {v0, v2}, LA;->a()V",
        "invoke-static/range {v0 .. v255}, LA;->a()V",
        ":a\npacked-switch v0, {1 -> :a, 3 -> :a}",
        ":a\nsparse-switch v0, {1 -> :a, 1 -> :a}",
        "goto :end\n:end",
    ] {
        assert!(matches!(refused(text), AssembleError::Operands { index: 0, .. }), "{text}");
    }
    let names = &mut Names::default();
    let mut body = body(names, "const-class v0, LA;");
    body.insns[0].operand = Operand::String(StringId::INIT);
    assert!(matches!(assemble(names, &body, None), Err(AssembleError::Operands { .. })));
}

#[test]
fn a_frame_or_a_try_that_art_would_refuse_is_an_error() {
    assert_eq!(refused(""), AssembleError::Empty);
    assert_eq!(refused(".ins 1\nreturn-void"), AssembleError::Registers);
    assert_eq!(refused("invoke-static/range {v0 .. v5}, LA;->a()V"), AssembleError::Registers);
    let with = |tries: &str| refused(&format!(":a\nnop\n:b\nnop\n:c\n{tries}"));
    assert_eq!(with(".catchall {:a .. :a} :b"), AssembleError::Try(0));
    assert_eq!(with(".catchall {:a .. :b} :c"), AssembleError::Try(0));
    assert_eq!(with(".catchall {:a .. :b} :b\n.catch LA; {:a .. :b} :b"), AssembleError::Try(0));
    assert_eq!(with(".catchall {:a .. :c} :b\n.catchall {:b .. :c} :b"), AssembleError::Try(1));
}

#[test]
fn the_parser_names_the_line_that_it_cannot_read() {
    let names = &mut Names::default();
    let error = parse_body("nop\n\n  goto :nowhere", names).unwrap_err();
    assert_eq!(error.to_string(), "line 3: cannot read `goto :nowhere`");
    let saved = "# A note.\r\n.registers 3\r\n.ins 2\r\n\tmove v0, p1 # Another.\r\n";
    assert_eq!(body(names, saved).insns[0].regs[..], [0, 2]);
}
