//! What the library's methods do with a `Class`, or with the name of a class or member.

use crate::dex::{Access, Method, MethodId, Names, TypeId};
use crate::program::{Definitions, Item, KeepFlags, Program};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Field,
    Method,
    Constructor,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Api {
    /// Nothing that a pass changes shows in its result.
    Harmless,
    /// `getClass`.
    ClassOf,
    /// Loads a class by its name.
    Load,
    /// Gives its receiver back, or the receiver's element type.
    Same,
    AsSubclass,
    /// `Enum.getDeclaringClass`.
    EnumClass,
    /// Gives a part of a generic type, which may be one of the program's own making.
    TypePart,
    Supertypes,
    /// Gives what an attribute of the class names, such as the enclosing class.
    Relatives,
    /// Gives types from the signature of a field, or of a method or constructor.
    FieldType,
    MethodTypes,
    DeclaringClass,
    /// Gives text that has the class's name in it.
    Name,
    /// Tells the class from others, as a hash code or a type test does.
    Identity,
    Equals,
    Modifiers,
    /// Lists members, all that the class declares or else the public ones that it has.
    List {
        kind: Kind,
        is_declared: bool,
    },
    /// Looks a member up by its name, or a constructor by its parameters.
    Find(Kind),
    /// Looks up the accessors of a property by its name, as an `ObjectAnimator` does.
    Property,
    /// `Class.newInstance`.
    NewInstance,
    /// Makes an instance without a constructor.
    Allocate,
    /// `Method.invoke`, by which code may reach any of these.
    Invoke,
    /// `Constructor.newInstance`.
    Construct,
    Proxy,
}

impl Api {
    /// Whether the call's query says which classes its result stands for.
    pub fn gives_classes(self) -> bool {
        use Api::*;
        matches!(self, Load | Same | AsSubclass | EnumClass | TypePart | Supertypes | Relatives)
            || matches!(self, FieldType | MethodTypes | DeclaringClass)
    }
}

pub fn of(program: &Program<'_>, method: MethodId) -> Option<Api> {
    use {Api::*, Kind::*};
    let names = &program.names;
    let is_inherited = |id| program.resolve_method(id).is_none_or(|it| it.in_library);
    let id = method;
    let arity = names.parameter_count(method);
    let method = names.method(method);
    let name = names.string(method.name);
    let takes = |ty| names.proto(method.proto).params.contains(&ty);
    Some(match (names.descriptor(method.class), name) {
        // A call may name these by any class.
        (_, b"getClass") if arity == 0 => ClassOf,
        (_, b"loadClass" | b"findClass") if is_inherited(id) => Load,
        (b"Ljava/lang/Class;", _) => of_class(name),
        (b"Ljava/lang/Object;" | b"Ljava/util/Objects;" | b"Ljava/lang/reflect/Type;", _) => {
            match name {
                b"equals" => Equals,
                b"hashCode" => Identity,
                b"toString" | b"getTypeName" => Name,
                _ => return None,
            }
        }
        (b"Ljava/lang/StringBuilder;" | b"Ljava/lang/StringBuffer;", b"append") => Name,
        (b"Ljava/lang/String;", b"valueOf") => Name,
        (b"Ljava/lang/reflect/Array;", b"newInstance") => Harmless,
        (b"Ljava/util/Arrays;", b"copyOf" | b"copyOfRange") if takes(TypeId::CLASS) => Harmless,
        (b"Ljava/lang/reflect/Method;", b"invoke") => Invoke,
        (b"Ljava/lang/reflect/Constructor;", b"newInstance") => Construct,
        (b"Ljava/lang/reflect/Proxy;", b"newProxyInstance" | b"getProxyClass") => Proxy,
        (b"Lsun/misc/Unsafe;" | b"Ljdk/internal/misc/Unsafe;", b"allocateInstance") => Allocate,
        (_, b"newUpdater" | b"objectFieldOffset") if arity > 1 && is_inherited(id) => Find(Field),
        (b"Ljava/lang/invoke/MethodHandles$Lookup;", _) => match name {
            b"findConstructor" => Find(Constructor),
            b"findVirtual" | b"findStatic" | b"findSpecial" | b"bind" => Find(Method),
            _ if name.starts_with(b"find") => Find(Field),
            _ => return None,
        },
        (
            b"Landroid/animation/ObjectAnimator;"
            | b"Landroid/animation/PropertyValuesHolder;"
            | b"Landroid/util/Property;",
            _,
        ) if takes(TypeId::STRING) => Property,
        (class, _) if class.starts_with(b"Ljava/lang/reflect/") => match name {
            b"getType" | b"getGenericType" if !class.ends_with(b"/Parameter;") => FieldType,
            b"getDeclaringClass" => DeclaringClass,
            b"getRawType" | b"getOwnerType" | b"getActualTypeArguments" => TypePart,
            b"getGenericComponentType" => TypePart,
            _ if name.ends_with(b"Bounds") => TypePart,
            _ if name.ends_with(b"Type") || name.ends_with(b"Types") => MethodTypes,
            _ => return None,
        },
        (_, b"getDeclaringClass") if arity == 0 && is_inherited(id) => EnumClass,
        _ => return None,
    })
}

/// For a method of `Class`.
pub fn of_class(name: &[u8]) -> Api {
    use {Api::*, Kind::*};
    match name {
        b"forName" => Load,
        b"getField" | b"getDeclaredField" => Find(Field),
        b"getMethod" | b"getDeclaredMethod" => Find(Method),
        b"getConstructor" | b"getDeclaredConstructor" => Find(Constructor),
        b"getFields" => List { kind: Field, is_declared: false },
        b"getMethods" => List { kind: Method, is_declared: false },
        b"getDeclaredFields" | b"getRecordComponents" => List { kind: Field, is_declared: true },
        b"getDeclaredMethods" => List { kind: Method, is_declared: true },
        b"getConstructors" | b"getDeclaredConstructors" => {
            List { kind: Constructor, is_declared: true }
        }
        b"newInstance" => NewInstance,
        b"getComponentType" | b"componentType" | b"arrayType" => Same,
        b"asSubclass" => AsSubclass,
        b"getSuperclass" | b"getInterfaces" => Supertypes,
        b"getGenericSuperclass" | b"getGenericInterfaces" => Supertypes,
        b"getDeclaringClass" | b"getDeclaredClasses" | b"getClasses" => Relatives,
        b"getTypeParameters" | b"getPermittedSubclasses" => Relatives,
        _ if name.starts_with(b"getEnclosing") || name.starts_with(b"getNest") => Relatives,
        b"getName" | b"getCanonicalName" | b"getTypeName" | b"getSimpleName" | b"toString" => Name,
        b"equals" => Equals,
        b"getModifiers" | b"isSynthetic" | b"toGenericString" => Modifiers,
        b"getClassLoader" | b"desiredAssertionStatus" | b"getEnumConstants" => Harmless,
        b"isArray" | b"isPrimitive" | b"isInterface" | b"isEnum" | b"isAnnotation" => Harmless,
        // No pass merges a class that has annotations.
        b"isAnnotationPresent" => Harmless,
        _ if name.starts_with(b"getAnnotation") || name.starts_with(b"getDeclaredAnnotation") => {
            Harmless
        }
        _ => Identity,
    }
}

/// Whether values of the type stand for classes: `Class`, the generic types, and arrays of both.
pub fn denotes_classes(names: &Names<'_>, ty: TypeId) -> bool {
    let descriptor = names.descriptor(ty);
    let element = &descriptor[descriptor.iter().take_while(|&&byte| byte == b'[').count()..];
    let generic = element.strip_prefix(b"Ljava/lang/reflect/");
    element == b"Ljava/lang/Class;"
        || generic.is_some_and(|it| it.ends_with(b"Type;") || it == b"TypeVariable;")
}

/// Whether a call reaches neither the library, nor native code, nor a proxy.
pub fn runs_only_own_code(definitions: &Definitions<'_, '_>, reference: MethodId) -> bool {
    let (program, resolved) = (definitions.program, definitions.possible_methods(reference));
    let class = program.names.method(reference).class;
    let may_be_proxy = program.is_interface(class) != Some(false)
        && resolved.iter().any(|it| definitions.is_virtual(it))
        && (definitions.makes_proxies()
            || program.keep_flags(Item::Class(class)).contains(KeepFlags::INSTANCES));
    let is_native = |it: &&Method<'_>| it.access.contains(Access::NATIVE);
    !resolved.is_empty() && !resolved.iter().any(is_native) && !may_be_proxy
}
