//! Runs programs on ART before and after Dexhone. `docs/testing.md` says how to add one.

mod allocation;
mod cases;
mod closed_world;
mod compile;
mod frames;
mod fuzz;
mod gain;
mod generated;
mod judge;
mod judge_tests;
mod mode;
mod modules;
mod optimize;
mod program;
mod recompile;
mod release;
mod retrace;
mod tools;

use libtest_mimic::{Arguments, Failed, Trial};
use std::process::ExitCode;
use std::sync::Arc;

type Result<T = ()> = std::result::Result<T, Failed>;

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    // The tests take turns with one JVM for compiling, and those that wait would leave cores idle.
    arguments.test_threads.get_or_insert(3 * rayon::current_num_threads());
    let mut trials = judge_tests::all();
    trials.extend(retrace::all());
    trials.extend(allocation::all());
    trials.extend([recompile::trial(), gain::trial()]);
    for program in program::on_disk().into_iter().chain(generated::all()).map(Arc::new) {
        for &build in &program.builds {
            let program = Arc::clone(&program);
            let name = format!("{}::{build}", program.name);
            trials.push(Trial::test(name, move || optimize::test(&program, build)));
        }
    }
    trials.extend(closed_world::all());
    trials.extend(modules::all());
    trials.extend(cases::all());
    trials.extend(fuzz::all());
    libtest_mimic::run(&arguments, trials).exit_code()
}
