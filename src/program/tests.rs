use super::*;
use crate::dex::{Access, TypeId};

const CLASSES: &str = "
    public interface LI; { public static final k:I, public abstract run()V, public abstract get()I }
    public interface LJ; implements LI; { public get()I }
    public class LA; { public k:I, public a:I, protected guarded:I, local:I, private own()V }
    public abstract class LB; extends LA; implements LI; LJ;
    public final class LF; extends LA;
    public class LOrphan; extends LUnknown;
    public class LMixed; extends LA; implements LUnknown;
    public class LScreen; extends LView; { private own()V }
    public class Lp/Heir; extends LA;
    class Lp/Hidden; { public open:I }
    public class LError; extends Ljava/lang/Exception;
    library public class LView; implements LListener; { public draw()V }
    library public interface LListener;
    library public final class Ljava/lang/String; implements LListener;
";

fn program(text: &str) -> Program<'static> {
    Program::for_test(Names::default(), text)
}

/// Asks about the two types in `pair`.
fn ask<T>(
    program: &mut Program<'static>,
    pair: &str,
    query: impl Fn(&Program<'static>, TypeId, TypeId) -> T,
) -> T {
    let (a, b) = pair.split_once(' ').unwrap();
    let [a, b] = [a, b].map(|it| program.names.parse_type(it).unwrap());
    query(program, a, b)
}

fn loads(program: &mut Program<'_>, ty: &str) -> bool {
    let ty = program.names.parse_type(ty).unwrap();
    program.always_loads(ty)
}

#[test]
fn subtyping_as_given_and_on_every_device() {
    let mut program = program(CLASSES);
    for (pair, given, always) in [
        ("LB; LA;", Some(true), true),
        ("LB; LI;", Some(true), true),
        ("LA; LB;", Some(false), false),
        ("LI; LA;", Some(false), false),
        ("LUnknown; Ljava/lang/Object;", Some(true), true),
        ("I Ljava/lang/Object;", Some(false), false),
        ("[[LB; [[LI;", Some(true), true),
        ("[[I [Ljava/lang/Cloneable;", Some(true), true),
        ("[I [Ljava/lang/Object;", Some(false), false),
        ("[I [J", Some(false), false),
        ("[LA; LUnknown;", Some(false), false),
        ("LOrphan; LA;", None, false),
        ("LMixed; LI;", None, false),
        ("LMixed; LA;", Some(true), false),
        ("LMixed; LF;", Some(false), false),
        ("LScreen; LListener;", Some(true), false),
        ("LError; Ljava/io/Serializable;", Some(true), true),
        ("LError; Ljava/lang/Error;", Some(false), false),
        ("LError; LListener;", None, false),
        ("Ljava/lang/String; LListener;", Some(true), false),
    ] {
        assert_eq!(ask(&mut program, pair, Program::is_subtype), given, "{pair}");
        assert_eq!(ask(&mut program, pair, Program::is_always_subtype), always, "{pair}");
    }
}

#[test]
fn an_interface_that_a_core_class_gained_later_is_not_relied_on() {
    let mut program = program(
        "library public final class Ljava/lang/StringBuilder; implements Ljava/lang/Comparable;",
    );
    let pair = "Ljava/lang/StringBuilder; Ljava/lang/Comparable;";
    assert_eq!(ask(&mut program, pair, Program::is_subtype), Some(true));
    assert!(!ask(&mut program, pair, Program::is_always_subtype));
}

#[test]
fn disjoint_types() {
    let mut program = program(CLASSES);
    for (pair, expected) in [
        ("LB; LF;", true),
        ("LF; LI;", true),
        ("LScreen; LA;", true),
        ("LA; LView;", true),
        ("Ljava/lang/String; LI;", true),
        ("Ljava/lang/Integer; LError;", true),
        ("[I [LA;", true),
        ("[LB; [LF;", true),
        ("[LA; LUnknown;", true),
        ("LA; LB;", false),
        ("LA; LI;", false),
        ("LOrphan; LA;", false),
        ("LScreen; Ljava/lang/Exception;", false),
        ("Ljava/lang/Integer; LListener;", false),
        ("[[I [Ljava/io/Serializable;", false),
    ] {
        assert_eq!(ask(&mut program, pair, Program::are_disjoint), expected, "{pair}");
        assert_eq!(ask(&mut program, pair, |it, a, b| it.are_disjoint(b, a)), expected, "{pair}");
    }
}

#[test]
fn a_class_loads_if_its_supertypes_do_and_it_links() {
    let mut program = program(&format!(
        "{CLASSES}
        class LOfFinal; extends LF;
        class LOfInterface; extends LI;
        class LOfClass; implements LA;
        class LOfHidden; extends Lp/Hidden;
        class LOverrider; extends LA; {{ public notify()V }}
        class LBelow; extends LOverrider;"
    ));
    for ty in ["I", "[[LB;", "LError;", "Ljava/util/List;"] {
        assert!(loads(&mut program, ty), "{ty}");
    }
    let unsure = "[LUnknown; LOrphan; LMixed; LView; LScreen;";
    let broken = "LOfFinal; LOfInterface; LOfClass; LOfHidden; LOverrider; LBelow;";
    for ty in unsure.split(' ').chain(broken.split(' ')) {
        assert!(!loads(&mut program, ty), "{ty}");
    }
}

#[test]
fn nothing_is_assumed_of_a_class_that_the_device_may_have_too() {
    let mut program = program(
        "library class LTwin; final class LTwin; final class Landroid/os/Hidden;
        final class Landroid/support/Own; interface Ljava/lang/String;",
    );
    for (ty, expected) in [
        ("LTwin;", None),
        ("Landroid/os/Hidden;", None),
        ("Landroid/support/Own;", Some(false)),
        ("Ljava/lang/String;", Some(false)),
    ] {
        let id = program.names.parse_type(ty).unwrap();
        assert_eq!(program.is_interface(id), expected, "{ty}");
    }
}

#[test]
fn a_class_defined_twice_is_an_error() {
    let mut names = Names::default();
    let files = ["class LA;", "class LB;", "class LA;"].map(|text| {
        let classes = declare::parse(&mut names, text).program;
        DexFile { info: FileInfo::new(35, Vec::new()), classes }
    });
    let error = Program::new(names, files.into(), Vec::new(), Library::default()).err();
    assert_eq!(
        error,
        Some(ProgramError::DuplicateClass { class: "LA;".into(), first: 0, second: 2 })
    );
}

#[test]
fn classes_in_or_below_a_cycle_are_unknown() {
    let mut program = program(
        "class LA; extends LB; class LB; extends LA; class LC; extends LA;
        interface LI; implements LI;",
    );
    for pair in ["LA; LC;", "LC; LI;", "LI; LA;"] {
        assert_eq!(ask(&mut program, pair, Program::is_subtype), None, "{pair}");
    }
    assert!(!loads(&mut program, "LC;"));
}

#[test]
fn deep_chains_and_diamonds_are_followed() {
    let level = |n: u32| {
        let above = format!("implements LI{0}; LJ{0};", n - 1);
        format!(
            "class LC{n}; extends LC{}; interface LI{n}; {above} interface LJ{n}; {above} ",
            n - 1
        )
    };
    let levels: String = (1..=1000).map(level).collect();
    let mut program = program(&format!("class LC0; interface LI0; interface LJ0; {levels}"));
    assert!(ask(&mut program, "LC1000; LC0;", Program::is_always_subtype));
    assert!(ask(&mut program, "LI1000; LJ0;", Program::is_always_subtype));
    assert_eq!(ask(&mut program, "LI1000; LJ1000;", Program::is_subtype), Some(false));
}

#[test]
fn fields_resolve_through_interfaces_before_the_superclass() {
    let mut program = program(CLASSES);
    for (field, expected) in [
        ("LB;->k:I", Some("LI;->k:I")),
        ("LB;->a:I", Some("LA;->a:I")),
        ("LB;->a:J", None),
        ("LMixed;->a:I", None),
    ] {
        let id = program.names.parse_field(field).unwrap();
        let found = program.resolve_field(id).map(|it| program.names.show(it.id).to_string());
        assert_eq!(found.as_deref(), expected, "{field}");
    }
}

#[test]
fn methods_resolve_through_superclasses_before_interfaces() {
    let mut program = program(CLASSES);
    for (method, expected) in [
        ("LB;->run()V", Some(("LI;", false))),
        ("LB;->get()I", Some(("LJ;", false))),
        ("LB;->own()V", Some(("LA;", false))),
        ("LJ;->hashCode()I", Some(("Ljava/lang/Object;", true))),
        ("LJ;->finalize()V", None),
        ("[I->clone()Ljava/lang/Object;", Some(("Ljava/lang/Object;", true))),
        ("LScreen;->draw()V", Some(("LView;", true))),
        ("LOrphan;->hashCode()I", None),
        ("LError;->toString()Ljava/lang/String;", None),
    ] {
        let id = program.names.parse_method(method).unwrap();
        let expected = expected.map(|(ty, flag)| (program.names.parse_type(ty).unwrap(), flag));
        let found = program.resolve_method(id).map(|it| (it.owner, it.in_library));
        assert_eq!(found, expected, "{method}");
    }
}

#[test]
fn access_goes_by_package_and_descent() {
    let mut program = program(CLASSES);
    for (pair, expected) in [
        ("Lp/Heir; [Lp/Hidden;", true),
        ("LA; [Lp/Hidden;", false),
        ("LA; Ljava/lang/String;", true),
        ("LA; LView;", false),
        ("LA; LUnknown;", false),
    ] {
        assert_eq!(ask(&mut program, pair, Program::can_access_class), expected, "{pair}");
    }
    for (from, field, expected) in [
        ("Lp/Hidden;", "LA;->a:I", true),
        ("Lp/Heir;", "LA;->guarded:I", true),
        ("Lp/Hidden;", "LA;->guarded:I", false),
        ("LError;", "LA;->local:I", true),
        ("Lp/Heir;", "LA;->local:I", false),
        ("LA;", "Lp/Hidden;->open:I", false),
    ] {
        let from = program.names.parse_type(from).unwrap();
        let id = program.names.parse_field(field).unwrap();
        let member = program.resolve_field(id).unwrap();
        assert_eq!(program.can_access_member(from, &member), expected, "{field}");
    }
}

#[test]
fn initialization_is_unobservable_without_initializers_or_from_a_static_method() {
    let mut program = program(&format!(
        "{CLASSES} class LLoud; {{ static <clinit>()V }} class LQuiet; extends LLoud;
        interface LLoudI; {{ static <clinit>()V }} class LOfLoudI; implements LLoudI;"
    ));
    for (pair, is_static, expected) in [
        ("LB; LLoud;", false, true),
        ("LError; LA;", false, true),
        ("LLoud; LLoud;", true, true),
        ("LLoud; LLoud;", false, false),
        ("LLoud; LQuiet;", true, false),
        ("LQuiet; LA;", true, false),
        ("LOfLoudI; LA;", true, false),
        ("LScreen; LA;", true, false),
    ] {
        let query =
            |it: &Program<'_>, ty, from| it.initialization_is_unobservable(ty, from, is_static);
        assert_eq!(ask(&mut program, pair, query), expected, "{pair}");
    }
}

/// `public class p.K extends p.Base implements p.I { protected int f; public native void m(long[]); }`
fn class_file() -> Vec<u8> {
    let mut bytes = vec![0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 52, 0, 11];
    for text in ["p/K", "p/Base", "p/I", "f", "I", "m", "([J)V"] {
        bytes.extend([1, 0, text.len() as u8].iter().chain(text.as_bytes()));
    }
    bytes.extend([7, 0, 1, 7, 0, 2, 7, 0, 3]);
    let (header, fields, methods) = ([0x21, 8, 9, 1, 10], [1, 4, 4, 5, 0], [1, 0x101, 6, 7, 0]);
    bytes.extend(
        [&header[..], &fields, &methods, &[0]].concat().into_iter().flat_map(u16::to_be_bytes),
    );
    bytes
}

#[test]
fn a_library_takes_class_files() {
    let (bytes, mut names) = (class_file().leak(), Names::default());
    let field = names.parse_field("Lp/K;->f:I").unwrap();
    let method = names.parse_method("Lp/K;->m([J)V").unwrap();
    let library = Library::read(&mut names, &[Binary::Class(bytes)]).unwrap();
    let mut program = Program::new(names, Vec::new(), Vec::new(), library).unwrap();
    assert_eq!(program.resolve_field(field).unwrap().access, Access::PROTECTED);
    assert_eq!(program.resolve_method(method).unwrap().access, Access::PUBLIC | Access::NATIVE);
    for pair in ["Lp/K; Lp/Base;", "Lp/K; Lp/I;"] {
        assert_eq!(ask(&mut program, pair, Program::is_subtype), Some(true), "{pair}");
    }
}

#[test]
fn a_library_declares_only_what_is_named() {
    let (bytes, mut names) = (class_file(), Names::default());
    let library = Library::read(&mut names, &[Binary::Class(&bytes)]).unwrap();
    assert!(library.classes.all.is_empty() && names.find_type(b"Lp/K;").is_none());
}

#[test]
fn a_class_file_that_is_cut_short_is_an_error() {
    let whole = class_file();
    for length in 0..whole.len() {
        let files = [&whole[..], &whole[..length]].map(Binary::Class);
        let error = Library::read(&mut Names::default(), &files).err();
        assert!(matches!(error, Some(LibraryError::Class { file: 1, .. })));
    }
}
