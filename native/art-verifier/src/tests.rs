use super::Verifier;

fn hello() -> Vec<u8> {
    std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/hello.dex")).unwrap()
}

#[test]
fn a_sound_file_passes_at_any_address() {
    let verifier = Verifier::load().unwrap();
    for padding in 0..4 {
        let padded = [vec![0; padding], hello()].concat();
        assert_eq!(verifier.verify(&padded[padding..]), Ok(()));
    }
}

#[test]
fn a_changed_byte_gets_the_message_of_art() {
    let mut dex = hello();
    dex[1000] ^= 1;
    let message = Verifier::load().unwrap().verify(&dex).unwrap_err();
    assert!(message.contains("Bad checksum"), "{message}");
}

#[test]
fn a_short_file_or_another_format_is_refused() {
    let (verifier, dex) = (Verifier::load().unwrap(), hello());
    for length in 0..dex.len() {
        assert!(verifier.verify(&dex[..length]).is_err(), "{length} bytes");
    }
    for magic in [b"cdex001", b"dex\n999"] {
        assert!(verifier.verify(&[magic, &dex[magic.len()..]].concat()).is_err());
    }
}

#[test]
fn a_missing_library_is_named_with_its_cure() {
    let message = Verifier::load_from("no such folder").err().unwrap();
    assert!(
        message.contains("no such folder/lib") && message.contains("android-libart"),
        "{message}"
    );
}
