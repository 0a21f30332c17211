//! `art::dex::Verify`, the check of a dex file's structure that Android makes before it loads one.
//!
//! The code is that of Debian 12's `android-libart`. It is loaded on demand, and not linked: linking
//! would slow the start of every run, and would put ART's `sigaction` in place of the C library's.
#![cfg(feature = "bridge")]

use std::env::consts::ARCH;

#[cxx::bridge(namespace = "dexhone")]
mod ffi {
    // SAFETY: both functions only read their arguments, and keep no reference to them.
    unsafe extern "C++" {
        include!("dexhone-art-verifier/src/libart.h");

        type LibArt;

        fn load(folder: &CxxString) -> Result<UniquePtr<LibArt>>;
        fn verify(self: &LibArt, dex: &[u8]) -> Result<()>;
    }
}

pub struct Verifier(cxx::UniquePtr<ffi::LibArt>);

impl Verifier {
    /// Loads libart from where Debian installs it. An error says what is missing.
    pub fn load() -> Result<Verifier, String> {
        Verifier::load_from(&format!("/usr/lib/{ARCH}-linux-gnu/android"))
    }

    fn load_from(folder: &str) -> Result<Verifier, String> {
        cxx::let_cxx_string!(folder = folder);
        ffi::load(&folder).map(Verifier).map_err(|error| {
            format!("cannot load ART's verifier: {error}. Install Debian 12's android-libart")
        })
    }

    /// Checks a whole dex file, but not the types in its code. An error is ART's own message.
    pub fn verify(&self, dex: &[u8]) -> Result<(), String> {
        self.0.verify(dex).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests;
