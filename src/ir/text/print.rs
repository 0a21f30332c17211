//! Prints a function.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use super::kind_name;
use crate::dex::{Names, Opcode, Operand};
use crate::ir::{Block, Cfg, Function, Inst, Kind, Op, Value};

impl Function {
    pub fn show(&self, names: &Names) -> impl Display {
        fmt::from_fn(move |f| Printer::new(names, self).write(f))
    }
}

struct Printer<'p, 'a> {
    names: &'p Names<'a>,
    func: &'p Function,
    cfg: Cfg,
    /// Given in the order of definition. A value that has none is printed as `undefined`.
    numbers: SecondaryMap<Value, Option<usize>>,
}

impl<'p, 'a> Printer<'p, 'a> {
    fn new(names: &'p Names<'a>, func: &'p Function) -> Self {
        let cfg = Cfg::of(func);
        let results = cfg.order().iter().flat_map(|&block| {
            let phis = func[block].phis.iter().map(|phi| phi.result);
            phis.chain(func[block].insts.iter().filter_map(|&inst| func[inst].result))
        });
        let mut numbers = func.value_map(None);
        let mut next = 0..;
        for value in func.params.iter().copied().chain(results) {
            numbers[value] = numbers[value].or_else(|| next.next());
        }
        Printer { names, func, cfg, numbers }
    }

    fn write(&self, f: &mut Formatter) -> fmt::Result {
        let func = self.func;
        write!(
            f,
            "{} {}",
            if func.has_receiver { "instance" } else { "static" },
            self.names.show(func.method)
        )?;
        write_list(f, "", func.params.iter().map(|&param| self.value(param)))?;
        for &block in self.cfg.order() {
            write!(f, "\n{}:", self.block(block))?;
            for phi in &func[block].phis {
                self.write_result(f, Some(phi.result))?;
                let input = |&pred: &Block| {
                    format!("{}: {}", self.block(pred), self.value(phi.input(pred)))
                };
                write_list(f, "phi", self.cfg.preds(block).iter().map(input))?;
            }
            func[block].insts.iter().try_for_each(|&inst| self.write_inst(f, inst))?;
            for (keyword, blocks) in
                [(" ->", &func[block].succs[..]), (" catch", &func[block].handlers)]
            {
                if !blocks.is_empty() {
                    write_list(f, keyword, blocks.iter().map(|&block| self.block(block)))?;
                }
            }
        }
        writeln!(f)
    }

    fn write_inst(&self, f: &mut Formatter, inst: Inst) -> fmt::Result {
        let (func, data) = (self.func, &self.func[inst]);
        self.write_result(f, data.result)?;
        let mut operands: Vec<String> =
            func.args(inst).iter().map(|&arg| self.value(arg)).collect();
        let instruction = func.instruction(self.names, data.op);
        let name = match (data.op, &instruction) {
            (Op::Catch(class), _) => {
                operands.extend(class.map(|class| self.names.show(class).to_string()));
                "catch"
            }
            (Op::Switch(keys), _) => {
                operands.extend(func.keys[keys].iter().map(i32::to_string));
                "switch"
            }
            (Op::InitClass(_), _) => "init-class",
            (Op::Copy, _) => "copy",
            (_, None) => "return",
            (_, Some((action, _))) => {
                let names = Opcode::encodings(*action).iter().map(|opcode| opcode.name());
                names.min_by_key(|name| name.len()).unwrap_or("?")
            }
        };
        let operand = instruction.map(|it| it.1).filter(|operand| *operand != Operand::None);
        operands.extend(operand.map(|operand| match operand {
            // The comment that dex code gets here would hide the line.
            Operand::CallSite(site) => site.to_string(),
            other => other.show(self.names).to_string(),
        }));
        write_list(f, name, operands.into_iter())?;
        let (frames, line) = (&self.func.frames, data.position.line);
        if let Some(lines) = frames.outline_call(line) {
            return write!(f, " # outlined from {lines:?}");
        }
        if let Some(own) = frames.own_line(line).filter(|&line| line != 0) {
            write!(f, " @{own}")?;
        }
        for (depth, frame) in frames.stack(line).enumerate() {
            let check = if frame.checks_receiver { " and its null check" } else { "" };
            let separator = if depth == 0 { " #" } else { "," };
            write!(f, "{separator} {}@{}{check}", self.names.show(frame.method), frame.line)?;
        }
        Ok(())
    }

    fn write_result(&self, f: &mut Formatter, result: Option<Value>) -> fmt::Result {
        f.write_str("\n    ")?;
        result.map_or(Ok(()), |it| {
            write!(f, "{}:{} = ", self.value(it), kind_name(self.func.kind(it)))
        })
    }

    fn block(&self, block: Block) -> String {
        format!("b{}", self.cfg.index(block))
    }

    fn value(&self, value: Value) -> String {
        let Some(bits) = self.func.bits(value) else {
            return self.numbers[value].map_or("undefined".into(), |number| format!("v{number}"));
        };
        let (float, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
        match self.func.kind(value) {
            Kind::Int => bits.to_string(),
            Kind::Long => format!("{bits}L"),
            Kind::Float if float.is_nan() => format!("{:#x}:float", bits as u32),
            Kind::Float => format!("{float:?}f"),
            Kind::Double if double.is_nan() => format!("{bits:#x}:double"),
            Kind::Double => format!("{double:?}d"),
            Kind::Ref => "null".into(),
        }
    }
}

fn write_list(f: &mut Formatter, head: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    f.write_str(head)?;
    items
        .enumerate()
        .try_for_each(|(index, item)| write!(f, "{} {item}", if index == 0 { "" } else { "," }))
}
