//! The classes of random functions with objects, and the operations on them.

use super::programs::add_bodies;
use crate::dex::{Dispatch, Names, Storage, TypeId};
use crate::ir::Op;
use crate::program::Program;

/// `Q` has a super constructor, `F` final fields, `H` a constructor that computes, and `Z` an
/// initializer. What is native belongs to the world outside.
const CLASSES: &str = "
    public class LT;
    public class LP; {
        public x:I, public y:J, public b:B, public next:LP;, public any:Ljava/lang/Object;,
        public <init>(I)V, public <init>(ILP;)V, public get()I, public final bump(I)V,
        public static plus(LP;I)LP;
    }
    public final class LQ; extends LP; { public <init>(I)V, public get()I }
    public final class LF; { public final v:I, public final p:LP;, public <init>(ILP;)V }
    public final class LH; { private final v:I, public <init>(I)V, public get()I }
    public class LZ; { public static z:I, public x:I, static native <clinit>()V }
    public class LS; {
        public static i:I, public static p:LP;, public static volatile flag:I,
        public static native pick(LP;)LP;, public static native array([I)[I
    }";

const BODIES: &str = "
instance LP;-><init>(I)V v0 v1
b0:
    invoke-direct v0, Ljava/lang/Object;-><init>()V
    iput v1, v0, LP;->x:I
    return
instance LP;-><init>(ILP;)V v0 v1 v2
b0:
    invoke-direct v0, v1, LP;-><init>(I)V
    iput-object v2, v0, LP;->next:LP;
    return
instance LP;->get()I v0
b0:
    v1:int = iget v0, LP;->x:I
    return v1
instance LP;->bump(I)V v0 v1
b0:
    v2:int = iget v0, LP;->x:I
    v3:int = add-int v2, v1
    iput v3, v0, LP;->x:I
    return
static LP;->plus(LP;I)LP; v0 v1
b0:
    v2:int = iget v0, LP;->x:I
    v3:int = add-int v2, v1
    v4:ref = new-instance LP;
    invoke-direct v4, v3, LP;-><init>(I)V
    return v4
instance LQ;-><init>(I)V v0 v1
b0:
    invoke-direct v0, v1, LP;-><init>(I)V
    iput-byte 5, v0, LP;->b:B
    return
instance LQ;->get()I v0
b0:
    v1:int = iget-byte v0, LQ;->b:B
    return v1
instance LF;-><init>(ILP;)V v0 v1 v2
b0:
    invoke-direct v0, Ljava/lang/Object;-><init>()V
    iput v1, v0, LF;->v:I
    iput-object v2, v0, LF;->p:LP;
    return
instance LH;-><init>(I)V v0 v1
b0:
    invoke-direct v0, Ljava/lang/Object;-><init>()V
    v2:int = neg-int v1
    iput v2, v0, LH;->v:I
    return
instance LH;->get()I v0
b0:
    v1:int = iget v0, LH;->v:I
    return v1";

/// Each class that is made, and a constructor for it.
const CONSTRUCTIONS: &[(&str, &str)] = &[
    ("LP;", "LP;-><init>(I)V"),
    ("LP;", "LP;-><init>(ILP;)V"),
    ("LP;", "Ljava/lang/Object;-><init>()V"),
    ("LQ;", "LQ;-><init>(I)V"),
    ("LF;", "LF;-><init>(ILP;)V"),
    ("LH;", "LH;-><init>(I)V"),
    ("LZ;", "Ljava/lang/Object;-><init>()V"),
];

const MUTABLE_FIELDS: &[&str] = &[
    "LP;->x:I",
    "LP;->y:J",
    "LP;->b:B",
    "LP;->next:LP;",
    "LP;->any:Ljava/lang/Object;",
    "LZ;->x:I",
];
const FINAL_FIELDS: &[&str] = &["LF;->v:I", "LF;->p:LP;"];
const STATIC_FIELDS: &[&str] = &["LS;->i:I", "LS;->p:LP;", "LS;->flag:I", "LZ;->z:I"];
const METHODS: &[(Dispatch, &str)] = &[
    (Dispatch::Virtual, "LP;->get()I"),
    (Dispatch::Virtual, "LP;->bump(I)V"),
    (Dispatch::Virtual, "LH;->get()I"),
    (Dispatch::Static, "LP;->plus(LP;I)LP;"),
    (Dispatch::Static, "LS;->pick(LP;)LP;"),
    (Dispatch::Static, "LS;->array([I)[I"),
];

/// One thing to do with objects.
#[derive(Clone)]
pub struct Operation {
    /// The class to make, if `op` calls a constructor. That takes the object before its `operands`.
    pub makes: Option<TypeId>,
    pub op: Op,
    pub operands: Vec<TypeId>,
    pub result: Option<TypeId>,
}

pub fn program() -> Program<'static> {
    let mut program = Program::with_code(CLASSES, &[]);
    add_bodies(&mut program, &crate::testing::full_plan(30), 1, BODIES.lines());
    program
}

/// The types of the variables that hold objects. Each is the result of some operation.
pub fn variable_types(names: &mut Names<'_>) -> [TypeId; 7] {
    ["LP;", "LP;", "LF;", "LH;", "LZ;", "[I", "[LP;"].map(|it| names.parse_type(it).unwrap())
}

pub fn operations(names: &mut Names<'_>) -> Vec<Operation> {
    let [int, p, q, ints, ps] =
        ["I", "LP;", "LQ;", "[I", "[LP;"].map(|it| names.parse_type(it).unwrap());
    let plain = |op, operands: &[TypeId], result| Operation {
        makes: None,
        op,
        operands: operands.to_vec(),
        result,
    };
    let mut all = vec![
        plain(Op::NewArray(ints), &[int], Some(ints)),
        plain(Op::NewArray(ps), &[int], Some(ps)),
        plain(Op::FilledNewArray(ints), &[int, int, int], Some(ints)),
        plain(Op::Copy, &[p], Some(p)),
        plain(Op::Copy, &[p], Some(TypeId::OBJECT)),
        plain(Op::CheckCast(p), &[TypeId::OBJECT], Some(p)),
        plain(Op::InstanceOf(q), &[p], Some(int)),
        plain(Op::ArrayLength, &[ints], Some(int)),
    ];
    for (storage, array, element) in [(Storage::Single, ints, int), (Storage::Object, ps, p)] {
        all.push(plain(Op::ArrayGet(storage), &[array, int], Some(element)));
        all.push(plain(Op::ArrayPut(storage), &[element, array, int], None));
    }
    for &name in &[MUTABLE_FIELDS, FINAL_FIELDS, STATIC_FIELDS].concat() {
        let id = names.parse_field(name).unwrap();
        let field = names.field(id);
        if STATIC_FIELDS.contains(&name) {
            all.push(plain(Op::StaticGet(id), &[], Some(field.ty)));
            all.push(plain(Op::StaticPut(id), &[field.ty], None));
            continue;
        }
        all.push(plain(Op::InstanceGet(id), &[field.class], Some(field.ty)));
        if MUTABLE_FIELDS.contains(&name) {
            all.push(plain(Op::InstancePut(id), &[field.ty, field.class], None));
        }
    }
    for &(dispatch, name) in METHODS {
        let op = Op::Invoke(dispatch, names.parse_method(name).unwrap());
        let (receiver, proto) = op.callee(names).unwrap();
        let proto = names.proto(proto);
        let operands: Vec<TypeId> =
            receiver.into_iter().chain(proto.params.iter().copied()).collect();
        all.push(plain(op, &operands, Some(proto.returns).filter(|&it| names.letter(it) != b'V')));
    }
    for (class, constructor) in CONSTRUCTIONS {
        let (class, id) = (names.parse_type(class), names.parse_method(constructor).unwrap());
        let operands = &names.proto(names.method(id).proto).params;
        all.push(Operation {
            makes: class,
            ..plain(Op::Invoke(Dispatch::Direct, id), operands, class)
        });
    }
    all
}
