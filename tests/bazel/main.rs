//! Builds `samples/bazel` and `cases/` with real Bazel, against the modules of `stand-ins/`.
//!
//! `BAZEL_VERSION=9` selects Bazel 9 in place of 7.

mod outputs;
mod pipeline;
mod release;
mod sample;
mod toggles;
#[expect(dead_code, reason = "the tests on ART need more tools")]
#[path = "../art/tools.rs"]
mod tools;
mod workspace;
mod zip_rule;

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Failed, Trial};
use workspace::Workspace;

type Result<T = ()> = std::result::Result<T, Failed>;
type Test = (&'static str, fn(&Workspace) -> Result);

fn main() -> ExitCode {
    // Starting Bazel and running R8 cost far more than any test, so all take turns in one workspace.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    let shared = Arc::new(OnceLock::new());
    let tests =
        [sample::TESTS, toggles::TESTS, pipeline::TESTS, zip_rule::TESTS, release::TESTS].concat();
    let trials = tests.into_iter().map(|(name, test)| {
        let shared = Arc::clone(&shared);
        Trial::test(name, move || {
            let workspace =
                shared.get_or_init(Workspace::create).as_ref().map_err(Failed::clone)?;
            workspace.set_toggles("")?;
            test(workspace)
        })
    });
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
