//! The id sections: checked alone, then interned.

use std::ffi::CStr;

use super::error::{Fault, Problem, require};
use super::file::{File, Table, resolve};
use super::values;
use crate::dex::bytes::{u16_at, u32_at};
use crate::dex::header::{Section, id_limit};
use crate::dex::id_table::{Id, IdTable};
use crate::dex::{
    CallSite, EncodedValue, FieldId, FieldRef, IdKind, MethodHandle, MethodId, MethodRef, Names,
    Proto, StringId, TypeId, is_descriptor, marker, mutf8,
};

/// A file whose strings, types, protos, fields and methods are well formed, sorted and distinct.
pub(super) struct IdSections<'a> {
    pub file: File<'a>,
    strings: Vec<&'a [u8]>,
    types: Table<'a, 4>,
    /// The indexes of the return type and of the parameters.
    protos: Vec<(u32, &'a [[u8; 2]])>,
    fields: Table<'a, 8>,
    methods: Table<'a, 8>,
}

impl<'a> IdSections<'a> {
    pub fn check(mut file: File<'a>) -> Result<Self, Fault> {
        let mut sections = IdSections {
            strings: strings(&mut file)?,
            types: limited(&file, Section::TypeIds, IdKind::Type)?,
            protos: Vec::new(),
            fields: limited(&file, Section::FieldIds, IdKind::Field)?,
            methods: limited(&file, Section::MethodIds, IdKind::Method)?,
            file,
        };
        let letters = sections.check_types()?;
        sections.check_protos(&letters)?;
        sections.check_members(IdKind::Field, sections.fields, |at, ty| {
            sections.check_index(at, IdKind::Type, ty.into())?;
            require(letters[usize::from(ty)] != b'V', at, "a field has the type void")
        })?;
        sections.check_members(IdKind::Method, sections.methods, |at, proto| {
            sections.check_index(at, IdKind::Proto, proto.into())
        })?;
        Ok(sections)
    }

    pub fn count(&self, kind: IdKind) -> usize {
        match kind {
            IdKind::String => self.strings.len(),
            IdKind::Type => self.types.rows.len(),
            IdKind::Proto => self.protos.len(),
            IdKind::Field => self.fields.rows.len(),
            IdKind::Method => self.methods.rows.len(),
            IdKind::CallSite | IdKind::MethodHandle => 0,
        }
    }

    fn check_index(&self, at: usize, kind: IdKind, index: u32) -> Result<(), Fault> {
        let is_in_range = (index as usize) < self.count(kind);
        if is_in_range { Ok(()) } else { Err(Problem::Index(kind, index).at(at)) }
    }

    /// Gives the first letter of each descriptor.
    fn check_types(&self) -> Result<Vec<u8>, Fault> {
        let mut letters = Vec::with_capacity(self.types.rows.len());
        let mut previous = None;
        for (at, row) in self.types.iter() {
            let index = u32_at(row, 0);
            self.check_index(at, IdKind::String, index)?;
            rise(&mut previous, index, IdKind::Type, at)?;
            let descriptor = self.strings[index as usize];
            if !is_descriptor(descriptor) {
                return Err(Problem::Descriptor.at(at));
            }
            letters.push(descriptor[0]);
        }
        Ok(letters)
    }

    fn check_protos(&mut self, letters: &[u8]) -> Result<(), Fault> {
        let indexes = |list: &'a [[u8; 2]]| list.iter().map(|row| u16_at(row, 0));
        for (at, row) in limited::<12>(&self.file, Section::ProtoIds, IdKind::Proto)?.iter() {
            let returns = u32_at(row, 4);
            self.check_index(at + 4, IdKind::Type, returns)?;
            let params = self.file.type_list(at + 8, u32_at(row, 8))?;
            for (at, row) in params.iter() {
                let ty = u16_at(row, 0);
                self.check_index(at, IdKind::Type, ty.into())?;
                require(letters[usize::from(ty)] != b'V', at, "a parameter has the type void")?;
            }
            if let Some(&(last_returns, last_params)) = self.protos.last() {
                let by_params = || indexes(last_params).cmp(indexes(params.rows));
                if last_returns.cmp(&returns).then_with(by_params).is_ge() {
                    return Err(Problem::Order(IdKind::Proto).at(at));
                }
            }
            self.protos.push((returns, params.rows));
        }
        Ok(())
    }

    fn check_members(
        &self,
        kind: IdKind,
        table: Table<'a, 8>,
        check_signature: impl Fn(usize, u16) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut previous = None;
        for (at, row) in table.iter() {
            let (class, signature, name) = (u16_at(row, 0), u16_at(row, 2), u32_at(row, 4));
            self.check_index(at, IdKind::Type, class.into())?;
            check_signature(at + 2, signature)?;
            self.check_index(at + 4, IdKind::String, name)?;
            rise(&mut previous, (class, name, signature), kind, at)?;
        }
        Ok(())
    }

    /// The serial part of reading. Also gives the markers.
    pub fn intern(
        mut self,
        names: &mut Names<'a>,
    ) -> Result<(File<'a>, IdTable, Vec<StringId>), Fault> {
        let mut ids = IdTable::default();
        ids.set(self.strings.iter().map(|&string| names.intern_string(string)));
        let types = self.types.rows.iter().map(|row| known(&ids, u32_at(row, 0)));
        let types: Vec<_> = types.map(|descriptor| names.intern_type(descriptor)).collect();
        let ty = |row: &[u8], at| types[usize::from(u16_at(row, at))];
        ids.set(types.iter().copied());
        ids.set(self.protos.iter().map(|&(returns, params)| {
            let params = params.iter().map(|row| ty(row, 0)).collect();
            names.intern_proto(Proto { returns: types[returns as usize], params })
        }));
        let fields = self.fields.rows.iter().map(|row| {
            let name = known(&ids, u32_at(row, 4));
            names.intern_field(FieldRef { class: ty(row, 0), name, ty: ty(row, 2) })
        });
        ids.set(fields.collect::<Vec<_>>());
        let methods = self.methods.rows.iter().map(|row| {
            let (proto, name) = (known(&ids, u16_at(row, 2).into()), known(&ids, u32_at(row, 4)));
            names.intern_method(MethodRef { class: ty(row, 0), name, proto })
        });
        ids.set(methods.collect::<Vec<_>>());

        let handles = self.file.section(Section::MethodHandles)?.iter();
        let handles =
            handles.map(|(at, row)| Ok(names.intern_method_handle(handle(&ids, at, row)?)));
        ids.set(handles.collect::<Result<Vec<_>, Fault>>()?);
        let sites = self.file.section(Section::CallSiteIds)?.iter();
        let sites = sites.map(|(at, row)| call_site(&mut self.file, &ids, at, row));
        let sites = sites.collect::<Result<Vec<_>, _>>()?;
        ids.set(sites.into_iter().map(|site| names.add_call_site(site)));

        let first = self.strings.partition_point(|it| mutf8::compare(it, marker::PREFIX).is_lt());
        let markers = self.strings[first..].iter().take_while(|it| it.starts_with(marker::PREFIX));
        let markers = (first..first + markers.count()).map(|it| known(&ids, it as u32)).collect();
        Ok((self.file, ids, markers))
    }
}

/// Single ids, by an index that the file has at `at`, for a file of which few are needed.
impl<'a> IdSections<'a> {
    pub fn descriptor(&self, at: usize, index: u32) -> Result<&'a [u8], Fault> {
        self.check_index(at, IdKind::Type, index)?;
        Ok(self.known_descriptor(index))
    }

    pub fn intern_field(
        &self,
        names: &mut Names<'a>,
        at: usize,
        index: u32,
    ) -> Result<FieldId, Fault> {
        self.check_index(at, IdKind::Field, index)?;
        let row = &self.fields.rows[index as usize];
        let (class, name) = self.intern_owner_and_name(names, row);
        let ty = self.intern_type(names, u16_at(row, 2).into());
        Ok(names.intern_field(FieldRef { class, name, ty }))
    }

    pub fn intern_method(
        &mut self,
        names: &mut Names<'a>,
        at: usize,
        index: u32,
    ) -> Result<MethodId, Fault> {
        self.check_index(at, IdKind::Method, index)?;
        let row = &self.methods.rows[index as usize];
        let (returns, params) = self.protos[usize::from(u16_at(row, 2))];
        self.file.budget.spend(at, params.len())?;
        let (class, name) = self.intern_owner_and_name(names, row);
        let returns = self.intern_type(names, returns);
        let params = params.iter().map(|it| self.intern_type(names, u16_at(it, 0).into()));
        let proto = Proto { returns, params: params.collect() };
        let proto = names.intern_proto(proto);
        Ok(names.intern_method(MethodRef { class, name, proto }))
    }

    fn intern_owner_and_name(&self, names: &mut Names<'a>, row: &[u8; 8]) -> (TypeId, StringId) {
        let owner = self.intern_type(names, u16_at(row, 0).into());
        (owner, names.intern_string(self.strings[u32_at(row, 4) as usize]))
    }

    fn intern_type(&self, names: &mut Names<'a>, checked: u32) -> TypeId {
        names.intern_descriptor(self.known_descriptor(checked))
    }

    fn known_descriptor(&self, checked: u32) -> &'a [u8] {
        self.strings[u32_at(&self.types.rows[checked as usize], 0) as usize]
    }
}

fn known<I: Id>(ids: &IdTable, index: u32) -> I {
    ids.get(index).expect("the index was checked")
}

fn limited<'a, const N: usize>(
    file: &File<'a>,
    section: Section,
    kind: IdKind,
) -> Result<Table<'a, N>, Fault> {
    let table = file.section(section)?;
    match table.iter().nth(id_limit(kind)) {
        Some((at, _)) => Err(Problem::TooMany(kind).at(at)),
        None => Ok(table),
    }
}

fn rise<K: Ord + Copy>(last: &mut Option<K>, key: K, kind: IdKind, at: usize) -> Result<(), Fault> {
    if last.replace(key) < Some(key) { Ok(()) } else { Err(Problem::Order(kind).at(at)) }
}

fn strings<'a>(file: &mut File<'a>) -> Result<Vec<&'a [u8]>, Fault> {
    let table = file.section::<4>(Section::StringIds)?;
    let mut strings = Vec::<&[u8]>::with_capacity(table.rows.len());
    for (at, row) in table.iter() {
        let offset = u32_at(row, 0);
        let mut cursor = file.follow(at, offset)?;
        let length = cursor.uleb()? as usize;
        let string = CStr::from_bytes_until_nul(cursor.rest());
        let string = string.or(Err(Problem::Overrun.at(offset as usize)))?.to_bytes();
        file.budget.spend(at, string.len())?;
        let is_valid = mutf8::is_valid(string) && mutf8::utf16_len(string) == length;
        require(is_valid, offset as usize, "a string is not MUTF-8 of the stated length")?;
        if strings.last().is_some_and(|last| mutf8::compare(last, string).is_ge()) {
            return Err(Problem::Order(IdKind::String).at(at));
        }
        strings.push(string);
    }
    Ok(strings)
}

fn handle(ids: &IdTable, at: usize, row: &[u8; 8]) -> Result<MethodHandle, Fault> {
    let member = u16_at(row, 4).into();
    match u16_at(row, 0) {
        kind @ 0..=3 => Ok(MethodHandle::Field { kind, field: resolve(ids, at + 4, member)? }),
        kind @ 4..=8 => Ok(MethodHandle::Method { kind, method: resolve(ids, at + 4, member)? }),
        _ => Err(Problem::Invalid("a method handle is of an unknown kind").at(at)),
    }
}

fn call_site(
    file: &mut File<'_>,
    ids: &IdTable,
    at: usize,
    row: &[u8; 4],
) -> Result<CallSite, Fault> {
    use EncodedValue::{MethodHandle, MethodType, String};
    match values::array_item(file, ids, at, u32_at(row, 0))?[..] {
        [MethodHandle(bootstrap), String(name), MethodType(proto), ref arguments @ ..] => {
            Ok(CallSite { bootstrap, name, proto, arguments: arguments.to_vec() })
        }
        _ => Err(Problem::Invalid("a call site lacks its method handle, name or type").at(at)),
    }
}
