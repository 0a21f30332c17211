//! Reads what [`Body::show`] writes. A label may have any name, and `p0` is the first argument word.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::parse::{Operands, ParseError, tokens};
use super::{Body, Catch, Format, Insn, Names, Opcode, Reg, Try, TypeId};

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
    let mut parser =
        Parser { operands: Operands { names, labels }, body: Body::default(), line: 0 };
    for (index, line) in lines {
        let error = || ParseError { line: index + 1, text: line.to_owned() };
        parser.statement(&tokens(line)).ok_or_else(error)?;
    }
    Ok(parser.body)
}

struct Parser<'t, 'a> {
    operands: Operands<'t, 'a>,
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
                let class = self.operands.names.parse_type(class)?;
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

    fn catch(&mut self, class: Option<TypeId>, labels: [&str; 3]) -> Option<()> {
        let [start, end, target] = labels.map(|name| self.operands.label(name));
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
        Some(Insn { opcode, regs, operand: self.operands.parse(opcode, rest)?, line: self.line })
    }
}
