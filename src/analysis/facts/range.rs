//! Intervals of ints and longs, under Java's arithmetic. An operation that may wrap gives any value.

use crate::analysis::fold;
use crate::dex::{BinaryOp, Condition, Number, Storage, UnaryOp, Width};

/// Never empty. For a float or a double it bounds the bits, which tells constants apart and no more.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

impl Range {
    pub const NOT_NEGATIVE: Range = Range::new(0, i32::MAX as i64);

    pub const fn new(min: i64, max: i64) -> Range {
        Range { min, max }
    }

    pub fn only(value: i64) -> Range {
        Range::new(value, value)
    }

    pub fn any(width: Width) -> Range {
        match width {
            Width::Wide => Range::new(i64::MIN, i64::MAX),
            _ => Range::new(i32::MIN.into(), i32::MAX.into()),
        }
    }

    /// What a load gives. ART keeps a boolean in a byte, and stores any value there.
    pub fn stored_as(storage: Storage) -> Range {
        match storage {
            Storage::Boolean => Range::new(0, u8::MAX.into()),
            Storage::Byte => Range::new(i8::MIN.into(), i8::MAX.into()),
            Storage::Char => Range::new(0, u16::MAX.into()),
            Storage::Short => Range::new(i16::MIN.into(), i16::MAX.into()),
            _ => Range::any(storage.width()),
        }
    }

    pub fn constant(self) -> Option<i64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value)
    }

    pub fn join(self, other: Range) -> Range {
        Range::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// Takes each bound that has moved since `old` to one of a few stops, so that loops settle.
    pub(super) fn widened(self, old: Range, width: Width) -> Range {
        let any = Range::any(width);
        let lower = [0, -1].into_iter().find(|&stop| stop <= self.min).unwrap_or(any.min);
        let upper = if self.max <= 1 { 1 } else { any.max };
        Range::new(
            if self.min < old.min { lower } else { old.min },
            if self.max > old.max { upper } else { old.max },
        )
    }

    /// The values that meet the condition with some value of `other`. `None` if there are none.
    pub fn given(self, condition: Condition, other: Range) -> Option<Range> {
        let Range { min, max } = self;
        let (min, max) = match condition {
            Condition::Eq => (min.max(other.min), max.min(other.max)),
            Condition::Ne if other.constant() == Some(min) => (min.checked_add(1)?, max),
            Condition::Ne if other.constant() == Some(max) => (min, max.checked_sub(1)?),
            Condition::Ne => (min, max),
            Condition::Lt => (min, max.min(other.max.checked_sub(1)?)),
            Condition::Le => (min, max.min(other.max)),
            Condition::Gt => (min.max(other.min.checked_add(1)?), max),
            Condition::Ge => (min.max(other.min), max),
        };
        (min <= max).then_some(Range::new(min, max))
    }

    /// Whether the condition holds, if that is the same for all values.
    pub fn decide(self, condition: Condition, other: Range) -> Option<bool> {
        let can_hold = self.given(condition, other).is_some();
        (can_hold != self.given(condition.negated(), other).is_some()).then_some(can_hold)
    }

    pub(super) fn unary(self, op: UnaryOp) -> Range {
        use Number::{Int, Long};
        let any = Range::any(op.signature().1.width());
        if let Some(bits) = self.constant() {
            return fold::unary(op, bits).map_or(any, Range::only);
        }
        let (min, max) = (i128::from(self.min), i128::from(self.max));
        match op {
            UnaryOp::Neg(Int | Long) => any.fit([-min, -max]),
            UnaryOp::Not(_) => any.fit([!min, !max]),
            UnaryOp::Convert(Int | Long, Int | Long) => any.fit([min, max]),
            UnaryOp::IntToByte => Range::stored_as(Storage::Byte).fit([min, max]),
            UnaryOp::IntToChar => Range::stored_as(Storage::Char).fit([min, max]),
            UnaryOp::IntToShort => Range::stored_as(Storage::Short).fit([min, max]),
            _ => any,
        }
    }

    /// The results of the operations that complete.
    pub(super) fn binary(self, op: BinaryOp, number: Number, right: Range) -> Range {
        use BinaryOp::*;
        let any = Range::any(number.width());
        if let Some((left, right)) = self.constant().zip(right.constant()) {
            return fold::binary(op, number, left, right).map_or(any, Range::only);
        }
        let bits = match number {
            Number::Int => 32,
            Number::Long => 64,
            Number::Float | Number::Double => return any,
        };
        let [min, max, low, high] = [self.min, self.max, right.min, right.max].map(i128::from);
        let distance = right.constant().map(|distance| distance & (bits - 1));
        match (op, distance) {
            (Add, _) => any.fit([min + low, max + high]),
            (Sub, _) => any.fit([min - high, max - low]),
            (Mul, _) => any.fit([min * low, min * high, max * low, max * high]),
            (Div, _) if low > 0 => any.fit([min / low, min / high, max / low, max / high]),
            (Rem, _) => {
                let most = (low.abs().max(high.abs()) - 1).max(0);
                any.fit([min.clamp(-most, 0), max.clamp(0, most)])
            }
            (And, _) if min >= 0 && low >= 0 => any.fit([0, max.min(high)]),
            (And, _) if min >= 0 => any.fit([0, max]),
            (And, _) if low >= 0 => any.fit([0, high]),
            (Or | Xor, _) if min >= 0 && low >= 0 => {
                any.fit([0, (1 << (128 - (max | high).leading_zeros())) - 1])
            }
            (Shl, Some(distance)) => any.fit([min << distance, max << distance]),
            (Ushr, Some(distance)) if min < 0 => any.fit([0, (1 << (bits - distance)) - 1]),
            (Shr | Ushr, Some(distance)) => any.fit([min >> distance, max >> distance]),
            _ => any,
        }
    }

    /// The result of `cmp-long`.
    pub(super) fn compare(self, right: Range) -> Range {
        Range::new(self.min.cmp(&right.max) as i64, self.max.cmp(&right.min) as i64)
    }

    /// The range from the least to the greatest value if they are all in this one, or else all of it.
    fn fit<const N: usize>(self, values: [i128; N]) -> Range {
        let inside = |value: i128| i64::try_from(value).ok().filter(|&it| self.contains(it));
        let ranges = values.into_iter().map(|value| inside(value).map_or(self, Range::only));
        ranges.reduce(Range::join).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::dex::Comparison;

    /// A range with bounds near those that matter, and a value in it that is often one of them.
    fn sample(rng: &mut Rng, width: Width) -> (Range, i64) {
        let any = Range::any(width);
        let mut points = [0; 3].map(|_| {
            let edges = [0, 0, 31, 64, 127, 255, -128, 65535, 1 << 31, any.min, any.max];
            let edge = rng.choice(edges).unwrap();
            edge.saturating_add(rng.i64(-2..3)).clamp(any.min, any.max)
        });
        points.sort_unstable();
        let value = points[rng.usize(..3)];
        (
            if rng.u8(..3) == 0 { Range::only(value) } else { Range::new(points[0], points[2]) },
            value,
        )
    }

    #[test]
    fn every_result_is_in_the_range_of_results() {
        use BinaryOp::*;
        let mut rng = Rng::with_seed(1);
        for _ in 0..20_000 {
            let number = if rng.bool() { Number::Int } else { Number::Long };
            let (left, a) = sample(&mut rng, number.width());
            for op in [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Ushr] {
                let width = if op.shifts() { Width::Single } else { number.width() };
                let (right, b) = sample(&mut rng, width);
                let range = left.binary(op, number, right);
                let is_inside =
                    fold::evaluate_binary(op, number, a, b).is_none_or(|it| range.contains(it));
                assert!(is_inside, "{op:?} {number:?} {a} in {left:?}, {b} in {right:?}");
                assert!(left.compare(right).contains(fold::compare(Comparison::Long, a, b)));
            }
            let narrowing = [UnaryOp::IntToByte, UnaryOp::IntToChar, UnaryOp::IntToShort];
            let conversions = [Number::Int, Number::Long].map(|to| UnaryOp::Convert(number, to));
            let others = [UnaryOp::Neg(number), UnaryOp::Not(number)];
            for op in narrowing.into_iter().chain(conversions).chain(others) {
                assert!(
                    left.unary(op).contains(fold::evaluate_unary(op, a).unwrap()),
                    "{op:?} {left:?}"
                );
            }
        }
    }

    #[test]
    fn a_condition_keeps_the_values_that_meet_it() {
        use Condition::*;
        let mut rng = Rng::with_seed(2);
        for _ in 0..20_000 {
            let [(left, a), (right, b)] = [0; 2].map(|_| sample(&mut rng, Width::Wide));
            for condition in [Eq, Ne, Lt, Ge, Gt, Le] {
                let holds = condition.holds(a, b);
                assert!(!holds || left.given(condition, right).is_some_and(|it| it.contains(a)));
                assert_ne!(left.decide(condition, right), Some(!holds));
            }
        }
    }
}
