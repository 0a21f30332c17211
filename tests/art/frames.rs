//! Retraces the frames in what `support.Trace` prints, with Sentry's retracer.

use proguard::{ProguardMapper, StackFrame, StackTrace, Throwable};
use std::fmt::Write;

pub struct Retracer<'m> {
    mapper: ProguardMapper<'m>,
    is_from_r8: bool,
}

impl<'m> Retracer<'m> {
    pub fn new(mapping: &'m str, is_from_r8: bool) -> Self {
        Retracer { mapper: ProguardMapper::from(mapping), is_from_r8 }
    }

    pub fn retrace(&self, printed: &str) -> String {
        printed.lines().map(|line| self.line(line) + "\n").collect()
    }

    /// A throwable is its class, perhaps a message, and then ` at CLASS.METHOD:LINE` for each frame.
    fn line(&self, line: &str) -> String {
        let (mut out, mut thrown) = (String::new(), "");
        let words: Vec<_> = line.split(' ').collect();
        let mut rest = &words[..];
        while let Some((word, after)) = rest.split_first() {
            let pairs =
                rest.chunks_exact(2).map_while(|it| self.frame(it[1]).filter(|_| it[0] == "at"));
            let frames: Vec<_> = pairs.collect();
            if frames.is_empty() {
                thrown = if word.contains('.') { word.trim_end_matches(':') } else { thrown };
                out.extend([word, " "]);
                rest = after;
                continue;
            }
            rest = &rest[2 * frames.len()..];
            let trace = StackTrace::new(Some(Throwable::new(thrown)), frames);
            let trace = self.mapper.remap_stacktrace_typed(&trace);
            for frame in trace.frames().iter().filter(|it| !it.method_synthesized()) {
                let line = frame.line().unwrap_or(0);
                write!(out, "at {}.{}:{line} ", frame.class(), frame.method()).unwrap();
            }
        }
        out
    }

    fn frame<'w>(&self, word: &'w str) -> Option<StackFrame<'w>> {
        let (name, line) = word.rsplit_once(':')?;
        let (class, method) = name.rsplit_once('.')?;
        // The line of a native method is negative.
        let line = line.parse::<isize>().ok()?.max(0).unsigned_abs();
        // Sentry loses address 0 in a longer range of R8's. Address 1 is in that range too.
        let frame = StackFrame::new(class, method, line);
        let has_no_line = |it: StackFrame<'_>| it.line().unwrap_or(0) == 0;
        let is_lost =
            line == 0 && self.is_from_r8 && self.mapper.remap_frame(&frame).all(has_no_line);
        Some(if is_lost { StackFrame::new(class, method, 1) } else { frame })
    }
}
