//! A panic in a pass costs an optimization and a warning, and not the build.
//!
//! Work on one method changes nothing until it is done, so `contain` just drops it. A
//! whole-program pass may have left the program in any state. A copy before each pass would tax
//! every run for what should never happen, so the run starts again instead, without that pass.

use std::panic::{self, AssertUnwindSafe};

use crate::error::Error;
use crate::report::Report;
use crate::transform::{PANICKED, Plan};

/// What a run does to its plan before it follows it.
pub type Revise<'r> = &'r dyn Fn(&mut Plan, &mut Report);

/// Runs a whole-program pass. A panic goes on to [`retry`], under the pass's name.
pub fn blame(pass: &'static str, work: impl FnOnce()) {
    if panic::catch_unwind(AssertUnwindSafe(work)).is_err() {
        panic::resume_unwind(Box::new(Blamed(pass)));
    }
}

struct Blamed(&'static str);

/// Repeats `run` until no pass panics. That ends, since each turn has a pass fewer.
pub fn retry<T>(run: impl Fn(Revise<'_>) -> Result<T, Error>) -> Result<T, Error> {
    let mut lost = Vec::new();
    loop {
        let revise = |plan: &mut Plan, report: &mut Report| {
            for group in &mut plan.groups {
                group.steps.retain(|step| !lost.contains(&step.name()));
            }
            for pass in &lost {
                report.warn(format!(
                    "the pass {pass} panicked, so the run started again without it. That is a \
                     fault of Dexhone's: please report it. --disable {pass} spares the first try"
                ));
            }
        };
        match panic::catch_unwind(AssertUnwindSafe(|| run(&revise))) {
            Ok(result) => return result,
            Err(payload) => match payload.downcast::<Blamed>() {
                Ok(blamed) => lost.push(blamed.0),
                Err(other) => panic::resume_unwind(other),
            },
        }
    }
}

/// One warning for all the methods that were reverted after a panic.
pub fn warn_of_methods(report: &mut Report) {
    let panics = report.reverted.iter().filter(|it| it.reason.ends_with(PANICKED));
    let methods: Vec<_> = panics.flat_map(|it| &it.methods).collect();
    let subject = match methods[..] {
        [] => return,
        [only] => only.clone(),
        [first, ..] => format!("{first} and {} more", methods.len() - 1),
    };
    report.warn(format!(
        "a pass panicked on {subject}, so the code there is less optimized. That is a fault of \
         Dexhone's: please report it"
    ));
}
