//! Reads what [`Body::show`] and [`Names::show`] write, so that tests can be text.
//!
//! Beyond what the printer writes, a label may have any name, `p0` is the first argument word,
//! numbers may be hexadecimal, and `#` starts a comment.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{
    Action, ArrayData, Body, CallSiteId, Catch, Dispatch, FieldId, FieldRef, Format, IdKind, Insn,
    MethodHandle, MethodHandleId, MethodId, MethodRef, Names, Opcode, Operand, Proto, ProtoId, Reg,
    StringId, Try, TypeId, is_descriptor, mutf8,
};

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("line {line}: cannot read `{text}`")]
pub struct ParseError {
    pub line: usize,
    pub text: String,
}

#[cfg(test)]
pub fn parse_body(text: &str, names: &mut Names<'_>) -> Result<Body, ParseError> {
    let lines = text.lines().map(str::trim).enumerate();
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let mut labels = FxHashMap::default();
    let mut count = 0;
    for (_, line) in lines.clone() {
        match line.as_bytes()[0] {
            b':' => drop(labels.insert(tokens(line)[0], count)),
            b'.' => {}
            _ => count += 1,
        }
    }
    let mut parser = Parser { names, labels, body: Body::default(), line: 0 };
    for (index, line) in lines {
        let error = || ParseError { line: index + 1, text: line.to_owned() };
        parser.statement(&tokens(line)).ok_or_else(error)?;
    }
    Ok(parser.body)
}

impl Names<'_> {
    /// What [`Operand::show`] writes, if it is no label.
    pub fn parse_operand(&mut self, opcode: Opcode, tokens: &[&str]) -> Option<Operand> {
        let labels = FxHashMap::default();
        Parser { names: self, labels, body: Body::default(), line: 0 }.operand(opcode, tokens)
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

struct Parser<'t, 'a> {
    names: &'t mut Names<'a>,
    labels: FxHashMap<&'t str, u32>,
    body: Body,
    line: u32,
}

impl Parser<'_, '_> {
    fn statement(&mut self, tokens: &[&str]) -> Option<()> {
        match *tokens {
            [label] if label.starts_with(':') => {}
            [".registers", count] => self.body.registers = count.parse().ok()?,
            [".ins", count] => self.body.ins = count.parse().ok()?,
            [".line", line] => self.line = line.parse().ok()?,
            [".catchall", start, "..", end, target] => self.catch(None, [start, end, target])?,
            [".catch", class, start, "..", end, target] => {
                let class = self.names.parse_type(class)?;
                self.catch(Some(class), [start, end, target])?;
            }
            _ => {
                let (name, operands) = tokens.split_first()?;
                let insn = self.insn(Opcode::from_name(name)?, operands)?;
                self.body.insns.push(insn);
            }
        }
        Some(())
    }

    fn label(&self, name: &str) -> Option<u32> {
        self.labels.get(name).copied()
    }

    fn catch(&mut self, class: Option<TypeId>, labels: [&str; 3]) -> Option<()> {
        let [start, end, target] = labels.map(|name| self.label(name));
        let (start, end, catch) = (start?, end?, Catch { class, target: target? });
        let tries = &mut self.body.tries;
        match tries.binary_search_by_key(&(start, end), |range| (range.start, range.end)) {
            Ok(at) => tries[at].catches.push(catch),
            Err(at) => tries.insert(at, Try { start, end, catches: smallvec![catch] }),
        }
        Some(())
    }

    fn register(&self, token: &str) -> Option<Reg> {
        match token.split_at_checked(1)? {
            ("v", number) => number.parse().ok(),
            ("p", number) => {
                self.body.registers.checked_sub(self.body.ins)?.checked_add(number.parse().ok()?)
            }
            _ => None,
        }
    }

    fn insn(&mut self, opcode: Opcode, tokens: &[&str]) -> Option<Insn> {
        let mut regs: SmallVec<_> = tokens.iter().map_while(|it| self.register(it)).collect();
        let mut rest = &tokens[regs.len()..];
        if let (&[first], ["..", last, tail @ ..]) = (&regs[..], rest) {
            regs = (first..=self.register(last)?).collect();
            rest = tail;
        }
        if opcode.format() == Format::F12x && opcode.register_count() == Some(3) && regs.len() == 2
        {
            regs.insert(0, regs[0]);
        }
        if opcode.register_count().is_some_and(|count| count != regs.len()) {
            return None;
        }
        Some(Insn { opcode, regs, operand: self.operand(opcode, rest)?, line: self.line })
    }

    fn operand(&mut self, opcode: Opcode, tokens: &[&str]) -> Option<Operand> {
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
