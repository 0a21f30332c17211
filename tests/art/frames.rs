//! Retraces the frames in what `support.Trace` prints, with Sentry's retracer.

use proguard::{
    ProguardMapper, ProguardMapping, ProguardRecord, StackFrame, StackTrace, Throwable,
};
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::RangeInclusive;

/// Sentry takes line 0 for no line, where R8 means address 0. So that is looked up as this line.
const ZERO: usize = 1_000_000;
/// R8 gives no range to some lines. A retracer repeats such a line, whose number says nothing of the
/// source. It is looked up as this one, and shown as 0.
const SKIPPED: usize = 2_000_000;

/// The mappings of Dexhone's input and of its output, as a [`Retracer`] needs them.
pub fn retraceable(old: String, new: String) -> [String; 2] {
    // An output that is no smaller keeps R8's mapping.
    let before = with_address_zero(&old);
    [before.clone(), if new == old { before } else { new }]
}

/// R8's mapping, with a copy at [`ZERO`] of each range that starts at 0.
fn with_address_zero(mapping: &str) -> String {
    let (mut out, mut copies, mut is_copied) = (String::new(), String::new(), false);
    for line in mapping.lines() {
        if let Some((last, rest)) = line.strip_prefix("    0:").and_then(|it| it.split_once(':')) {
            writeln!(copies, "    {ZERO}:{}:{rest}", ZERO + last.parse::<usize>().unwrap())
                .unwrap();
            is_copied = true;
        } else if !line.trim_start().starts_with('#') {
            is_copied = false;
            if !line.starts_with(' ') {
                out += &std::mem::take(&mut copies);
            }
        } else if is_copied {
            writeln!(copies, "{line}").unwrap();
        }
        writeln!(out, "{line}").unwrap();
    }
    out + &copies
}

pub struct Retracer<'m> {
    mapper: ProguardMapper<'m>,
    /// By the names of class and method in the dex.
    ranges: HashMap<(&'m str, &'m str), Vec<RangeInclusive<usize>>>,
}

impl<'m> Retracer<'m> {
    pub fn new(mapping: &'m str) -> Self {
        let (mut ranges, mut class) = (HashMap::<_, Vec<_>>::new(), "");
        for record in ProguardMapping::new(mapping.as_bytes()).iter().flatten() {
            match record {
                ProguardRecord::Class { obfuscated, .. } => class = obfuscated,
                ProguardRecord::Method { obfuscated, line_mapping: Some(lines), .. } => {
                    let range = lines.startline.unwrap_or(0)..=lines.endline.unwrap_or(usize::MAX);
                    ranges.entry((class, obfuscated)).or_default().push(range);
                }
                _ => {}
            }
        }
        Retracer { mapper: ProguardMapper::from(mapping), ranges }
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
                let line = frame.line().filter(|&it| it != SKIPPED).unwrap_or(0);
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
        let ranges = self.ranges.get(&(class, method));
        if line > 0 && ranges.is_some_and(|all| !all.iter().any(|it| it.contains(&line))) {
            return Some(StackFrame::new(class, method, SKIPPED));
        }
        let copy = StackFrame::new(class, method, ZERO);
        let has_copy = line == 0
            && self.mapper.remap_frame(&copy).any(|it| it.line().is_some_and(|it| it < ZERO));
        Some(if has_copy { copy } else { StackFrame::new(class, method, line) })
    }
}
