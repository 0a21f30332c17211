//! Classes and their code as text, close to smali.

use std::fmt::{self, Display};
use std::io::{self, Write};

use crate::dex::{Access, Class, Method, Names};
use crate::error::Error;
use crate::input::load::OpenInputs;
use crate::input::min_api;
use crate::options::Options;
use crate::pipeline::method::dump_ir;
use crate::pipeline::selection;
use crate::program::Traits;
use crate::report::Report;
use crate::transform::Context;
use crate::typecheck;

/// Prints the selected classes of the inputs. It is an error if there are none.
///
/// ```
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// let mut selection = dexhone::Selection::default();
/// selection.method = Some("fibonacci".into());
/// let mut text = Vec::new();
/// dexhone::dump(&options, &selection, &mut text)?;
/// assert!(String::from_utf8_lossy(&text).contains(" fibonacci(I)"));
/// # Ok::<(), dexhone::Error>(())
/// ```
pub fn dump(options: &Options, selection: &Selection, out: &mut dyn Write) -> Result<(), Error> {
    let pool = options.thread_pool()?;
    selection::check_pass_names(options)?;
    let opened = OpenInputs::open(options)?;
    let files = pool.install(|| opened.unpack())?;
    let mut program = pool.install(|| files.load())?;
    if selection.ir {
        pool.install(|| {
            program.add_traits(typecheck::rejected_classes(&program), Traits::REJECTED)
        });
    }
    let choose = || {
        min_api::choose(
            options,
            opened.parts.archive(),
            &files.dex,
            &program,
            &mut Report::default(),
        )
    };
    let plan =
        selection.ir.then(choose).transpose()?.map(|min_api| selection::plan(options, min_api));
    let context = plan.as_ref().map(|plan| Context::new(&program, plan));

    let names = &program.names;
    let (mut found_class, mut found_method) = (false, false);
    for (classes, input) in program.classes_by_file().into_iter().zip(&files.dex) {
        for class in classes.iter().filter(|class| selection.has_class(names, class)) {
            found_class = true;
            let methods = class.methods.iter().filter(|method| selection.has_method(names, method));
            let methods: Vec<_> = methods.collect();
            if methods.is_empty() && selection.method.is_some() {
                continue;
            }
            found_method = true;
            writeln!(out, "# {}", input.place)?;
            write_header(out, names, class)?;
            for field in class.fields.iter().filter(|_| selection.method.is_none()) {
                let id = names.field(field.id);
                let (name, ty) = (names.show(id.name), names.show(id.ty));
                writeln!(out, ".field {}{name}:{ty}", keywords(field.access, FIELD_FLAGS))?;
            }
            for method in methods {
                write_method(out, names, context.as_ref(), method)?;
            }
            writeln!(out)?;
        }
    }
    let missing = match (&selection.class, &selection.method) {
        (Some(class), _) if !found_class => format!("class {class}"),
        (_, Some(method)) if !found_method => format!("method {method}"),
        _ => return Ok(()),
    };
    Err(Error::Failed(format!("there is no {missing}. Dump without it to see the names")))
}

/// What [`dump`] prints. By default, the instructions of every method.
///
/// ```
/// let mut options = dexhone::Options::default();
/// options.inputs = vec!["samples/hello.dex".into()];
/// let mut selection = dexhone::Selection::default();
/// selection.method = Some("fibonacci".into());
/// selection.ir = true;
/// let mut text = Vec::new();
/// dexhone::dump(&options, &selection, &mut text)?;
/// assert!(String::from_utf8_lossy(&text).contains("# lifted"));
/// # Ok::<(), dexhone::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// `com.example.Main` or `Lcom/example/Main;`.
    pub class: Option<String>,
    /// `run`, `run(I)V` or `Lcom/example/Main;->run(I)V`.
    pub method: Option<String>,
    /// Prints the IR after lifting and after each pass, in place of the instructions.
    pub ir: bool,
}

impl Selection {
    fn has_class(&self, names: &Names<'_>, class: &Class<'_>) -> bool {
        self.class.as_deref().is_none_or(|wanted| {
            let descriptor = names.show(class.ty).to_string();
            descriptor == wanted || descriptor == format!("L{};", wanted.replace('.', "/"))
        })
    }

    fn has_method(&self, names: &Names<'_>, method: &Method<'_>) -> bool {
        self.method.as_deref().is_none_or(|wanted| {
            let full = names.show(method.id).to_string();
            let own = full.split_once("->").filter(|_| !wanted.contains("->"));
            let rest = own.map_or(&*full, |(_, own)| own).strip_prefix(wanted);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
        })
    }
}

fn write_header(out: &mut dyn Write, names: &Names<'_>, class: &Class<'_>) -> io::Result<()> {
    writeln!(out, ".class {}{}", keywords(class.access, CLASS_FLAGS), names.show(class.ty))?;
    if let Some(superclass) = class.superclass {
        writeln!(out, ".super {}", names.show(superclass))?;
    }
    for &interface in &class.interfaces {
        writeln!(out, ".implements {}", names.show(interface))?;
    }
    if let Some(source_file) = class.source_file {
        writeln!(out, ".source {}", names.quoted(source_file))?;
    }
    Ok(())
}

fn write_method<'p, 'a>(
    out: &mut dyn Write,
    names: &Names<'_>,
    context: Option<&Context<'p, 'a>>,
    method: &'p Method<'a>,
) -> io::Result<()> {
    let id = names.method(method.id);
    let (name, proto) = (names.show(id.name), names.show(id.proto));
    writeln!(out, "\n.method {}{name}{proto}", keywords(method.access, METHOD_FLAGS))?;
    let text = match (&method.code, context) {
        (None, _) => String::new(),
        (Some(_), Some(context)) => dump_ir(context, method),
        (Some(code), None) => match code.decode() {
            Ok(body) => body.show(names).to_string(),
            Err(fault) => format!("# The code cannot be decoded: {fault}"),
        },
    };
    for line in text.lines() {
        writeln!(out, "    {line}")?;
    }
    writeln!(out, ".end method")
}

/// The names of the access flags, from bit 0 up. A dash is a bit without meaning.
const CLASS_FLAGS: &str =
    "public private protected static final - - - - interface abstract - synthetic annotation enum";
const FIELD_FLAGS: &str =
    "public private protected static final - volatile transient - - - - synthetic - enum";
const METHOD_FLAGS: &str = "public private protected static final synchronized bridge varargs \
    native - abstract strictfp synthetic - - - constructor declared-synchronized";

/// Each of the flags that are set, and a space after it.
fn keywords(access: Access, flags: &str) -> impl Display {
    fmt::from_fn(move |f| {
        let set = flags.split(' ').enumerate().filter(|(bit, _)| access.bits() >> bit & 1 != 0);
        set.filter(|&(_, name)| name != "-").try_for_each(|(_, name)| write!(f, "{name} "))
    })
}
