//! The interfaces that a `Proxy` may implement. Its handler sees each method's whole signature.

use crate::dex::{Access, Class};
use crate::program::pins::Found;
use crate::program::{Definitions, Item, KeepFlags, Registry, When, Why};

/// Those are the ones that a class literal or a rule names, or that reflection leads to.
pub(super) fn find(definitions: &Definitions<'_, '_>, registry: &Registry) -> Found {
    let mut found = Found::default();
    if !definitions.makes_proxies() {
        return found;
    }
    let may_be_proxied = |class: &&&Class<'_>| {
        let mut pins = registry.pins_of(Item::Class(class.ty)).iter();
        class.access.contains(Access::INTERFACE)
            && pins.any(|pin| pin.flags.contains(KeepFlags::INSTANCES))
    };
    for interface in definitions.classes.iter().filter(may_be_proxied) {
        let methods = definitions.with_supertypes(interface.ty).flat_map(|class| &class.methods);
        for method in methods.filter(|it| definitions.is_virtual(it)) {
            found.add(Item::Method(method.id), KeepFlags::FORM, When::Always, Why::Proxy);
        }
    }
    found
}
