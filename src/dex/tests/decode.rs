//! Odd and malformed code.

use super::*;
use crate::dex::decode::Flaw;

/// Code in which the string index 0 is the only valid index.
fn raw<'a>(names: &mut Names<'_>, units: &[u16]) -> Code<'a> {
    with_units(&code(names, ".registers 2\nconst-string v0, \"z\""), units)
}

const MALFORMED: &[(&[u16], u32, Flaw)] = &[
    (&[], 0, Flaw::Empty),
    (&[0x0e, 0x3e], 1, Flaw::Opcode(0x3e)),
    (&[0x0e, 0x14, 1], 1, Flaw::CutShort),
    (&[0x0e, 0, 0x0300, 0xffff, 0xffff, 0xffff], 2, Flaw::CutShort),
    (&[0x6024, 0xffff, 0], 0, Flaw::Registers),
    (&[0x0225, 0xffff, 0xffff], 0, Flaw::Registers),
    (&[0x0e, 0x60, 0xffff], 1, Flaw::Index(IdKind::Field)),
    (&[0x0028], 0, Flaw::Target),
    (&[0xff28], 0, Flaw::Target),
    (&[0x0228, 0x13, 0x0e], 0, Flaw::Target),
    (&[0x2b, 3, 0, 0x0e], 0, Flaw::Payload),
    (&[0x2c, 4, 0, 0x0e, 0x0100, 0, 0, 0], 0, Flaw::Payload),
    (&[0x2b, 5, 0, 0x0e, 0x0e, 0x0100, 0, 0, 0], 0, Flaw::Payload),
    (&[0x2c, 4, 0, 0x0e, 0x0200, 2, 5, 0, 5, 0, 3, 0, 3, 0], 0, Flaw::Payload),
    (&[0x2b, 4, 0, 0x0e, 0x0100, 2, 0xffff, 0x7fff, 3, 0, 3, 0], 0, Flaw::Payload),
    (&[0x13, 0, 0x0200, 0, 0x0e], 4, Flaw::FallsIntoPayload),
];

#[test]
fn malformed_code_is_reported_with_its_address() {
    for &(units, address, flaw) in MALFORMED {
        let error = raw(&mut Names::default(), units).decode().unwrap_err();
        assert_eq!(error, MalformedCode { address, flaw }, "{units:x?}");
    }
}

#[test]
fn malformed_code_is_written_as_it_is() {
    let names = &mut Names::default();
    for &(expected, ..) in MALFORMED {
        let code = raw(names, expected);
        let file = file_of(names, [code]);
        assert_eq!(units(codes(&reread(&written(names, &file)).1)[0]), expected);
    }
}

#[test]
fn indexes_are_replaced_after_junk_and_not_inside_payloads() {
    let names = &mut Names::default();
    let code = raw(names, &[0x0828, 0x3e, 0x0300, 2, 2, 0, 0x1a, 0, 0x1a, 0, 0x0e]);
    let file = file_of(names, [code]);
    // The string follows `LA;`, `Object`, `V` and `m0`.
    let expected = [0x0828, 0x3e, 0x0300, 2, 2, 0, 0x1a, 0, 0x1a, 4, 0x0e];
    assert_eq!(units(codes(&reread(&written(names, &file)).1)[0]), expected);
}

#[test]
fn a_payload_may_stand_in_the_middle_and_serve_two_switches() {
    let names = &mut Names::default();
    let first = [0x2b, 6, 0, 0x0928, 0, 0];
    let payload = [0x0100, 1, 9, 0, 3, 0];
    let second = [0x012b, 0xfffa, 0xffff, 0x0e, 0x0c];
    let code = raw(names, &[&first[..], &payload, &second].concat());
    let expected = ".registers 2\n.ins 0\n    packed-switch v0, {9 -> :L1}\n:L1\n    goto :L2\n\
        :L2\n    packed-switch v1, {9 -> :L3}\n:L3\n    return-void\n    move-result-object v0\n";
    assert_eq!(text(names, &code), expected);
}

#[test]
fn a_payload_is_not_copied_without_bound() {
    // So many instructions that all point to one payload of 2,000 bytes.
    let shared = |count: u16| {
        let fills = (1..=count).rev().flat_map(|left| [0x26, 3 * left, 0]);
        let units: Vec<u16> = fills.chain([0x0300, 1, 2000, 0]).chain([0x0101; 1000]).collect();
        raw(&mut Names::default(), &units).decode()
    };
    assert!(shared(50).is_ok());
    assert_eq!(shared(200).unwrap_err().flaw, Flaw::Expansion);
}

#[test]
fn a_try_may_end_anywhere_but_starts_at_an_instruction() {
    let names = &mut Names::default();
    let text = ":a\nconst/16 v0, 0\nconst/16 v0, 0\n:b\nreturn-void\n.catchall {:a .. :b} :b";
    let code = code(names, text);
    let covering = |start, units| {
        let mut item = code.item.to_vec();
        set_u32(&mut item, HEADER_BYTES + 12, start);
        bytes::set_u16(&mut item, HEADER_BYTES + 16, units);
        let decoded = with_item(&code, item).decode();
        decoded.map(|body| body.tries[0].start..body.tries[0].end).map_err(|error| error.flaw)
    };
    assert_eq!(covering(0, 1), Ok(0..1));
    assert_eq!(covering(2, 3), Ok(1..3));
    for (start, units) in [(1, 1), (0, 0), (2, 4)] {
        assert_eq!(covering(start, units), Err(Flaw::TryRange));
    }
}
