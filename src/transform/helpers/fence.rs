//! The helper that stands for the fence at the end of a constructor, once that is inlined.
//!
//! ```text
//! static volatile int a;
//! static void a() { a = 0; int unused = a; }
//! ```
//!
//! No earlier store can pass a volatile write, no later one a volatile read, and those two keep
//! their order. The write alone would not do on 64-bit Arm, where it holds back nothing after it.

use super::placement::Placement;
use crate::dex::{Access, FieldRef, MethodId, MethodRef, Proto};
use crate::ir::{Function, Kind, Op};
use crate::program::{AccessScope, Changes, Item, Program};
use crate::transform::{Context, Failure, Plan};

const SHARED: Access = Access::PUBLIC.union(Access::STATIC);

/// Adds the helper to the first file, which all modules can name. `work` says whether it has made
/// any call of it, and it goes again if not.
pub fn with_fence<'a>(
    program: &mut Program<'a>,
    plan: &Plan,
    work: impl FnOnce(&mut Program<'a>, MethodId) -> bool,
) -> Result<(), Failure> {
    let mut placement = Placement::new(program, plan, &[]);
    let class = placement.made_class(program, AccessScope::ANYWHERE, 0);
    let is_new = !program.is_own_class(class);
    let name = placement.name(program, class, &Default::default());
    let names = &mut program.names;
    let [int, void] = [b"I", b"V"].map(|it| names.intern_descriptor(&it[..]));
    let proto = names.intern_proto(Proto { returns: void, params: Box::default() });
    let field = names.intern_field(FieldRef { class, name, ty: int });
    let method = names.intern_method(MethodRef { class, name, proto });

    let mut changes = Changes::default();
    if is_new {
        changes.add_class(class, 0);
    }
    changes.add_field(field, SHARED | Access::VOLATILE);
    changes.add_method(method, SHARED);
    program.rewrite(changes).expect("nothing objects to an addition");

    let mut func = Function::new(method, false);
    let (entry, zero, unused) =
        (func.entry, func.constant(Kind::Int, 0), func.add_value(Kind::Int));
    func.append(entry, Op::StaticPut(field), &[zero], None);
    func.append(entry, Op::StaticGet(field), &[], Some(unused));
    func.append_terminator(entry, Op::Return, &[], &[]);
    let context = Context::new(program, plan);
    let code = context.finish(context.new_method(func, SHARED));
    drop(context);
    let is_called = code.map(|mut code| {
        code.set_lines(None);
        program.set_code(vec![(method, code)]);
        work(program, method)
    });
    if is_called != Ok(true) {
        let mut changes = Changes::default();
        let made = [Item::Field(field), Item::Method(method)].into_iter();
        made.chain(is_new.then_some(Item::Class(class))).for_each(|it| changes.remove(it));
        program.rewrite(changes).expect("no pin holds what Dexhone has made");
    }
    is_called.map(drop)
}
