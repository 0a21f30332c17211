//! Parses a function. A value may have any name that starts with `v` and may be defined more than
//! once, a block may have any name, and `#` starts a comment. Nothing is verified.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kind_name;
use crate::dex::{Action, Names, Opcode, ParseError, tokens};
use crate::ir::{Block, Function, Kind, Op, Phi, Value};

pub fn parse(text: &str, names: &mut Names) -> Result<Function, ParseError> {
    let lines: Vec<_> =
        (1..).zip(text.lines()).map(|(line, text)| (line, text, tokens(text))).collect();
    let mut lines = lines.iter().filter(|line| !line.2.is_empty());
    let error =
        |&(line, text, _): &(usize, &str, _)| ParseError { line, text: text.trim().to_owned() };
    let header = lines.next().ok_or(ParseError { line: 1, text: String::new() })?;
    let mut parser = Parser::new(names, &header.2).ok_or_else(|| error(header))?;
    lines.clone().try_for_each(|line| parser.declare(&line.2).ok_or_else(|| error(line)))?;
    lines.try_for_each(|line| parser.statement(&line.2).ok_or_else(|| error(line)))?;
    Ok(parser.func)
}

struct Parser<'t, 'a> {
    names: &'t mut Names<'a>,
    func: Function,
    values: FxHashMap<&'t str, Value>,
    blocks: FxHashMap<&'t str, Block>,
    current: Block,
}

impl<'t, 'a> Parser<'t, 'a> {
    fn new(names: &'t mut Names<'a>, header: &[&'t str]) -> Option<Self> {
        let &[keyword @ ("static" | "instance"), method, ref params @ ..] = header else {
            return None;
        };
        let mut func = Function::new(names.parse_method(method)?, keyword == "instance");
        let kinds: Vec<Kind> =
            func.param_types(names).filter_map(|ty| Kind::of(names, ty)).collect();
        func.params = kinds.into_iter().map(|kind| func.add_value(kind)).collect();
        let values = params.iter().copied().zip(func.params.iter().copied()).collect();
        let (current, is_whole) = (func.entry, params.len() == func.params.len());
        is_whole.then(|| Parser { names, func, values, blocks: FxHashMap::default(), current })
    }

    /// Notes the block or value that a line defines, so that earlier lines can name it.
    fn declare(&mut self, tokens: &[&'t str]) -> Option<()> {
        match *tokens {
            [label] if let Some(name) = label.strip_suffix(':') => {
                let rank = self.blocks.len() as u32;
                let block = if rank == 0 { self.func.entry } else { self.func.add_block(rank) };
                self.blocks.insert(name, block).is_none().then_some(())
            }
            [result, "=", ..] => {
                let (name, kind) = result.split_once(':')?;
                let kind = Kind::ALL.into_iter().find(|&it| kind_name(it) == kind)?;
                let value = *self.values.entry(name).or_insert_with(|| self.func.add_value(kind));
                (self.func.kind(value) == kind).then_some(())
            }
            _ => Some(()),
        }
    }

    fn statement(&mut self, tokens: &[&str]) -> Option<()> {
        match *tokens {
            [label] if let Some(name) = label.strip_suffix(':') => {
                self.current = self.block(name)?
            }
            [result, "=", "phi", ref inputs @ ..] => {
                let result = self.value(result.split_once(':')?.0)?;
                let input = |pair: &[&str]| {
                    Some((self.block(pair[0].strip_suffix(':')?)?, self.value(pair.get(1)?)?))
                };
                let inputs = inputs.chunks(2).map(input).collect::<Option<_>>()?;
                self.func[self.current].phis.push(Phi { result, inputs });
            }
            [result, "=", name, ref rest @ ..] => {
                let result = self.value(result.split_once(':')?.0)?;
                self.instruction(Some(result), name, rest)?;
            }
            _ => self.instruction(None, tokens[0], &tokens[1..])?,
        }
        Some(())
    }

    fn instruction(&mut self, result: Option<Value>, name: &str, mut rest: &[&str]) -> Option<()> {
        let mut take_blocks = |keyword| -> Option<SmallVec<[Block; 2]>> {
            let (head, tail) =
                rest.split_at(rest.iter().position(|&it| it == keyword).unwrap_or(rest.len()));
            rest = head;
            tail.iter().skip(1).map(|name| self.block(name)).collect()
        };
        let (handlers, succs) = (take_blocks("catch")?, take_blocks("->")?);
        let mut line = 0;
        if let [head @ .., last] = rest
            && let Some(number) = last.strip_prefix('@')
        {
            (line, rest) = (number.parse().ok()?, head);
        }
        // The numbers after these operations' one operand are keys and elements.
        let most = if matches!(name, "switch" | "fill-array-data") { 1 } else { rest.len() };
        let args: Vec<Value> =
            rest.iter().take(most).map_while(|token| self.value(token)).collect();
        let op = self.operation(name, &rest[args.len()..])?;
        let inst = self.func.append(self.current, op, &args, result);
        self.func[inst].position.line = line;
        self.func[self.current].succs.extend(succs);
        self.func[self.current].handlers.extend(handlers);
        Some(())
    }

    fn operation(&mut self, name: &str, operand: &[&str]) -> Option<Op> {
        Some(match (name, operand) {
            ("copy", []) => Op::Copy,
            ("goto", []) => Op::Goto,
            ("return", []) => Op::Return,
            ("throw", []) => Op::Throw,
            ("catch", []) => Op::Catch(None),
            ("catch", [class]) => Op::Catch(Some(self.names.parse_type(class)?)),
            ("init-class", [field]) => Op::InitClass(self.names.parse_field(field)?),
            ("switch", keys) => {
                let keys = keys.iter().map(|key| key.parse().ok()).collect::<Option<_>>()?;
                Op::Switch(self.func.keys.push(keys))
            }
            _ => {
                let opcode = Opcode::from_name(name)?;
                if let (Action::If(condition), []) = (opcode.action(), operand) {
                    return Some(Op::If(condition));
                }
                let operand = self.names.parse_operand(opcode, operand)?;
                self.func.operation(opcode.action(), &operand)?
            }
        })
    }

    fn block(&self, name: &str) -> Option<Block> {
        self.blocks.get(name).copied()
    }

    fn value(&mut self, token: &str) -> Option<Value> {
        let hex = |digits: &str| u64::from_str_radix(digits.strip_prefix("0x")?, 16).ok();
        let (kind, bits) =
            match (token.split_once(':'), token.split_at_checked(token.len().checked_sub(1)?)) {
                _ if token.starts_with('v') => return self.values.get(token).copied(),
                _ if token == "null" => (Kind::Ref, 0),
                (Some((digits, "float")), _) => (Kind::Float, (hex(digits)? as i32).into()),
                (Some((digits, "double")), _) => (Kind::Double, hex(digits)? as i64),
                (_, Some((number, "L"))) => (Kind::Long, number.parse().ok()?),
                (_, Some((number, "f"))) => {
                    (Kind::Float, (number.parse::<f32>().ok()?.to_bits() as i32).into())
                }
                (_, Some((number, "d"))) => {
                    (Kind::Double, number.parse::<f64>().ok()?.to_bits() as i64)
                }
                _ => (Kind::Int, token.parse::<i32>().ok()?.into()),
            };
        Some(self.func.constant(kind, bits))
    }
}
