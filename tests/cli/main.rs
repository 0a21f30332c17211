//! The `dexhone` command, run as a user runs it, on inputs made from `samples/hello.dex`.

mod archives;
mod bad_input;
mod bisect;
mod build_dir;
mod bundles;
#[cfg(target_os = "linux")]
mod commit;
mod diff;
mod evidence;
mod exclusions;
mod explain;
mod inspect;
mod limits;
mod make;
mod manners;
mod mapping;
mod options;
mod outputs;
mod page;
mod parts;
mod pipeline;
mod profiles;
mod released;
mod report;
mod rules;
mod sandbox;
mod signing;
mod size_budget;
