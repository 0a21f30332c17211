//! The sorted tables of strings, types, prototypes, fields and methods, each keyed by its text.

use super::parse::{Class, Line};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Ids {
    /// With their escapes.
    pub strings: Table,
    pub types: Table,
    pub protos: Table,
    pub fields: Table,
    pub methods: Table,
}

#[derive(Default)]
pub struct Table {
    pub sorted: Vec<String>,
    indexes: FxHashMap<String, u32>,
}

impl Table {
    pub fn index(&self, text: &str) -> u32 {
        self.indexes[text]
    }

    fn add(&mut self, text: &str) -> bool {
        !self.indexes.contains_key(text) && self.indexes.insert(text.into(), 0).is_none()
    }

    fn sort<K: Ord>(&mut self, key: impl Fn(&str) -> K) {
        self.sorted = self.indexes.keys().cloned().collect();
        self.sorted.sort_by_cached_key(|it| key(it));
        self.indexes = self.sorted.iter().cloned().zip(0..).collect();
    }
}

impl Ids {
    pub fn new(classes: &[Class<'_>]) -> Ids {
        let mut ids = Ids::default();
        for class in classes {
            ids.strings.add(class.source);
            let types = [class.descriptor, class.superclass].into_iter();
            types.chain(class.interfaces.iter().copied()).for_each(|it| ids.add(it));
            for member in class.fields.iter().chain(&class.methods) {
                ids.add(&member.reference);
                member
                    .value
                    .into_iter()
                    .filter(|it| it.starts_with('"'))
                    .for_each(|it| ids.add(it));
                for line in &member.code {
                    match *line {
                        Line::Instruction { opcode, operand, .. }
                            if opcode.format.ends_with('c') =>
                        {
                            ids.add(operand);
                        }
                        Line::Catch(Some(class), _) => ids.add(class),
                        _ => {}
                    }
                }
            }
        }
        let Ids { strings, types, protos, fields, methods } = &mut ids;
        strings.sort(utf16);
        types.sort(|it| strings.index(it));
        protos.sort(|it| {
            let (params, returns) = split_proto(it);
            (types.index(returns), Vec::from_iter(params.iter().map(|it| types.index(it))))
        });
        for (table, tails) in [(fields, &*types), (methods, &*protos)] {
            table.sort(|it| {
                let [class, name, tail] = split_member(it);
                [types.index(class), strings.index(name), tails.index(tail)]
            });
        }
        ids
    }

    /// The index of a quoted string, a type, a field or a method.
    pub fn index(&self, operand: &str) -> u32 {
        match operand.strip_prefix('"') {
            Some(rest) => self.strings.index(&rest[..rest.len() - 1]),
            None if operand.contains('(') => self.methods.index(operand),
            None if operand.contains(':') => self.fields.index(operand),
            None => self.types.index(operand),
        }
    }

    fn add(&mut self, operand: &str) {
        if let Some(rest) = operand.strip_prefix('"') {
            self.strings.add(&rest[..rest.len() - 1]);
        } else if operand.contains('>') {
            let table = if operand.contains('(') { &mut self.methods } else { &mut self.fields };
            if table.add(operand) {
                let [class, name, tail] = split_member(operand);
                self.strings.add(name);
                self.add(class);
                self.add(tail);
            }
        } else if operand.starts_with('(') {
            if self.protos.add(operand) {
                let (params, returns) = split_proto(operand);
                self.strings.add(&shorty(operand));
                params.into_iter().chain([returns]).for_each(|it| self.add(it));
            }
        } else if self.types.add(operand) {
            self.strings.add(operand);
        }
    }
}

/// The class, the name, and the type or prototype.
pub fn split_member(reference: &str) -> [&str; 3] {
    let (class, member) = reference.split_once("->").expect("a member has a class");
    let (name, tail) = member.split_at(member.find(['(', ':']).expect("a member has a type"));
    [class, name, tail.trim_start_matches(':')]
}

pub fn split_proto(proto: &str) -> (Vec<&str>, &str) {
    let (mut rest, returns) = proto[1..].split_once(')').expect("parameters end");
    let mut params = Vec::new();
    while let Some(base) = rest.find(|it| it != '[') {
        let is_class = rest[base..].starts_with('L');
        let last = if is_class { rest.find(';').expect("a class's name ends") } else { base };
        params.push(&rest[..=last]);
        rest = &rest[last + 1..];
    }
    (params, returns)
}

pub fn shorty(proto: &str) -> String {
    let (params, returns) = split_proto(proto);
    [returns].iter().chain(&params).map(|it| if it.len() > 1 { "L" } else { it }).collect()
}

/// The only escape is `\u` with four digits.
pub fn utf16(text: &str) -> Vec<u16> {
    let mut parts = text.split("\\u");
    let mut units: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        units.push(u16::from_str_radix(&part[..4], 16).expect("an escape has four digits"));
        units.extend(part[4..].encode_utf16());
    }
    units
}
