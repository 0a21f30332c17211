//! Encoded values: the constants of annotations, static fields and call sites.

use super::error::{Fault, MAX_NESTING, Problem, require_distinct};
use super::file::{File, resolve};
use crate::dex::bytes::Cursor;
use crate::dex::id_table::{Id, IdTable};
use crate::dex::{Annotation, EncodedAnnotation, EncodedValue, value_tag as tag};

pub(super) fn array_item(
    file: &mut File<'_>,
    ids: &IdTable,
    from: usize,
    offset: u32,
) -> Result<Vec<EncodedValue>, Fault> {
    let mut reader = ValueReader { cursor: file.follow(from, offset)?, ids };
    let values = reader.array(0)?;
    file.charge(offset, &reader.cursor)?;
    Ok(values)
}

pub(super) fn annotation_item(
    file: &mut File<'_>,
    ids: &IdTable,
    from: usize,
    offset: u32,
) -> Result<Annotation, Fault> {
    let mut reader = ValueReader { cursor: file.follow(from, offset)?, ids };
    let annotation = Annotation { visibility: reader.cursor.u8()?, value: reader.annotation(0)? };
    file.charge(offset, &reader.cursor)?;
    Ok(annotation)
}

struct ValueReader<'a> {
    cursor: Cursor<'a>,
    ids: &'a IdTable,
}

impl ValueReader<'_> {
    fn array(&mut self, depth: usize) -> Result<Vec<EncodedValue>, Fault> {
        self.counted(|reader| reader.value(depth))
    }

    fn annotation(&mut self, depth: usize) -> Result<EncodedAnnotation, Fault> {
        let (at, ty) = (self.cursor.at, self.id()?);
        let elements = self.counted(|reader| Ok((reader.id()?, reader.value(depth)?)))?;
        let names = elements.iter().map(|element| element.0);
        require_distinct(names, at, "an annotation has two elements of one name")?;
        Ok(EncodedAnnotation { ty, elements })
    }

    fn counted<T>(
        &mut self,
        read: impl Fn(&mut Self) -> Result<T, Fault>,
    ) -> Result<Vec<T>, Fault> {
        let count = self.cursor.uleb()?;
        let mut items = Vec::with_capacity(count.min(256) as usize);
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    fn id<I: Id>(&mut self) -> Result<I, Fault> {
        resolve(self.ids, self.cursor.at, self.cursor.uleb()?)
    }

    fn value(&mut self, depth: usize) -> Result<EncodedValue, Fault> {
        use EncodedValue::*;
        let (at, ids) = (self.cursor.at, self.ids);
        let first = self.cursor.u8()?;
        let (kind, argument) = (first & 0x1f, first >> 5);
        let malformed = Problem::Invalid("a value is of an unknown kind or length").at(at);
        match (kind, argument) {
            (tag::ARRAY | tag::ANNOTATION, 0) if depth == MAX_NESTING => {
                return Err(Problem::Nesting.at(at));
            }
            (tag::ARRAY, 0) => return Ok(Array(self.array(depth + 1)?)),
            (tag::ANNOTATION, 0) => return Ok(Annotation(self.annotation(depth + 1)?)),
            (tag::NULL, 0) => return Ok(Null),
            (tag::BOOLEAN, 0 | 1) => return Ok(Boolean(argument == 1)),
            _ => {}
        }
        let bytes = self.cursor.take(usize::from(argument) + 1)?;
        let unsigned = bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        // A floating-point value keeps its high bytes, and any other its low ones.
        let unused = 64 - 8 * bytes.len();
        let high = unsigned << unused;
        let (signed, index) = (high as i64 >> unused, unsigned as u32);
        Ok(match (kind, bytes.len()) {
            (tag::BYTE, 1) => Byte(signed as i8),
            (tag::SHORT, ..=2) => Short(signed as i16),
            (tag::CHAR, ..=2) => Char(unsigned as u16),
            (tag::INT, ..=4) => Int(signed as i32),
            (tag::LONG, _) => Long(signed),
            (tag::FLOAT, ..=4) => Float((high >> 32) as u32),
            (tag::DOUBLE, _) => Double(high),
            (tag::METHOD_TYPE, ..=4) => MethodType(resolve(ids, at, index)?),
            (tag::METHOD_HANDLE, ..=4) => MethodHandle(resolve(ids, at, index)?),
            (tag::STRING, ..=4) => String(resolve(ids, at, index)?),
            (tag::TYPE, ..=4) => Type(resolve(ids, at, index)?),
            (tag::FIELD, ..=4) => Field(resolve(ids, at, index)?),
            (tag::METHOD, ..=4) => Method(resolve(ids, at, index)?),
            (tag::ENUM, ..=4) => Enum(resolve(ids, at, index)?),
            _ => return Err(malformed),
        })
    }
}
