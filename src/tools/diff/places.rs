//! Names that stay the same when code is added before them.
//!
//! Compilers number lambdas and anonymous classes, so one more renames all that follow. Each counts
//! for the function that it is written in instead, and overloads count as one.

use crate::audit::attribution::HELPERS;
use crate::mapping::split_package;

pub struct Place {
    /// The outermost one.
    pub class: String,
    pub method: String,
}

impl Place {
    pub fn of(class: &str, method: &str) -> Place {
        if class == HELPERS {
            return Place { class: class.into(), method: class.into() };
        }
        let (package, name) = split_package(class);
        // Compose keeps the lambdas of the file `A.kt` that capture nothing in `ComposableSingletons$AKt`.
        let name = name.strip_prefix("ComposableSingletons$").unwrap_or(name);
        let (nesting, is_anonymous) = written_part(name);
        let outer = nesting.first().copied().unwrap_or(name);
        let class = if package.is_empty() { outer.into() } else { format!("{package}.{outer}") };

        let mut path = [&[&*class], nesting.get(1..).unwrap_or_default()].concat();
        // Kotlin names an anonymous class after the function around it, and Java does not.
        if !is_anonymous || nesting.len() < 2 {
            // Java has `lambda$run$0`, and Kotlin `run$lambda$0` and `run-a1B2c3D`.
            let method = ["lambda$", "access$"]
                .iter()
                .find_map(|it| method.strip_prefix(it))
                .unwrap_or(method);
            let own = method.split(['$', '-']).next().filter(|it| is_written(it));
            path.push(own.unwrap_or("(lambdas)"));
        }
        Place { method: path.join("."), class }
    }
}

/// The parts of a class's name up to the first that a compiler has made up, and whether there is one.
fn written_part(name: &str) -> (Vec<&str>, bool) {
    let written: Vec<_> = name.split('$').take_while(|part| is_written(part)).collect();
    let is_anonymous = written.len() < name.split('$').count();
    (written, is_anonymous)
}

fn is_written(part: &str) -> bool {
    let rest = ["getLambda", "lambda"].iter().find_map(|it| part.strip_prefix(it)).unwrap_or(part);
    !rest.chars().all(|it| it.is_ascii_digit() || it == '_' || it == '-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbered_names_count_for_the_function_that_they_are_written_in() {
        for (class, method, place) in [
            ("a.Cart$Line", "<init>", "a.Cart.Line.<init>"),
            ("a.Cart", "lambda$add$3", "a.Cart.add"),
            ("a.Cart$2", "run", "a.Cart.run"),
            ("a.HomeKt", "Home$lambda$12$lambda$3", "a.HomeKt.Home"),
            ("a.HomeKt", "Ring-a1B2c3D$default", "a.HomeKt.Ring"),
            ("a.HomeKt$Home$2$1", "invokeSuspend", "a.HomeKt.Home"),
            ("a.HomeKt$Home$lambda$4$$inlined$map$1", "emit", "a.HomeKt.Home"),
            ("a.ComposableSingletons$HomeKt", "lambda__81723$lambda$0", "a.HomeKt.(lambdas)"),
            ("$", "$", "$.(lambdas)"),
        ] {
            let found = Place::of(class, method);
            assert_eq!(found.method, place);
            assert!(place.starts_with(&found.class) && !found.class[1..].contains('$'));
        }
    }
}
