//! Fields and elements, and new objects and arrays.

use super::{Body, Line, Var};
use crate::model::{Field, Role, Start, Visibility};
use crate::types::*;

#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    /// The object, or the array and the index.
    pub operands: Vec<Var>,
    /// Empty for an element.
    pub field: String,
}

impl Place {
    fn opcode(&self, verb: &str) -> String {
        format!("{}{verb}{}", ["s", "i", "a"][self.operands.len()], self.ty.access_suffix())
    }
}

impl<'b> Body<'b> {
    pub(super) fn load(&mut self, place: &Place) -> Var {
        self.compute(&place.opcode("get"), place.ty, &place.operands, &place.field)
    }

    pub(super) fn store(&mut self, place: &Place, value: Var) {
        self.op(
            &place.opcode("put"),
            None,
            &[&[value], &place.operands[..]].concat(),
            &place.field,
        );
    }

    /// No compiler leaves it to a store to narrow a value, but ART allows that.
    pub(super) fn store_any(&mut self, place: &Place, depth: usize) {
        let is_wider = place.ty.is_narrow() && self.dice.chance(30);
        let (value, mut place) =
            (self.value(if is_wider { INT } else { place.ty }, depth), place.clone());
        // It does not for an array that it knows to be null.
        if let [array, _] = &mut place.operands[..]
            && is_wider
        {
            *array = self.cast(*array, array.ty);
        }
        self.store(&place, value);
    }

    /// One whose contents can be assigned to `wanted`, if that is given.
    pub(super) fn place(
        &mut self,
        wanted: Option<Type>,
        is_written: bool,
        depth: usize,
    ) -> Option<Place> {
        let model = self.model;
        let suits = move |ty| wanted.is_none_or(|wanted| model.is_assignable(ty, wanted));
        let has_field = |class| {
            let fields = model.fields_through(class);
            fields.iter().any(|(_, it)| !it.is_static && suits(it.ty))
        };
        let has_place =
            |ty: Type| ty.element().is_some_and(suits) || ty.as_class().is_some_and(has_field);
        let holder = match self.dice.below(10) {
            0..=2 if self.focus.is_empty() => None,
            3 if depth > 0 => {
                let ty = (0..6).map(|_| self.reference_type()).find(|&it| has_place(it));
                ty.map(|ty| Var { ty, ..self.value(ty, depth) })
            }
            _ => self.variable_where(|it| has_place(it.ty)),
        };
        match holder {
            Some(holder) => self.place_in(holder, suits, is_written),
            None => self.static_place(suits, is_written),
        }
    }

    pub(super) fn place_in(
        &mut self,
        holder: Var,
        suits: impl Fn(Type) -> bool,
        is_written: bool,
    ) -> Option<Place> {
        if let Some(ty) = holder.ty.element() {
            let operands = vec![holder, self.index(holder)];
            return Some(Place { ty, operands, field: String::new() });
        }
        let class = holder.ty.as_class()?;
        let named = self.dice.any(self.model.chain(class)).filter(|_| self.dice.chance(40));
        let fields = self.usable_fields(named.unwrap_or(class), is_written);
        let (named, field) =
            self.dice.any(fields.filter(|it| !it.1.is_static && suits(it.1.ty)))?;
        Some(self.field(named, field, Some(holder)))
    }

    pub(super) fn static_place(
        &mut self,
        suits: impl Fn(Type) -> bool,
        is_written: bool,
    ) -> Option<Place> {
        let mut fields = Vec::new();
        for class in (0..self.model.classes.len()).chain([self.class]) {
            let usable = self.usable_fields(class, is_written);
            fields.extend(usable.filter(|it| it.1.is_static && suits(it.1.ty)));
        }
        let (named, field) = self.dice.any(fields)?;
        Some(self.field(named, field, None))
    }

    pub(super) fn field(&self, named: ClassId, field: &Field, holder: Option<Var>) -> Place {
        let (ty, operands) = (field.ty, Vec::from_iter(holder));
        Place { ty, operands, field: self.model.field_reference(named, field) }
    }

    /// ART lets any method of a class write its final fields.
    fn usable_fields(
        &mut self,
        named: ClassId,
        is_written: bool,
    ) -> impl Iterator<Item = (ClassId, &'b Field)> + use<'b> {
        let may_set_finals = is_written && (self.may_set_finals || self.dice.chance(8));
        let mut fields = self.model.fields_through(named);
        fields.retain(|&(owner, field)| {
            let is_open = !field.is_final || (may_set_finals && owner == self.class);
            let is_set_once = matches!(field.start, Start::Instance | Start::Instances);
            self.can_use(named, owner, field.visibility)
                && (!is_written || (is_open && !is_set_once))
        });
        fields.into_iter().map(move |it| (named, it.1))
    }

    pub(super) fn can_use(&self, named: ClassId, owner: ClassId, visibility: Visibility) -> bool {
        self.ignores_access || self.model.can_use(self.class, named, owner, visibility)
    }

    pub(super) fn index(&mut self, array: Var) -> Var {
        match self.dice.below(20) {
            0 => self.leaf(INT),
            1 | 2 => {
                let length = self.compute("array-length", INT, &[array], "");
                self.compute("add-int/lit8", INT, &[length], "-1")
            }
            3..=7 => {
                let any = self.leaf(INT);
                self.compute("and-int/lit8", INT, &[any], "1")
            }
            _ => {
                let index = self.dice.vary(&[0, 0, 0, 0, 1, 1, 1, 1, 2]);
                self.literal(INT, index)
            }
        }
    }

    /// A new object if one can be made, and seldom null.
    pub(super) fn fresh(&mut self, ty: Type) -> Var {
        if self.dice.chance(3) {
            return self.literal(ty, 0);
        }
        self.allocations += 1;
        let made = match ty {
            STRING => Some(self.word()),
            BUILDER => Some(self.new_builder()),
            OBJECT => Some(self.new_of_library(OBJECT, "", &[])),
            THROWABLE => Some(self.new_exception()),
            BOXED_INT => self.boxed(INT, ty),
            BOXED_LONG => self.boxed(LONG, ty),
            _ if self.allocations > 3 => None,
            _ if ty.dimensions > 0 => self.new_array(ty),
            _ => (0..3).find_map(|_| self.instance(ty)),
        };
        self.allocations -= 1;
        made.or_else(|| self.variable(ty)).unwrap_or_else(|| self.literal(ty, 0))
    }

    fn boxed(&mut self, primitive: Type, ty: Type) -> Option<Var> {
        let (value, class) = (self.leaf(primitive), self.model.descriptor(ty));
        let method = format!("{class}->valueOf({}){class}", primitive.letter());
        self.invoke("static", &[value], &method, ty)
    }

    fn instance(&mut self, ty: Type) -> Option<Var> {
        let model = self.model;
        let concrete =
            model.descendants(ty.as_class()?).filter(|&it| !model.classes[it].is_abstract());
        let class = self.dice.any(concrete)?;
        if model.classes[class].is_allocatable() {
            return self.construct(class).or_else(|| self.call_for(ty, 0));
        }
        let place = self.static_place(|it| it == Type::class(class), false)?;
        Some(self.load(&place))
    }

    fn new_exception(&mut self) -> Var {
        let classes = &self.model.classes;
        let own = self.dice.any((0..classes.len()).filter(|&it| classes[it].role == Role::Fault));
        own.filter(|_| self.dice.chance(70)).and_then(|it| self.construct(it)).unwrap_or_else(
            || {
                let (ty, message) =
                    (Type::library("Ljava/lang/IllegalStateException;"), self.word());
                Var { ty: THROWABLE, ..self.new_of_library(ty, "Ljava/lang/String;", &[message]) }
            },
        )
    }

    pub(super) fn new_of_library(&mut self, ty: Type, params: &str, args: &[Var]) -> Var {
        let class = self.model.descriptor(ty);
        let object = self.compute("new-instance", ty, &[], &class);
        self.invoke(
            "direct",
            &[&[object], args].concat(),
            &format!("{class}-><init>({params})V"),
            VOID,
        );
        object
    }

    fn new_array(&mut self, wanted: Type) -> Option<Var> {
        let narrower = self.tested_type(wanted.element()?).array();
        let is_covariant = self.model.is_assignable(narrower, wanted) && self.dice.chance(25);
        let ty =
            Some(if is_covariant { narrower } else { wanted }).filter(|&it| self.can_name(it))?;
        let (element, descriptor) = (ty.element()?, self.model.descriptor(ty));
        let most = if element.is_reference() || self.dice.chance(85) { 3 } else { 10 };
        let length =
            if self.dice.chance(4) { self.dice.below(2) } else { self.dice.between(2, most) };
        let can_be_listed = [INT, STRING].contains(&element)
            || (element.is_reference() && self.model.dialect.min_api >= 24);
        if can_be_listed && self.dice.chance(30) {
            let args = self.values(&vec![element; length], 0);
            self.push(Line::Call { name: "filled-new-array".into(), args, operand: descriptor });
            return Some(self.compute("move-result-object", ty, &[], ""));
        }
        let mut size = self.literal(INT, length as i64);
        if self.dice.chance(10) {
            let (any, mask) = (self.leaf(INT), self.dice.pick(&["3", "3", "3", "-2147483645"]));
            let mask = self.compute("const", INT, &[], mask);
            let extra = self.compute("and-int", INT, &[any, mask], "");
            size = self.compute("or-int", INT, &[size, extra], "");
        }
        let array = self.compute("new-array", ty, &[size], &descriptor);
        match self.dice.below(4) {
            0 if !element.is_reference() => {}
            1 if !element.is_reference() => self.fill(array, length),
            _ => self.store_elements(array, length),
        }
        Some(array)
    }

    /// As compilers write a literal, but at times out of order, twice over or past the end.
    fn store_elements(&mut self, array: Var, length: usize) {
        let ty = array.ty.element().expect("it is an array");
        let is_constant = self.dice.chance(60);
        for index in 0..length {
            let index = if self.dice.chance(4) { self.dice.below(length + 1) } else { index };
            let top = self.top;
            let value = if is_constant { self.constant(ty) } else { self.value(ty, 1) };
            let operands = vec![array, self.literal(INT, index as i64)];
            self.store(&Place { ty, operands, field: String::new() }, value);
            self.top = top;
        }
    }

    pub(super) fn fill(&mut self, array: Var, length: usize) {
        let letter = array.ty.element().expect("it is an array").letter();
        let (table, next) = (self.label(), self.label());
        self.op("fill-array-data", None, &[array], &table);
        self.goto(&next);
        let (width, suffix) = match letter {
            'Z' | 'B' => (1, "t"),
            'C' | 'S' => (2, "s"),
            'J' | 'D' => (8, "L"),
            _ => (4, ""),
        };
        self.text(format!("{table}\n.array-data {width}"));
        for _ in 0..length {
            let shift = 64 - 8 * width;
            let bits = if letter == 'Z' {
                self.dice.long() & 1
            } else {
                self.dice.long() << shift >> shift
            };
            self.text(format!("{bits}{suffix}"));
        }
        self.text(format!(".end array-data\n{next}"));
    }
}
