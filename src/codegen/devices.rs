//! The bugs of old Android releases that generated code must avoid. No other module knows an API
//! level.
//!
//! D8 and R8 work around the same bugs, with what looks like waste and does not survive lifting.
//! Each item names the bug as R8's `InternalOptions` does, or says that Redex found it.
//!
//! Some workarounds need no code here. No call becomes an `invoke-interface` or an `invoke-super`,
//! a call of `clone` stays in its class, and no method gets the locks of another.

use crate::dex::{
    Action, BinaryOp, Body, Comparison, Dispatch, Insn, MethodId, Names, Number, Operand, Storage,
    StringId, UnaryOp, Width,
};
use crate::program::IdLimits;

/// The devices that an app runs on: its minimum API level and every later one.
#[derive(Clone, Copy, Debug)]
pub struct Devices {
    min_api: u32,
}

/// A pattern that has no sure workaround. The method keeps its old code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Hazard {
    #[error("a constant between a float comparison and its branch")]
    ConstantAfterFloatCompare,
    #[error("a jump to a long multiplication and addition")]
    JumpToLongMultiplyAdd,
    #[error("a new String that moves before its constructor")]
    MovedNewString,
    #[error("many recursive calls in a method without a try")]
    WideRecursion,
}

impl Devices {
    pub fn new(min_api: u32) -> Devices {
        Devices { min_api }
    }

    /// `CanonicalizedCodeObjects`.
    pub fn can_share_code_items(self) -> bool {
        self.min_api >= 31
    }

    /// `NativeDexPcInsteadOfDebugInfo`: older releases show no line for code without a debug item.
    pub fn show_addresses_as_lines(self) -> bool {
        self.min_api >= 26
    }

    pub fn id_limits(self) -> IdLimits {
        IdLimits {
            // `TypeIdOver32KIssue`. Redex also saw reflection crash.
            types: (self.min_api < 26).then_some(1 << 15),
            // `FieldId65535Issue`: a small constructor can lose its store to the last field id.
            fields: (self.min_api < 36).then_some(65_535),
        }
    }

    /// `BugWithInlinedMethodsContainingUnsafe`.
    pub fn can_inline_unsafe_calls(self) -> bool {
        self.min_api >= 23
    }

    /// Redex: on Android 5, a soft failure behind a test of `SDK_INT` can turn hard in the caller.
    pub fn can_inline_version_checks(self) -> bool {
        self.min_api >= 23
    }

    /// `FilledNewArrayOfNonStringObjects`.
    pub fn can_fill_array_with_any_object(self) -> bool {
        self.min_api >= 24
    }

    /// `ThisJitCodeDebugging`.
    pub(super) fn can_reuse_receiver_register(self) -> bool {
        self.min_api >= 29
    }

    /// `ThisTypeVerifier`.
    pub(super) fn can_cast_receiver_in_place(self) -> bool {
        self.min_api >= 23
    }

    /// `ArtStringNewInit`.
    pub(super) fn can_move_new_string(self) -> bool {
        self.min_api >= 29
    }

    /// `SubTypesInFilledNewArray`.
    pub(super) fn can_fill_array_with_subtypes(self) -> bool {
        self.min_api >= 35
    }

    /// `ExceptionType`.
    pub(super) fn can_share_move_exception_between_classes(self) -> bool {
        self.min_api >= 29
    }

    /// `ExceptionTargetingLoopHeader`.
    pub(super) fn can_catch_at_loop_header(self) -> bool {
        self.min_api >= 23
    }

    /// Redex: Android 6's compiler mistranslates a block that is only a `goto`.
    pub(super) fn can_have_lone_goto(self) -> bool {
        self.min_api >= 24
    }

    /// `Mul2Addr`.
    pub(super) fn can_use_two_address_form(self, op: BinaryOp) -> bool {
        op != BinaryOp::Mul || self.min_api >= 23
    }

    /// Whether the result must stay clear of the operands' registers, short of being the very same
    /// pair.
    pub(super) fn result_must_not_overlap_operands(self, action: Action) -> bool {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        let safe_from = match action {
            // `LongToInt`.
            Action::Unary(UnaryOp::Convert(Number::Long, Number::Int)) => 23,
            // `OverlappingLongRegister`.
            Action::Binary(Add | Sub | And | Or | Xor, Number::Long) => 24,
            // `SameArrayAndResultRegisterInArrayGetWide`.
            Action::ArrayGet(Storage::Wide) => 28,
            _ => 0,
        };
        self.min_api < safe_from
    }

    /// Applies the workarounds that depend on the final instructions.
    ///
    /// `BoundsCheckElimination` needs none: a constant is always loaded, never copied, unless its
    /// register is above v255, which no load can name.
    pub(super) fn mend(
        self,
        names: &Names,
        method: MethodId,
        body: &mut Body,
    ) -> Result<(), Hazard> {
        if self.min_api < 23 && body.insns.windows(3).any(loads_constant_after_float_compare) {
            return Err(Hazard::ConstantAfterFloatCompare);
        }
        if self.min_api < 24 && jumps_to_long_multiply_add(body) {
            return Err(Hazard::JumpToLongMultiplyAdd);
        }
        if self.min_api < 24 && recurses_widely(method, body) {
            return Err(Hazard::WideRecursion);
        }
        if self.min_api < 23 && only_forwards_two_doubles(names, method, body) {
            body.registers += 1;
            body.insns.iter_mut().flat_map(|insn| &mut insn.regs).for_each(|reg| *reg += 1);
            let load = Insn::shortest(Action::Const, &[0], Operand::Literal(0));
            insert(body, 0, load.expect("const/4 takes v0"));
        }
        if self.min_api < 29 {
            separate(body, tests_copy_into_its_source);
        }
        Ok(())
    }
}

/// Puts a `nop` between any two instructions that must not be neighbours.
pub(super) fn separate(body: &mut Body, clash: impl Fn(&Insn, &Insn) -> bool) {
    for index in (1..body.insns.len()).rev() {
        if clash(&body.insns[index - 1], &body.insns[index]) {
            insert(body, index as u32, nop());
        }
    }
}

/// Starts the body with this many `nop`s.
pub fn pad(body: &mut Body, count: usize) {
    (0..count).for_each(|_| insert(body, 0, nop()));
}

pub(super) fn nop() -> Insn {
    Insn::shortest(Action::Nop, &[], Operand::None).expect("nop has no operands")
}

/// `CmpIfFloat`.
fn loads_constant_after_float_compare(insns: &[Insn]) -> bool {
    matches!(insns[0].action(), Action::Compare(comparison) if comparison != Comparison::Long)
        && matches!(insns[1].action(), Action::Const | Action::ConstWide)
        && matches!(insns[2].action(), Action::If(_) | Action::IfZero(_))
        && insns[2].regs.contains(&insns[0].regs[0])
}

/// `Dex2OatLinkedList`. R8 has given up on a dummy constant here and adds a call to `Long.signum`,
/// which stays when the input has it.
fn jumps_to_long_multiply_add(body: &Body) -> bool {
    body.insns.iter().flat_map(Insn::targets).any(|target| {
        let (before, rest) = body.insns.split_at(target as usize);
        let mut rest = rest.iter().filter(|insn| !matches!(insn.action(), Action::Move(_)));
        let mut next = || rest.next().map(Insn::action);
        !before.last().is_some_and(|insn| insn.action().falls_through())
            && next() == Some(Action::Binary(BinaryOp::Mul, Number::Long))
            && matches!(next(), Some(Action::Binary(BinaryOp::Add | BinaryOp::Sub, Number::Long)))
    })
}

/// `Dex2OatInliningIssue`. R8 adds a try to such a method, which keeps it from being inlined.
fn recurses_widely(method: MethodId, body: &Body) -> bool {
    let calls = body.insns.iter().filter(|insn| insn.operand == Operand::Method(method));
    body.tries.is_empty() && calls.count() > 4
}

/// `ForwardingInitInlining`. A register of its own keeps such a constructor from being inlined.
fn only_forwards_two_doubles(names: &Names, method: MethodId, body: &Body) -> bool {
    let method = names.method(method);
    let letters = names.proto(method.proto).params.iter().map(|&ty| names.letter(ty));
    let forwards = |insn: &Insn| {
        insn.action() == Action::Invoke(Dispatch::Direct)
            && insn.regs.len() == usize::from(body.ins)
    };
    method.name == StringId::INIT
        && letters.eq(*b"DDL")
        && body.registers == body.ins
        && body.insns.iter().any(forwards)
}

/// `ArtInstanceOfVerifier`.
fn tests_copy_into_its_source(first: &Insn, second: &Insn) -> bool {
    first.action() == Action::Move(Width::Object)
        && second.action() == Action::InstanceOf
        && second.regs[..] == [first.regs[1], first.regs[0]]
}

/// Branches to the instruction that was at `index` follow it.
fn insert(body: &mut Body, index: u32, insn: Insn) {
    let shift = |place: &mut u32| *place += u32::from(*place >= index);
    body.insns.iter_mut().flat_map(Insn::targets_mut).for_each(shift);
    for range in &mut body.tries {
        shift(&mut range.start);
        range.end += u32::from(range.end > index);
        range.catches.iter_mut().for_each(|catch| shift(&mut catch.target));
    }
    body.insns.insert(index as usize, insn);
}
