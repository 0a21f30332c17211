//! Each rule on the smallest code that breaks it, next to the nearest code that does not.
//! `merges` and `mutants` hold the rules against ART itself.

mod assumptions;
mod control;
mod merges;
mod mutants;
mod mutate;
mod objects;
mod values;

use super::{Reason, TypeError, check};
use crate::dex::{Access, Body, Names, parse_body};
use crate::program::Program;

/// `LU;` and `LV;` are unknown.
const CLASSES: &str = "
    public class LA; { public base:I, public run()V }
    public class LT; extends LA; { public own:I, private hidden()V, public static shared:I }
    public class LSubT; extends LT;
    public interface LI; { public abstract call()V }
    public class LC; extends LA; implements LI; { public <init>()V, private secret()V }
    public class LD; extends LA; implements LI; { public final fixed:I, private mine:I }
    class Lother/Hidden;
    library public class LView;
    library public class LButton; extends LView;
    library public interface LListener;
";

/// Code for a method of `LT;`, such as `static m(I)V`. `|` ends a line, and there are six locals.
fn body(names: &mut Names<'_>, header: &str, code: &str) -> Body {
    let proto = names.parse_proto(&header[header.find('(').unwrap()..]).unwrap();
    let words = |&ty| names.storage(ty).unwrap().width().words();
    let params: u16 = names.proto(proto).params.iter().map(words).sum();
    let ins = params + u16::from(!header.starts_with("static "));
    let text = format!(".registers {}\n.ins {ins}\n{}", ins + 6, code.replace('|', "\n"));
    parse_body(&text, names).unwrap()
}

/// Checks each body, and says whether the assumptions of the last follow from those of the first.
fn check_all(mut names: Names<'_>, header: &str, bodies: &[Body]) -> Result<bool, TypeError> {
    let (access, signature) = match header.strip_prefix("static ") {
        Some(signature) => (Access::STATIC, signature),
        None => (Access::empty(), header),
    };
    let method = names.parse_method(&format!("LT;->{signature}")).unwrap();
    let program = Program::for_test(names, CLASSES);
    let checked = bodies.iter().map(|body| check(&program, method, access, body));
    let checked = checked.collect::<Result<Vec<_>, _>>()?;
    Ok(checked[checked.len() - 1].follow_from(&checked[0]))
}

fn verdict(header: &str, code: &str) -> Result<(), TypeError> {
    let mut names = Names::default();
    let body = body(&mut names, header, code);
    check_all(names, header, &[body]).map(drop)
}

#[track_caller]
fn accepts(header: &str, code: &str) {
    assert_eq!(verdict(header, code), Ok(()), "{code}");
}

#[track_caller]
fn refuses(header: &str, code: &str, reason: Reason) {
    assert_eq!(verdict(header, code).map_err(|error| error.reason), Err(reason), "{code}");
}

/// Whether `new` may replace `old`. Both must pass.
#[track_caller]
fn follows(header: &str, old: &str, new: &str) -> bool {
    let mut names = Names::default();
    let bodies = [old, new].map(|code| body(&mut names, header, code));
    check_all(names, header, &bodies).unwrap()
}

/// Code that leaves `p1` or `p2` in `v0`, depending on `p0`.
const EITHER: &str = "move-object v0, p1 | if-eqz p0, :join | move-object v0, p2 | :join";

#[test]
fn an_error_names_the_instruction_and_the_register() {
    let error = verdict("static m()I", "nop | return v3").unwrap_err();
    let expected = "instruction 1: v3 has no value here, or one whose kind depends on the path";
    assert_eq!(error.to_string(), expected);
}
