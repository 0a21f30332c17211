//! The part of what a program prints that has to stay the same.

use crate::frames::{Retracer, retraceable};

const FAILED_CLASS: [&str; 3] = ["InitializerError", "DefFoundError", "VerifyError"];

/// For the input and for the output. `mappings` are theirs, if the output has a new one.
pub fn views(mappings: Option<[String; 2]>) -> [impl Fn(&str) -> String; 2] {
    let mappings = mappings.map_or([None, None], |[old, new]| retraceable(old, new).map(Some));
    mappings.map(|mapping| {
        move |printed: &str| match &mapping {
            Some(mapping) => without_triggers(&Retracer::new(mapping).retrace(printed)),
            None => without_triggers(printed),
        }
    })
}

/// Drops the frames that have set off a class's initializer, or have met a class whose initializer
/// has failed. ART's interpreter shows a static method there that it has yet to enter, and compiled
/// code does not, so inlining may as well hide it. Below a class that has failed, ART throws a
/// `VerifyError` for one that it has yet to verify, with another as its cause for each in between.
fn without_triggers(printed: &str) -> String {
    let shorten = |trace: &str| {
        let frames = match trace.split_once(".<clinit>:") {
            _ if FAILED_CLASS.iter().any(|it| trace.contains(it)) => 0,
            Some((above, _)) => above.matches(" at ").count(),
            None => usize::MAX - 1,
        };
        trace.trim_end().split(" at ").take(1 + frames).collect::<Vec<_>>().join(" at ")
    };
    let line =
        |line: &str| line.split(" caused by ").map(shorten).collect::<Vec<_>>().join(" caused by ");
    let line = |it| line(it).replace(" caused by java.lang.VerifyError", "");
    printed.lines().map(|it| line(it) + "\n").collect()
}
