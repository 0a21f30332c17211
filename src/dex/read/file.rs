//! A file's header and map, and the way to its items.

use super::budget::Budget;
use super::error::{Fault, Problem, require};
use crate::dex::bytes::{Cursor, u16_at, u32_at};
use crate::dex::header::{self, Section};
use crate::dex::id_table::{Id, IdTable};

pub(super) struct File<'a> {
    bytes: &'a [u8],
    pub version: u8,
    map: Table<'a, 12>,
    pub budget: Budget,
}

/// Rows of `N` bytes that lie within the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Table<'a, const N: usize> {
    offset: usize,
    pub rows: &'a [[u8; N]],
}

impl<'a, const N: usize> Table<'a, N> {
    pub fn read(cursor: &mut Cursor<'a>, count: u32) -> Result<Self, Fault> {
        Ok(Table { offset: cursor.at, rows: cursor.rows(count)? })
    }

    /// A row that the table has, with its offset.
    pub fn row(self, index: usize) -> (usize, &'a [u8; N]) {
        (self.offset + N * index, &self.rows[index])
    }

    /// Each row with its offset.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (usize, &'a [u8; N])> {
        self.rows.iter().enumerate().map(move |(index, row)| (self.offset + N * index, row))
    }
}

impl<'a> File<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<File<'a>, Fault> {
        let version = match *bytes {
            [b'd', b'e', b'x', b'\n', a, b, c, 0, ..]
                if [a, b, c].iter().all(u8::is_ascii_digit) =>
            {
                [a, b, c].iter().fold(0, |high, digit| high * 10 + u16::from(digit - b'0'))
            }
            _ => return Err(Problem::NotDex.at(0)),
        };
        let known = header::VERSIONS.into_iter().find(|&known| u16::from(known) == version);
        let version = known.ok_or(Problem::Version(version).at(4))?;

        let size = Cursor::new(bytes, header::FILE_SIZE_AT).u32().unwrap_or(0);
        let size = size.max(header::BYTES as u32);
        if bytes.len() < size as usize {
            return Err(Problem::CutShort(size).at(bytes.len()));
        }
        if bytes.len() > size as usize {
            return Err(Problem::TrailingBytes.at(size as usize));
        }
        let (stored, actual) = (u32_at(bytes, header::CHECKSUM_AT), header::checksum(bytes));
        if stored != actual {
            return Err(Problem::Checksum { stored, actual }.at(header::CHECKSUM_AT));
        }
        let expect = |at, value, otherwise| require(u32_at(bytes, at) == value, at, otherwise);
        expect(header::ENDIAN_AT, header::LITTLE_ENDIAN, "the file is not little-endian")?;
        expect(header::HEADER_SIZE_AT, header::BYTES as u32, "the header has the wrong size")?;

        let budget = Budget::new(bytes.len());
        let mut file = File { bytes, version, map: Table::default(), budget };
        file.map = file.list(header::MAP_AT, u32_at(bytes, header::MAP_AT))?;
        Ok(file)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn refuse_hidden_api(&self) -> Result<(), Fault> {
        self.map_entry(Section::HiddenApi).map_or(Ok(()), |at| Err(Problem::HiddenApi.at(at)))
    }

    fn map_entry(&self, section: Section) -> Option<usize> {
        self.map.iter().find(|(_, row)| u16_at(*row, 0) == section as u16).map(|(at, _)| at)
    }

    /// Follows an offset that the file has at `from`.
    pub fn follow(&self, from: usize, offset: u32) -> Result<Cursor<'a>, Fault> {
        if !(header::BYTES..self.bytes.len()).contains(&(offset as usize)) {
            return Err(Problem::Offset(offset).at(from));
        }
        Ok(Cursor::new(self.bytes, offset as usize))
    }

    pub fn section<const N: usize>(&self, section: Section) -> Result<Table<'a, N>, Fault> {
        let count_at = section.header_field().or_else(|| Some(self.map_entry(section)? + 4));
        let Some(at) = count_at.filter(|&at| u32_at(self.bytes, at) > 0) else {
            return Ok(Table::default());
        };
        Table::read(&mut self.follow(at + 4, u32_at(self.bytes, at + 4))?, u32_at(self.bytes, at))
    }

    /// A count and as many rows.
    pub fn list<const N: usize>(
        &mut self,
        from: usize,
        offset: u32,
    ) -> Result<Table<'a, N>, Fault> {
        let mut cursor = self.follow(from, offset)?;
        let count = cursor.u32()?;
        let table = Table::read(&mut cursor, count)?;
        self.charge(offset, &cursor)?;
        Ok(table)
    }

    /// The offset 0 stands for the empty list.
    pub fn type_list(&mut self, from: usize, offset: u32) -> Result<Table<'a, 2>, Fault> {
        if offset == 0 { Ok(Table::default()) } else { self.list(from, offset) }
    }

    /// Pays for the item at `offset`, at whose end `cursor` stands.
    pub fn charge(&mut self, offset: u32, cursor: &Cursor<'_>) -> Result<(), Fault> {
        self.budget.spend(offset as usize, cursor.at - offset as usize)
    }
}

/// The id behind an index that the file has at `from`.
pub(super) fn resolve<I: Id>(ids: &IdTable, from: usize, index: u32) -> Result<I, Fault> {
    ids.get(index).ok_or(Problem::Index(I::KIND, index).at(from))
}
