//! The mapping files of R8 and ProGuard.

pub struct Mapping<'a> {
    pub text: &'a [u8],
}
