//! A [`Body`] as text, close to smali:
//!
//! ```text
//! .registers 3
//! .ins 1
//! :L0
//!     .line 7
//!     invoke-static {v2}, La/B;->parse(Ljava/lang/String;)I
//! :L1
//!     move-result v0
//!     sparse-switch v0, {1 -> :L4, 20 -> :L4}
//!     fill-array-data v1, 2 [1, -1]
//! :L4
//!     return v0
//! .catch Ljava/lang/Exception; {:L0 .. :L1} :L4
//! .catchall {:L0 .. :L1} :L4
//! ```
//!
//! A label is the index of its instruction. Payloads stand in line, and an array's follows the
//! width of its elements. Lines are given only where a stack trace can show them.

use std::fmt::{self, Display, Formatter, Write};

use super::{Action, ArrayData, Body, Format, Insn, Names, Operand, StringId, mutf8};

impl Body {
    pub fn show(&self, names: &Names<'_>) -> impl Display {
        fmt::from_fn(move |f| write_body(f, names, self))
    }
}

impl Insn {
    pub fn show(&self, names: &Names<'_>) -> impl Display {
        fmt::from_fn(move |f| write_insn(f, names, self))
    }
}

impl Operand {
    pub fn show(&self, names: &Names<'_>) -> impl Display {
        fmt::from_fn(move |f| write_operand(f, names, self))
    }
}

impl Names<'_> {
    /// The string as a Java literal in ASCII, which loses nothing, not even a lone surrogate.
    pub fn quoted(&self, id: StringId) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_char('"')?;
            for unit in mutf8::units(self.string(id)) {
                match u8::try_from(unit) {
                    Ok(b'\n') => f.write_str("\\n"),
                    Ok(b'\r') => f.write_str("\\r"),
                    Ok(b'\t') => f.write_str("\\t"),
                    Ok(byte @ (b'"' | b'\\')) => write!(f, "\\{}", char::from(byte)),
                    Ok(byte @ b' '..=b'~') => f.write_char(byte.into()),
                    _ => write!(f, "\\u{unit:04x}"),
                }?;
            }
            f.write_char('"')
        })
    }
}

fn write_body(f: &mut Formatter<'_>, names: &Names<'_>, body: &Body) -> fmt::Result {
    let mut labels: Vec<u32> = body.insns.iter().flat_map(Insn::targets).collect();
    for range in &body.tries {
        labels.extend([range.start, range.end]);
        labels.extend(range.catches.iter().map(|catch| catch.target));
    }
    labels.sort_unstable();
    let label = |f: &mut Formatter<'_>, index: usize| match labels.binary_search(&(index as u32)) {
        Ok(_) => writeln!(f, ":L{index}"),
        Err(_) => Ok(()),
    };

    writeln!(f, ".registers {}\n.ins {}", body.registers, body.ins)?;
    let mut line = 0;
    for (index, insn) in body.insns.iter().enumerate() {
        label(f, index)?;
        if insn.action().can_throw() && insn.line != line {
            line = insn.line;
            writeln!(f, "    .line {line}")?;
        }
        writeln!(f, "    {}", insn.show(names))?;
    }
    label(f, body.insns.len())?;
    for range in &body.tries {
        for catch in &range.catches {
            match catch.class {
                Some(class) => write!(f, ".catch {}", names.show(class)),
                None => write!(f, ".catchall"),
            }?;
            writeln!(f, " {{:L{} .. :L{}}} :L{}", range.start, range.end, catch.target)?;
        }
    }
    Ok(())
}

fn write_insn(f: &mut Formatter<'_>, names: &Names<'_>, insn: &Insn) -> fmt::Result {
    f.write_str(insn.opcode.name())?;
    let regs = |skipped| joined(&insn.regs[skipped..], |f, reg| write!(f, "v{reg}"));
    match (insn.opcode.format(), &insn.regs[..]) {
        (Format::F3rc | Format::F4rcc, [first, .., last]) => write!(f, " {{v{first} .. v{last}}}"),
        _ if insn.opcode.register_count().is_none() => write!(f, " {{{}}}", regs(0)),
        (Format::F12x, [first, second, _]) if first == second => write!(f, " {}", regs(1)),
        (_, []) => Ok(()),
        _ => write!(f, " {}", regs(0)),
    }?;
    if insn.operand != Operand::None {
        f.write_str(if insn.action() == Action::Goto { " " } else { ", " })?;
    }
    write_operand(f, names, &insn.operand)
}

fn write_operand(f: &mut Formatter<'_>, names: &Names<'_>, operand: &Operand) -> fmt::Result {
    match *operand {
        Operand::None => Ok(()),
        Operand::Literal(value) => write!(f, "{value}"),
        Operand::Target(target) => write!(f, ":L{target}"),
        Operand::Cases(ref cases) => {
            write!(f, "{{{}}}", joined(cases, |f, (key, target)| write!(f, "{key} -> :L{target}")))
        }
        Operand::ArrayData(ref data) => write_array(f, data),
        Operand::String(id) => write!(f, "{}", names.quoted(id)),
        Operand::Type(id) => write!(f, "{}", names.show(id)),
        Operand::Field(id) => write!(f, "{}", names.show(id)),
        Operand::Method(id) => write!(f, "{}", names.show(id)),
        Operand::Proto(id) => write!(f, "{}", names.show(id)),
        Operand::Polymorphic(id, proto) => write!(f, "{}, {}", names.show(id), names.show(proto)),
        Operand::MethodHandle(id) => write!(f, "{}", names.show(id)),
        Operand::CallSite(id) => {
            let site = names.call_site(id);
            let (name, proto) = (names.quoted(site.name), names.show(site.proto));
            write!(f, "{id}  # {name} {proto} by {}", names.show(site.bootstrap))
        }
    }
}

fn write_array(f: &mut Formatter<'_>, data: &ArrayData) -> fmt::Result {
    let elements = joined(data.bytes.chunks(data.width.max(1).into()), |f, bytes| {
        let sign = i64::from(bytes[bytes.len() - 1] as i8) >> 8;
        write!(f, "{}", bytes.iter().rfold(sign, |high, &low| high << 8 | i64::from(low)))
    });
    write!(f, "{} [{elements}]", data.width)
}

fn joined<I: IntoIterator + Clone>(
    items: I,
    write: impl Fn(&mut Formatter<'_>, I::Item) -> fmt::Result,
) -> impl Display {
    fmt::from_fn(move |f| {
        items.clone().into_iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            write(f, item)
        })
    })
}
