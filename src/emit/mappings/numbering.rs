//! The new lines, chosen to take the fewest bytes while every frame has one meaning.
//!
//! | Debug item | Line | Bytes |
//! |---|---|---|
//! | none | the address | none |
//! | shared | the method's first line plus the address | one for each address, once in a file |
//! | its own | the method's first line plus the number of the run | about one for each run |
//!
//! A frame names a method without its signature, so overloads divide their lines among them. One
//! starts at 0 or 1. The others start at multiples of [`BLOCK`], which lets the second overloads
//! of all classes share an item, and the third ones another.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::origin::{Sources, outline_call};
use crate::codegen::Devices;
use crate::dex::{Access, Class, Code, LineTable, Method, MethodId, Names, ThrowSite};
use crate::mapping::Span;

const BLOCK: u32 = 1000;

/// The stacks of all methods would take more memory than their text, so it keeps none.
pub struct Numbered<'o> {
    pub method: &'o Method<'o>,
    pub is_outline: bool,
    pub sites: Vec<ThrowSite>,
    pub runs: Vec<Run>,
    pub table: Option<LineTable>,
    first_line: u32,
    /// Whether the line rises with the address, and not with the run.
    by_address: bool,
}

/// Neighbouring sites that stand for the same frames.
pub struct Run {
    pub sites: Range<usize>,
    /// What the sites call, if the stack says that they call an outline.
    pub outline: Option<MethodId>,
}

/// The result is in the order of the class's methods. Each that needs a debug item has its own.
pub fn number<'o>(
    sources: Sources<'_>,
    class: &'o Class<'o>,
    devices: Devices,
) -> Vec<Numbered<'o>> {
    let (names, can_hide_source_file) = (sources.names(), sources.can_hide_source_file(class));
    let mut methods: Vec<_> = class.methods.iter().map(|it| Numbered::new(sources, it)).collect();
    let name = |it: &Numbered<'_>| names.method(it.method.id).name;
    let mut sorted: Vec<_> = methods.iter_mut().collect();
    // The overload whose own table would be longest gets the cheapest lines.
    sorted.sort_by_key(|it| (name(it), std::cmp::Reverse(it.runs.len())));
    for overloads in sorted.chunk_by_mut(|left, right| name(left) == name(right)) {
        let first = &overloads[0];
        let had_item = first.method.code.as_ref().is_some_and(|code| code.debug_item().is_some());
        let needs_no_line = overloads.len() == 1 && first.has_one_meaning();
        // The frame of a native method has no line, and retracers take that for line 0.
        let is_bare = overloads.iter().all(|it| !it.method.access.contains(Access::NATIVE))
            && (!had_item
                || can_hide_source_file && (devices.show_addresses_as_lines() || needs_no_line));
        let mut line = u32::from(!is_bare);
        for method in overloads.iter_mut().filter(|it| !it.runs.is_empty()) {
            method.start_at(names, line);
            line = method.end().next_multiple_of(BLOCK);
        }
    }
    methods
}

/// Replaces the own tables of one file's methods by shared ones, where that saves bytes.
pub fn share_tables<'m, 'o: 'm>(
    names: &Names<'_>,
    methods: impl Iterator<Item = &'m mut Numbered<'o>>,
) {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for method in methods.filter(|method| method.table.is_some()) {
        let parameters = names.parameter_count(method.method.id);
        alike.entry((method.first_line, parameters)).or_default().push(method);
    }
    for ((first_line, parameters), mut methods) in alike {
        // The shared table must reach the last site of all that use it, so the longest opt out.
        methods.sort_by_key(|method| std::cmp::Reverse(method.last_address()));
        let empty = LineTable::by_address(first_line, 0, parameters).bytes();
        let (mut own, mut own_bytes) = (FxHashSet::default(), 0);
        let mut costs = Vec::with_capacity(methods.len() + 1);
        for method in &methods {
            costs.push(own_bytes + empty + method.last_address() as usize);
            let is_new = |table: &&LineTable| own.insert((*table).clone());
            own_bytes += method.table.as_ref().filter(is_new).map_or(0, LineTable::bytes);
        }
        costs.push(own_bytes);
        let opting_out = (0..costs.len()).min_by_key(|&count| costs[count]).unwrap_or(0);
        let sharing = &mut methods[opting_out..];
        let Some(longest) = sharing.first() else { continue };
        let table = LineTable::by_address(first_line, longest.last_address(), parameters);
        for method in sharing {
            (method.table, method.by_address) = (Some(table.clone()), true);
        }
    }
}

impl<'o> Numbered<'o> {
    fn new(sources: Sources<'_>, method: &'o Method<'o>) -> Self {
        let origin = sources.method(method);
        let sites = method.code.as_ref().map(Code::throw_sites).unwrap_or_default();
        let stacks = origin.stacks(sites.iter().map(|site| site.line));
        let is_outline = origin.is_outline();
        let mut runs: Vec<Run> = Vec::new();
        for (index, site) in sites.iter().enumerate() {
            let stack = &stacks[&site.line];
            let outline = outline_call(stack).and(site.callee);
            // An outline's callers give each of its lines a meaning of their own.
            let continues = |run: &&mut Run| {
                let previous = sites[index - 1].line;
                run.outline == outline
                    && (previous == site.line || !is_outline && stacks[&previous] == *stack)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.sites.end += 1,
                None => runs.push(Run { sites: index..index + 1, outline }),
            }
        }
        runs.shrink_to_fit();
        Numbered { method, is_outline, sites, runs, table: None, first_line: 0, by_address: true }
    }

    /// Whether a frame can be retraced without its line.
    fn has_one_meaning(&self) -> bool {
        matches!(&self.runs[..], [Run { outline: None, .. }]) && !self.is_outline
    }

    /// Only code without a debug item starts at line 0.
    fn start_at(&mut self, names: &Names<'_>, first_line: u32) {
        (self.first_line, self.by_address) = (first_line, first_line == 0);
        if first_line > 0 {
            // A stack that overflows on entry shows address 0, which must not pass for an overload.
            let entry = (self.sites[0].address > 0).then_some((0, first_line));
            let lines = self.lines().map(|(site, line)| (site.address, line));
            let parameters = names.parameter_count(self.method.id);
            self.table = Some(LineTable::new(entry.into_iter().chain(lines), parameters));
        }
    }

    /// Each site with its new line.
    pub fn lines(&self) -> impl Iterator<Item = (ThrowSite, u32)> {
        self.runs.iter().zip(0..).flat_map(move |(run, number)| {
            self.sites[run.sites.clone()].iter().map(move |&site| {
                (site, self.first_line + if self.by_address { site.address } else { number })
            })
        })
    }

    /// A line of the method's present code that stands for the run's frames.
    pub fn old_line(&self, run: &Run) -> u32 {
        self.sites[run.sites.start].line
    }

    /// The new lines of a run. Together the runs cover all of the code.
    pub fn span(&self, run: usize) -> Span {
        if !self.by_address {
            return Span::at(self.first_line + run as u32);
        }
        let start = |run: &Run| self.first_line + self.sites[run.sites.start].address;
        Span {
            first: if run == 0 { self.first_line } else { start(&self.runs[run]) },
            last: self.runs.get(run + 1).map_or(self.end(), start) - 1,
        }
    }

    /// Whether the device shows addresses, or else no line at all.
    pub fn is_bare(&self) -> bool {
        self.table.is_none() && !self.runs.is_empty()
    }

    /// The first line after those that the method may take.
    pub fn end(&self) -> u32 {
        self.first_line + self.method.code.as_ref().map_or(0, Code::units) as u32
    }

    fn last_address(&self) -> u32 {
        self.sites.last().map_or(0, |site| site.address)
    }
}
