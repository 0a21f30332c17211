//! Dexhone makes Android dex smaller after R8 or D8.

// Removed once the driver uses every layer.
#![allow(dead_code, unused_imports)]

mod archive;
mod codegen;
mod dex;
mod program;
