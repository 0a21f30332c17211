//! The interfaces that a `Proxy` may implement. Its handler sees each method's whole signature.

use rayon::prelude::*;

use crate::dex::{Access, Action, Class, Code, Names, Reference};
use crate::program::pins::Found;
use crate::program::{Definitions, Hold, Item, When, Why, World};

/// Where a program gets the interfaces of its proxies from. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Proxied {
    Nothing,
    /// Those that a class literal or a rule names.
    Named,
    /// Those of any object's class.
    Anything,
}

pub(super) fn find(definitions: &Definitions<'_, '_>, world: &World) -> Found {
    let methods = definitions.classes.par_iter().flat_map_iter(|class| &class.methods);
    let uses =
        methods.filter_map(|it| Some(proxied(&definitions.program.names, it.code.as_ref()?)));
    let proxied = uses.max().unwrap_or(Proxied::Nothing);
    let is_interface = |class: &&Class<'_>| class.access.contains(Access::INTERFACE);
    let mut found = Found::default();
    for interface in definitions.classes.iter().copied().filter(is_interface) {
        let item = Item::Class(interface.ty);
        let is_named = world.pins_of(item).iter().any(|pin| pin.hold.contains(Hold::INSTANCES));
        match proxied {
            Proxied::Anything => {
                found.add(item, Hold::SHAPE | Hold::INSTANCES, When::Always, Why::Proxy);
            }
            Proxied::Named if is_named => {}
            Proxied::Named | Proxied::Nothing => continue,
        }
        let methods = definitions.family(interface.ty).flat_map(|class| &class.methods);
        for method in methods.filter(|it| definitions.is_virtual(it)) {
            found.add(Item::Method(method.id), Hold::FORM, When::Always, Why::Proxy);
        }
    }
    found
}

fn proxied(names: &Names<'_>, code: &Code<'_>) -> Proxied {
    let (mut makes_proxy, mut lists_interfaces, mut makes_array) = (false, false, false);
    for &reference in code.references() {
        match reference {
            Reference::Method(_, id) => match names.string(names.method(id).name) {
                b"newProxyInstance" | b"getProxyClass" => makes_proxy = true,
                b"getInterfaces" => lists_interfaces = true,
                _ => {}
            },
            Reference::Type(Action::NewArray | Action::FilledNewArray, ty) => {
                makes_array |= names.descriptor(ty) == b"[Ljava/lang/Class;";
            }
            _ => {}
        }
    }
    match (makes_proxy, lists_interfaces && !makes_array) {
        (false, _) => Proxied::Nothing,
        (true, false) => Proxied::Named,
        (true, true) => Proxied::Anything,
    }
}
