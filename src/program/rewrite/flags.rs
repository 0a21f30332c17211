//! Changes to the flags of members that no reference depends on.

use crate::dex::Access;
use crate::program::{Item, KeepFlags, Program};

impl Program<'_> {
    /// Lets `edit` see the flags of each member that no pin holds them of. Returns how many changed.
    pub fn edit_flags(&mut self, edit: impl Fn(Item, &mut Access)) -> usize {
        let (mut classes, mut count) = (std::mem::take(&mut self.classes), 0);
        for class in &mut classes {
            let fields = class.fields.iter_mut().map(|it| (Item::Field(it.id), &mut it.access));
            let methods = class.methods.iter_mut().map(|it| (Item::Method(it.id), &mut it.access));
            for (member, access) in fields.chain(methods) {
                if !self.keep_flags(member).contains(KeepFlags::ACCESS) {
                    let old = *access;
                    edit(member, access);
                    count += usize::from(*access != old);
                }
            }
        }
        self.classes = classes;
        self.refresh();
        count
    }
}
