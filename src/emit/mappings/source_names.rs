//! Classes and members as the source calls them, such as `com.example.Cart.add(int)`.

use super::origin::{Origin, Sources};
use crate::dex::{MethodId, TypeId};
use crate::program::Item;

impl Sources<'_> {
    /// `item` is a name of the present program. What Dexhone has made has no other.
    pub fn name(self, item: Item) -> String {
        match item {
            Item::Class(ty) => self.class_name(ty),
            Item::Field(id) => member_name(&self.field(id)),
            Item::Method(id) => {
                let input = self.program.input_method(id);
                member_name(&self.named_method(input.unwrap_or(id), input.is_none()))
            }
        }
    }

    pub fn class_name(self, ty: TypeId) -> String {
        self.source_type(self.program.input_class(ty).unwrap_or(ty)).into()
    }

    /// `method` is a name of the input.
    pub fn input_method_name(self, method: MethodId) -> String {
        member_name(&self.named_method(method, false))
    }
}

fn member_name(origin: &Origin<'_>) -> String {
    let frame = origin.own_frame(0);
    frame.signature.java_name(frame.class)
}
