//! From the optimized program to the output's files, and to all that has to fit them.
//!
//! | Module | Job |
//! |---|---|
//! | `slots`, `dex_files`, `guard` | which dex files there are, their bytes, and that they are no larger |
//! | `mappings` | the new lines, and the mapping that leads from them to the source |
//! | `profiles`, `builds`, `bundle` | baseline profiles, `r8.json`, and a bundle's other metadata |
//! | `crash_reporters` | ids in the app that still lead to the old mapping |
//! | `destination`, `signing` | where all that is written |
//! | `measure` | how large the app and its download have become |

pub mod builds;
pub mod bundle;
pub mod crash_reporters;
pub mod destination;
pub mod dex_files;
pub mod guard;
pub mod mappings;
pub mod measure;
pub mod output_file;
pub mod profiles;
mod signing;
mod slots;
