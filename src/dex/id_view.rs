//! The ids of one file by index, read in place. Baseline profiles speak in these indexes.

use super::bytes::{u16_at, u32_at};
use super::header::Section;

/// A file that the reader has accepted or the writer has made, so that every offset is sound.
#[derive(Clone, Copy)]
pub struct IdView<'a>(&'a [u8]);

impl<'a> IdView<'a> {
    pub fn new(file: &'a [u8]) -> IdView<'a> {
        IdView(file)
    }

    pub fn type_count(self) -> usize {
        self.rows::<4>(Section::TypeIds).len()
    }

    pub fn field_count(self) -> usize {
        self.rows::<8>(Section::FieldIds).len()
    }

    pub fn method_count(self) -> usize {
        self.rows::<8>(Section::MethodIds).len()
    }

    /// The type index of each class definition.
    pub fn defined_types(self) -> impl Iterator<Item = usize> {
        self.rows::<32>(Section::ClassDefs).iter().map(|row| u32_at(row, 0) as usize)
    }

    pub fn descriptor(self, ty: usize) -> &'a [u8] {
        self.string(u32_at(&self.rows::<4>(Section::TypeIds)[ty], 0))
    }

    /// The type index of a method's class.
    pub fn class_of(self, method: usize) -> usize {
        u16_at(&self.rows::<8>(Section::MethodIds)[method], 0).into()
    }

    /// Such as `run(I)V`.
    pub fn signature(self, method: usize) -> Vec<u8> {
        let method = &self.rows::<8>(Section::MethodIds)[method];
        let proto = &self.rows::<12>(Section::ProtoIds)[usize::from(u16_at(method, 2))];
        let mut text = [self.string(u32_at(method, 4)), b"("].concat();
        let list = u32_at(proto, 8) as usize;
        for index in 0..if list == 0 { 0 } else { u32_at(self.0, list) as usize } {
            text.extend(self.descriptor(u16_at(self.0, list + 4 + 2 * index).into()));
        }
        text.push(b')');
        text.extend(self.descriptor(u32_at(proto, 4) as usize));
        text
    }

    fn string(self, index: u32) -> &'a [u8] {
        let item =
            &self.0[u32_at(&self.rows::<4>(Section::StringIds)[index as usize], 0) as usize..];
        let length_bytes = item.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
        item[length_bytes..].split(|&byte| byte == 0).next().unwrap_or_default()
    }

    fn rows<const N: usize>(self, section: Section) -> &'a [[u8; N]] {
        let at = section.header_field().expect("the header has the sections of ids");
        match u32_at(self.0, at) as usize {
            0 => &[],
            count => &self.0[u32_at(self.0, at + 4) as usize..].as_chunks().0[..count],
        }
    }
}
