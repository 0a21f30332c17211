//! The `dexhone` command, run as a user runs it, on inputs made from `samples/hello.dex`.

mod archives;
mod bad_input;
mod bisect;
mod bundles;
mod diff;
mod exclusions;
mod inspect;
mod make;
mod manners;
mod mapping;
mod options;
mod outputs;
mod pipeline;
mod profiles;
mod rules;
mod sandbox;
mod signing;
mod size_budget;
