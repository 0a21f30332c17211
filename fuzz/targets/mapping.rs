#![no_main]

libfuzzer_sys::fuzz_target!(init: dexhone_fuzz::use_one_thread(), |bytes: &[u8]| {
    dexhone::fuzzing::mapping(bytes);
});
