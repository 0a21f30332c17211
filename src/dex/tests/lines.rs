//! The lines of stack traces, and what they cost.

use proptest::prelude::*;

use super::*;
use crate::dex::debug::{Lines, Position, line_table};

const CALL: &str = "invoke-static {}, LA;->a()V\n";

/// R8's item for lines that are the address plus one.
fn address_table(length: usize) -> Vec<u8> {
    [&[1, 0, 0x0e][..], &vec![0x1e; length], &[0]].concat()
}

fn table(positions: &[(u32, u32)]) -> Vec<u8> {
    let positions: Vec<_> =
        positions.iter().map(|&(address, line)| Position { address, line }).collect();
    let table = line_table(&positions, 0, 0);
    assert!(Lines::new(Some(&table)).agree_with(&positions), "{table:x?}");
    table
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_fresh_table_shows_every_line(steps in prop::collection::vec(
        (prop_oneof![1..4u32, 1..40u32, 1..400u32], prop_oneof![90..120u32, 0..u32::MAX]), 1..12,
    )) {
        let positions = steps.into_iter().scan(0, |end, (gap, line)| {
            *end += gap;
            Some((*end - 1, line))
        });
        table(&positions.collect::<Vec<_>>());
    }
}

#[test]
fn unlisted_positions_show_their_addresses_however_far_the_first_entry_is() {
    for first_listed in 4..100 {
        let unlisted =
            (0..first_listed).step_by(3).map(|address| Position { address, line: address });
        let mut positions: Vec<_> = unlisted.collect();
        positions.push(Position { address: first_listed, line: 200 });
        let table = line_table(&positions, positions.len() - 1, 0);
        assert!(Lines::new(Some(&table)).agree_with(&positions), "{first_listed}: {table:x?}");
    }
}

#[test]
fn a_fresh_table_spends_as_few_bytes_as_it_can() {
    let steps = |positions: &[(u32, u32)]| table(positions).len() - 3;
    assert_eq!(steps(&[(500, 9), (503, 9)]), 1);
    // The second entry need not wait for its instruction.
    assert_eq!(steps(&[(3, 9), (500, 10)]), 2);
    assert_eq!(steps(&[(0, 9), (20, 9), (23, 10)]), 3);
    assert_eq!(steps(&[(0, 9), (3, 29)]), 3);
    assert_eq!(steps(&[(0, 9), (1, 29)]), 4);
    assert_eq!(steps(&[(0, 9), (100, 9), (103, 60)]), 6);
}

#[test]
fn lines_are_looked_up_as_art_does() {
    // Lines 5 and then 6, both at address 2.
    let mut lines = Lines::new(Some(&[5, 0, 0x2c, 0x0f, 0]));
    assert_eq!([0, 1, 2, 3].map(|address| lines.at(address)), [0, 1, 5, 6]);
}

#[test]
fn adjacent_lines_stay_apart_in_code_that_shrinks() {
    let names = &mut Names::default();
    let original = code(names, &format!("nop\nnop\nnop\n.line 4\n{CALL}.line 5\n{CALL}"));
    let mut body = original.decode().unwrap();
    body.insns.drain(..3);
    assert_eq!(lines(&assemble(names, &body, Some(&original)).unwrap().decode().unwrap()), [4, 5]);
}

#[test]
fn code_without_an_item_gets_one_only_when_it_moves() {
    let names = &mut Names::default();
    let original = code(names, &format!("nop\n.line 1\n{CALL}.line 4\n{CALL}"));
    assert_eq!(original.debug_bytes(), 0);
    let mut body = original.decode().unwrap();
    assert_eq!(assemble(names, &body, Some(&original)).unwrap().debug_bytes(), 0);
    body.insns.remove(0);
    let moved = assemble(names, &body, Some(&original)).unwrap();
    assert_eq!((moved.debug_bytes(), lines(&moved.decode().unwrap())), (5, vec![1, 4]));
}

#[test]
fn code_with_an_item_keeps_one_while_it_can_throw() {
    let names = &mut Names::default();
    let original = with_debug(code(names, CALL), &[0, 0, 0x0e, 0], false);
    // Without an item, the frame would lose its file name.
    let same = original.decode().unwrap();
    assert_eq!(assemble(names, &same, Some(&original)).unwrap().debug_bytes(), 4);
    let quiet = body(names, ".line 3\nreturn-void");
    assert_eq!(assemble(names, &quiet, Some(&original)).unwrap().debug_bytes(), 0);
}

#[test]
fn an_item_has_the_parameters_of_its_method_and_no_locals() {
    let names = &mut Names::default();
    let plain = with_debug(code(names, CALL), &[7, 0, 0x0e, 0], false);
    let with_locals = with_debug(plain.clone(), &[7, 0, 0x0e, 0x05, 0, 0], true);
    let body = plain.decode().unwrap();
    let method = names.parse_method("LA;->b(JI)V").unwrap();
    let debug = |code: Result<Code<'_>, _>| code.unwrap().debug.unwrap().bytes.to_vec();
    assert_eq!(debug(Code::assemble(&body, names, method, Some(&plain))), [7, 2, 0, 0, 0x0e, 0]);
    assert_eq!(debug(assemble(names, &body, Some(&with_locals))), [7, 0, 0x0e, 0]);
}

#[test]
fn a_thousand_methods_go_on_sharing_one_item() {
    let names = &mut Names::default();
    let shared = with_debug(code(names, &CALL.repeat(3)), &address_table(5000), false);
    let file = file_of(names, vec![shared; 1000]);
    let bytes = written(names, &file);
    assert!(bytes.len() < 70_000);

    let (mut names, mut file) = reread(&bytes);
    for method in &mut file.classes[0].methods {
        let original = method.code.take().unwrap();
        let body = original.decode().unwrap();
        assert_eq!(lines(&body), [1, 4, 7]);
        let code = assemble(&mut names, &body, Some(&original)).unwrap();
        assert!(original.shares_debug() && code.shares_debug() && !original.shares_item());
        method.code = Some(code);
    }
    assert!(written(&names, &file) == bytes);

    let original = codes(&file)[0];
    let mut body = original.decode().unwrap();
    body.insns.remove(0);
    let moved = assemble(&mut names, &body, Some(original)).unwrap();
    assert_eq!((moved.shares_debug(), lines(&moved.decode().unwrap())), (false, vec![4, 7]));
}
