//! The `dexhone` command, run as a user runs it, on inputs made from `samples/hello.dex`.

mod archives;
mod bad_input;
mod bundles;
mod diff;
mod inspect;
mod make;
mod mapping;
mod options;
mod outputs;
mod pipeline;
mod profiles;
mod rules;
mod sandbox;
mod signing;
