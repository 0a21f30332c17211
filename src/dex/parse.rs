//! Reads what [`Names::show`] and [`Operand::show`] write, so that tests can be text.
//!
//! Beyond what the printer writes, numbers may be hexadecimal, and `#` starts a comment.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{
    Action, ArrayData, CallSiteId, Dispatch, FieldId, FieldRef, IdKind, MethodHandle,
    MethodHandleId, MethodId, MethodRef, Names, Opcode, Operand, Proto, ProtoId, StringId, TypeId,
    is_descriptor, mutf8,
};

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

impl Names<'_> {
    /// What [`Operand::show`] writes, if it is no label.
    pub fn parse_operand(&mut self, opcode: Opcode, tokens: &[&str]) -> Option<Operand> {
        Operands { names: self, labels: FxHashMap::default() }.parse(opcode, tokens)
    }

    /// `[La/B;`
    pub fn parse_type(&mut self, text: &str) -> Option<TypeId> {
        is_descriptor(text.as_bytes()).then(|| self.intern_descriptor(encode(text)))
    }

    /// `(ILa/B;)V`
    pub fn parse_proto(&mut self, text: &str) -> Option<ProtoId> {
        let (mut rest, returns) = text.strip_prefix('(')?.split_once(')')?;
        let mut params = Vec::new();
        while !rest.is_empty() {
            let element = rest.trim_start_matches('[');
            let length = if element.starts_with('L') { element.find(';')? + 1 } else { 1 };
            let (param, tail) = rest.split_at_checked(rest.len() - element.len() + length)?;
            params.push(self.parse_type(param)?);
            rest = tail;
        }
        let returns = self.parse_type(returns)?;
        Some(self.intern_proto(Proto { returns, params: params.into() }))
    }

    /// `La/B;->f:I`
    pub fn parse_field(&mut self, text: &str) -> Option<FieldId> {
        let (class, member) = text.split_once("->")?;
        let (name, ty) = member.split_once(':')?;
        let (class, ty) = (self.parse_type(class)?, self.parse_type(ty)?);
        let name = self.intern_string(encode(name));
        Some(self.intern_field(FieldRef { class, name, ty }))
    }

    /// `La/B;->m(I)V`
    pub fn parse_method(&mut self, text: &str) -> Option<MethodId> {
        let (class, member) = text.split_once("->")?;
        let (name, proto) = member.split_at(member.find('(')?);
        let (class, proto) = (self.parse_type(class)?, self.parse_proto(proto)?);
        let name = self.intern_string(encode(name));
        Some(self.intern_method(MethodRef { class, name, proto }))
    }

    /// `invoke-static@La/B;->m(I)V`
    pub fn parse_method_handle(&mut self, text: &str) -> Option<MethodHandleId> {
        let (kind, member) = text.split_once('@')?;
        let handle = match MethodHandle::KINDS.iter().position(|&name| name == kind)? as u16 {
            kind @ 0..=3 => MethodHandle::Field { kind, field: self.parse_field(member)? },
            kind => MethodHandle::Method { kind, method: self.parse_method(member)? },
        };
        Some(self.intern_method_handle(handle))
    }

    /// What [`Names::quoted`] writes, with its quotes.
    pub fn parse_quoted(&mut self, text: &str) -> Option<StringId> {
        let mut rest = text.strip_prefix('"')?.strip_suffix('"')?;
        let mut units = Vec::new();
        while let Some((plain, escape)) = rest.split_once('\\') {
            units.extend(plain.encode_utf16());
            let (unit, length) = match *escape.as_bytes().first()? {
                b'u' => (u16::from_str_radix(escape.get(1..5)?, 16).ok()?, 5),
                b'n' => (b'\n'.into(), 1),
                b'r' => (b'\r'.into(), 1),
                b't' => (b'\t'.into(), 1),
                byte @ (b'"' | b'\\') => (byte.into(), 1),
                _ => return None,
            };
            units.push(unit);
            rest = &escape[length..];
        }
        units.extend(rest.encode_utf16());
        Some(self.intern_string(mutf8::encode(units)))
    }
}

fn encode(text: &str) -> Vec<u8> {
    mutf8::encode(text.encode_utf16())
}

/// Splits at spaces, commas and braces, up to a comment. A quoted string is one token.
pub fn tokens(mut line: &str) -> Vec<&str> {
    let is_separator = |it: char| it.is_whitespace() || matches!(it, ',' | '{' | '}');
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start_matches(is_separator);
        let length = match line.as_bytes() {
            [] | [b'#', ..] => return tokens,
            [b'"', rest @ ..] => {
                let mut is_escaped = false;
                let end = rest.iter().position(|&byte| {
                    let is_end = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_end
                });
                end.map(|end| end + 2)
            }
            _ => line.find(is_separator),
        };
        let (token, rest) = line.split_at(length.unwrap_or(line.len()));
        tokens.push(token);
        line = rest;
    }
}

fn number(text: &str) -> Option<i64> {
    match text.split_once("0x") {
        Some(("", digits)) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        Some(("-", digits)) => 0i64.checked_sub_unsigned(u64::from_str_radix(digits, 16).ok()?),
        _ => text.parse().ok(),
    }
}

pub(super) struct Operands<'t, 'a> {
    pub names: &'t mut Names<'a>,
    pub labels: FxHashMap<&'t str, u32>,
}

impl Operands<'_, '_> {
    pub fn label(&self, name: &str) -> Option<u32> {
        self.labels.get(name).copied()
    }

    pub fn parse(&mut self, opcode: Opcode, tokens: &[&str]) -> Option<Operand> {
        let (names, format) = (&mut *self.names, opcode.format());
        Some(match (opcode.action(), opcode.id_kind(), tokens) {
            (Action::Invoke(Dispatch::Polymorphic), _, tokens) => {
                let [method, proto] = tokens else { return None };
                Operand::Polymorphic(names.parse_method(method)?, names.parse_proto(proto)?)
            }
            (_, Some(kind), [text]) => match kind {
                IdKind::String => Operand::String(names.parse_quoted(text)?),
                IdKind::Type => Operand::Type(names.parse_type(text)?),
                IdKind::Proto => Operand::Proto(names.parse_proto(text)?),
                IdKind::Field => Operand::Field(names.parse_field(text)?),
                IdKind::Method => Operand::Method(names.parse_method(text)?),
                IdKind::MethodHandle => Operand::MethodHandle(names.parse_method_handle(text)?),
                IdKind::CallSite => {
                    let index = text.strip_prefix("call_site")?.parse().ok()?;
                    let exists = index < names.count(kind);
                    Operand::CallSite(exists.then(|| CallSiteId::new(index))?)
                }
            },
            (Action::Switch, _, cases) => {
                let case = |case: &[&str]| match case {
                    [key, "->", label] => Some((number(key)?.try_into().ok()?, self.label(label)?)),
                    _ => None,
                };
                Operand::Cases(cases.chunks(3).map(case).collect::<Option<_>>()?)
            }
            (Action::FillArrayData, _, [width, elements @ ..]) => {
                let width: u16 = width.parse().ok()?;
                let mut bytes = Vec::new();
                let elements = elements.iter().map(|it| it.trim_matches(['[', ']']));
                for element in elements.filter(|it| !it.is_empty()) {
                    bytes.extend(number(element)?.to_le_bytes().get(..width.into())?);
                }
                Operand::ArrayData(Box::new(ArrayData { width, bytes: bytes.into() }))
            }
            (_, _, [text]) if format.has_literal() => Operand::Literal(number(text)?),
            (_, _, [label]) if format.has_offset() => Operand::Target(self.label(label)?),
            (_, None, []) if !format.has_literal() && !format.has_offset() => Operand::None,
            _ => return None,
        })
    }
}
