//! Java's arithmetic on constants.
//!
//! Constants are bits as [`Function::constant`](crate::ir::Function::constant) has them. The answer
//! is `None` where the operation throws, and where it gives a NaN, whose bits depend on the
//! processor. Passes use [`unary`] and [`binary`], which also refuse to hide a resource id.

use std::ops::{Add, Div, Mul, Rem, Sub};

use super::resource_ids::hides_resource_id;
use crate::dex::{BinaryOp, Comparison, Number, UnaryOp};

pub fn unary(op: UnaryOp, bits: i64) -> Option<i64> {
    evaluate_unary(op, bits).filter(|&result| !hides_resource_id(op.signature().0, &[bits], result))
}

pub fn binary(op: BinaryOp, number: Number, left: i64, right: i64) -> Option<i64> {
    evaluate_binary(op, number, left, right)
        .filter(|&result| !hides_resource_id(number, &[left, right], result))
}

pub fn evaluate_unary(op: UnaryOp, bits: i64) -> Option<i64> {
    use Number::{Double, Float, Int, Long};
    // Rust's `as` rounds, saturates and treats NaN just as Java does.
    match op {
        UnaryOp::Neg(Int) => Some((bits as i32).wrapping_neg().into()),
        UnaryOp::Neg(Long) => Some(bits.wrapping_neg()),
        UnaryOp::Neg(Float) => from_float(-float(bits)),
        UnaryOp::Neg(Double) => from_double(-double(bits)),
        UnaryOp::Not(_) => Some(!bits),
        UnaryOp::IntToByte => Some((bits as i8).into()),
        UnaryOp::IntToChar => Some((bits as u16).into()),
        UnaryOp::IntToShort => Some((bits as i16).into()),
        UnaryOp::Convert(Int | Long, Int) => Some((bits as i32).into()),
        UnaryOp::Convert(Int | Long, Long) => Some(bits),
        UnaryOp::Convert(Int | Long, Float) => from_float(bits as f32),
        UnaryOp::Convert(Int | Long, Double) => from_double(bits as f64),
        UnaryOp::Convert(from, Int) => Some((widened(from, bits) as i32).into()),
        UnaryOp::Convert(from, Long) => Some(widened(from, bits) as i64),
        UnaryOp::Convert(from, Float) => from_float(widened(from, bits) as f32),
        UnaryOp::Convert(from, Double) => from_double(widened(from, bits)),
    }
}

pub fn evaluate_binary(op: BinaryOp, number: Number, left: i64, right: i64) -> Option<i64> {
    match number {
        Number::Int => {
            let left = if op == BinaryOp::Ushr { (left as u32).into() } else { left };
            let right = if op.shifts() { right & 31 } else { right };
            Some((integral(op, left, right)? as i32).into())
        }
        Number::Long => integral(op, left, right),
        Number::Float => from_float(floating(op, float(left), float(right))?),
        Number::Double => from_double(floating(op, double(left), double(right))?),
    }
}

pub fn compare(comparison: Comparison, left: i64, right: i64) -> i64 {
    let order = match comparison.operands() {
        Number::Int | Number::Long => Some(left.cmp(&right)),
        number => widened(number, left).partial_cmp(&widened(number, right)),
    };
    let is_less_on_nan = matches!(comparison, Comparison::FloatLess | Comparison::DoubleLess);
    order.map_or(if is_less_on_nan { -1 } else { 1 }, |order| order as i64)
}

fn integral(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    Some(match op {
        BinaryOp::Div | BinaryOp::Rem if right == 0 => return None,
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::Div => left.wrapping_div(right),
        BinaryOp::Rem => left.wrapping_rem(right),
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << (right & 63),
        BinaryOp::Shr => left >> (right & 63),
        BinaryOp::Ushr => (left as u64 >> (right & 63)) as i64,
    })
}

fn floating<T>(op: BinaryOp, left: T, right: T) -> Option<T>
where
    T: Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T> + Rem<Output = T>,
{
    Some(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Div => left / right,
        BinaryOp::Rem => left % right,
        _ => return None,
    })
}

fn float(bits: i64) -> f32 {
    f32::from_bits(bits as u32)
}

fn double(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

/// Every float is exactly a double.
fn widened(number: Number, bits: i64) -> f64 {
    if number == Number::Float { float(bits).into() } else { double(bits) }
}

fn from_float(value: f32) -> Option<i64> {
    (!value.is_nan()).then(|| (value.to_bits() as i32).into())
}

fn from_double(value: f64) -> Option<i64> {
    (!value.is_nan()).then(|| value.to_bits() as i64)
}
