//! The virtual objects at one point of a function.
//!
//! An object that has been materialized is no longer here: the values that named it are then
//! references like any other.

use smallvec::{SmallVec, smallvec};

use crate::ir::{Block, Op, Value};

#[derive(Clone, Default, PartialEq)]
pub struct State {
    pub objects: Vec<Object>,
    /// The values that stand for virtual objects.
    pub aliases: Vec<(Value, Name)>,
}

/// Tells the objects of a state apart. It says where an object was allocated, or where different
/// objects were merged into it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name {
    pub block: Block,
    pub number: usize,
}

#[derive(Clone, PartialEq)]
pub struct Object {
    pub name: Name,
    /// One of the sites that it may have come from.
    pub site: usize,
    /// What has completed it: a constructor's call, or the allocation of an array or a box.
    pub maker: Option<Op>,
    pub contents: SmallVec<[Content; 4]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Constant(i64),
    /// A number or a real object, which the slot's variable holds.
    Varying,
    Virtual(Name),
}

impl Content {
    pub fn name(self) -> Option<Name> {
        if let Content::Virtual(name) = self { Some(name) } else { None }
    }
}

impl State {
    pub fn name_of(&self, value: Value) -> Option<Name> {
        self.aliases.iter().find(|alias| alias.0 == value).map(|alias| alias.1)
    }

    pub fn has(&self, name: Name) -> bool {
        self.objects.iter().any(|object| object.name == name)
    }

    pub fn object(&self, name: Name) -> &Object {
        &self.objects[self.position(name)]
    }

    pub fn object_mut(&mut self, name: Name) -> &mut Object {
        let position = self.position(name);
        &mut self.objects[position]
    }

    pub fn remove(&mut self, name: Name) -> Object {
        self.objects.remove(self.position(name))
    }

    /// The object and all that it refers to, each after those that it holds, unless in a cycle.
    pub fn closure(&self, root: Name) -> SmallVec<[Name; 4]> {
        let mut order = SmallVec::new();
        let mut path: SmallVec<[Name; 4]> = smallvec![root];
        while let Some(&name) = path.last() {
            let mut held = self.object(name).contents.iter().filter_map(|content| content.name());
            match held.find(|it| !order.contains(it) && !path.contains(it)) {
                Some(next) => path.push(next),
                None => order.extend(path.pop()),
            }
        }
        order
    }

    fn position(&self, name: Name) -> usize {
        let position = self.objects.iter().position(|object| object.name == name);
        position.expect("a state has each object that it names")
    }
}
