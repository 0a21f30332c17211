//! The rules for arrays.

use super::Reason;
use super::flow::Checker;
use super::reg_type::{Kind, RegType, Uses};
use super::sets::{Lineage, Members};
use crate::dex::{Reg, Storage, TypeId};

/// What may be in a register that is used as an array.
struct Arrays {
    /// Their components: none, one primitive type, or any number of reference types.
    components: Lineage,
    /// ART may check the instruction when it has seen only the path that brings null.
    may_be_null: bool,
}

impl Checker<'_, '_> {
    pub fn array_length(&mut self, to: Reg, array: Reg) -> Result<(), Reason> {
        self.arrays(array)?;
        self.set_primitive(to, b'I');
        Ok(())
    }

    /// The runtime builds arrays of ints and of references only.
    pub fn filled_array(&mut self, ty: TypeId, elements: &[Reg]) -> Result<(), Reason> {
        let names = &self.program.names;
        let is_supported = |&it: &TypeId| matches!(names.letter(it), b'I' | b'L' | b'[');
        let component = names.component(ty).filter(is_supported).ok_or(Reason::WrongType)?;
        self.budget.spend(elements.len() * 4);
        self.result = Some(ty);
        elements.iter().try_for_each(|&element| self.pass(element, component))
    }

    pub fn fill(&mut self, array: Reg, width: u16) -> Result<(), Reason> {
        let Some(&component) = self.arrays(array)?.components.first() else { return Ok(()) };
        match (self.program.names.letter(component), width) {
            (b'Z' | b'B', 1) | (b'C' | b'S', 2) | (b'I' | b'F', 4) | (b'J' | b'D', 8) => Ok(()),
            _ => Err(Reason::WrongArray(array)),
        }
    }

    pub fn array_get(&mut self, storage: Storage, to: Reg, array: Reg) -> Result<(), Reason> {
        let Arrays { components, may_be_null } = self.arrays_of(storage, array)?;
        match (storage, components.first()) {
            (Storage::Object, _) => {
                let objects = components.iter().map(|&component| RegType::object(component));
                let members: Members =
                    objects.chain(may_be_null.then_some(RegType::NULL)).collect();
                let element = self.sets.collect(&mut self.budget, members);
                self.set(to, element);
            }
            (_, Some(&component)) => self.define(to, component),
            // The instruction throws. ART makes up a value that any array of the kind could give.
            (Storage::Single, None) => self.set_scalar(to, Uses::of_constant(1) - Uses::BOOLEAN),
            (Storage::Wide, None) => self.set_scalar(to, Uses::LONG | Uses::DOUBLE),
            (Storage::Boolean, None) => self.set_primitive(to, b'Z'),
            (Storage::Byte, None) => self.set_primitive(to, b'B'),
            (Storage::Char, None) => self.set_primitive(to, b'C'),
            (Storage::Short, None) => self.set_primitive(to, b'S'),
        }
        Ok(())
    }

    pub fn array_put(&mut self, storage: Storage, value: Reg, array: Reg) -> Result<(), Reason> {
        let Arrays { components, may_be_null } = self.arrays_of(storage, array)?;
        match (storage, components.first()) {
            // The class of the element is checked at run time.
            (Storage::Object, _) => self.initialized(value).map(drop),
            (Storage::Single, None) => self.need(value, Uses::INT | Uses::FLOAT),
            (Storage::Wide, None) => self.need(value, Uses::LONG | Uses::DOUBLE),
            (Storage::Single | Storage::Wide, Some(&component)) => self.pass(value, component),
            // Only when it takes the array for null does ART look at the range of the value.
            _ if !may_be_null => self.need(value, Uses::INT),
            (Storage::Boolean, _) => self.need_narrow(value, Uses::BOOLEAN),
            (Storage::Byte, _) => self.need_narrow(value, Uses::BYTE),
            (Storage::Char, _) => self.need_narrow(value, Uses::CHAR),
            (Storage::Short, _) => self.need_narrow(value, Uses::SHORT),
        }
    }

    fn arrays_of(&mut self, storage: Storage, reg: Reg) -> Result<Arrays, Reason> {
        let arrays = self.arrays(reg)?;
        let fits = |&component: &TypeId| self.program.names.storage(component) == Some(storage);
        if arrays.components.iter().all(fits) { Ok(arrays) } else { Err(Reason::WrongArray(reg)) }
    }

    fn arrays(&mut self, reg: Reg) -> Result<Arrays, Reason> {
        let program = self.program;
        let component = |ty| program.names.component(ty).ok_or(Reason::WrongArray(reg));
        let value = self.initialized(reg)?;
        if let Kind::Object(ty) = value.kind() {
            let components = Lineage::from_slice(&[component(ty)?]);
            return Ok(Arrays { components, may_be_null: false });
        }
        let members = self.sets.members(&mut self.budget, value);
        let types = self.declared_types(&members);
        let components = types.iter().map(|&ty| component(ty)).collect::<Result<Lineage, _>>()?;
        if types.len() > 1 {
            // A primitive array joins with any other to `Object`.
            if !components.iter().all(|&it| program.is_reference(it)) {
                return Err(Reason::WrongArray(reg));
            }
            if !types.iter().all(|&ty| program.always_loads(ty)) {
                self.assume_join(types, TypeId::OBJECT);
            }
        }
        Ok(Arrays { components, may_be_null: members.contains(&RegType::NULL) })
    }
}
