//! Tests of the whole layer, on files and code that it builds itself.

mod assemble;
mod decode;
mod files;
mod limits;
mod lines;
mod references;
mod refusals;
mod sample;

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};

use super::bytes::{Put, set_u32};
use super::code::{Bytes, DebugItem};
use super::code_item::HEADER_BYTES;
use super::*;
pub use sample::sample;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn body(names: &mut Names<'_>, text: &str) -> Body {
    parse_body(text, names).unwrap()
}

/// As the code of a method without parameters.
fn assemble<'a>(
    names: &mut Names<'_>,
    body: &Body,
    original: Option<&Code<'a>>,
) -> Result<Code<'a>, AssembleError> {
    let method = names.parse_method("LA;->run()V").unwrap();
    Code::assemble(body, names, method, original)
}

fn code<'a>(names: &mut Names<'_>, text: &str) -> Code<'a> {
    let body = body(names, text);
    assemble(names, &body, None).unwrap()
}

fn units(code: &Code<'_>) -> Vec<u16> {
    code.parts().insns.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect()
}

/// Code that the assembler would not make, with the ids of `like` and none of its tries.
fn with_units<'a>(like: &Code<'a>, units: &[u16]) -> Code<'a> {
    let mut item = like.item[..6].to_vec();
    item.resize(HEADER_BYTES, 0);
    set_u32(&mut item, 12, units.len() as u32);
    units.iter().for_each(|&unit| item.put_u16(unit));
    with_item(like, item)
}

fn with_item<'a>(like: &Code<'a>, item: Vec<u8>) -> Code<'a> {
    Code::new(like.ids.clone(), Bytes::Generated(item.into()), like.debug.clone(), like.origin)
}

fn with_debug<'a>(code: Code<'a>, bytes: &[u8], has_locals: bool) -> Code<'a> {
    let debug = DebugItem { bytes: Bytes::Generated(bytes.into()), has_locals, shared: false };
    Code { debug: Some(debug), ..code }
}

/// A public static method.
fn method<'a>(names: &mut Names<'_>, name: &str, code: Code<'a>) -> Method<'a> {
    Method {
        id: names.parse_method(name).unwrap(),
        access: Access::PUBLIC | Access::STATIC,
        code: Some(code),
        annotations: None,
        parameter_annotations: Vec::new(),
    }
}

/// A static field.
fn field(names: &mut Names<'_>, name: &str, value: Option<EncodedValue>) -> Field {
    Field { id: names.parse_field(name).unwrap(), access: Access::STATIC, value, annotations: None }
}

fn class<'a>(names: &mut Names<'_>, name: &str, methods: Vec<Method<'a>>) -> Class<'a> {
    Class {
        file: 0,
        ty: names.parse_type(name).unwrap(),
        access: Access::PUBLIC,
        superclass: Some(TypeId::OBJECT),
        interfaces: Vec::new(),
        source_file: None,
        annotations: None,
        fields: Vec::new(),
        methods,
    }
}

/// A set of one annotation with one element.
fn annotated(names: &mut Names<'_>, ty: &str, value: EncodedValue) -> Annotations {
    let elements = vec![(names.intern_string(&b"value"[..]), value)];
    let value = EncodedAnnotation { ty: names.parse_type(ty).unwrap(), elements };
    Some(Arc::from([Annotation { visibility: 1, value }]))
}

fn file(classes: Vec<Class<'_>>) -> DexFile<'_> {
    DexFile { info: FileInfo::new(39, Vec::new()), classes }
}

/// A file whose class `A` has a method `m0`, `m1`, ... for each code.
fn file_of<'a>(names: &mut Names<'_>, codes: impl IntoIterator<Item = Code<'a>>) -> DexFile<'a> {
    let methods = codes.into_iter().enumerate();
    let methods =
        methods.map(|(it, code)| method(names, &format!("LA;->m{it}()V"), code)).collect();
    file(vec![class(names, "LA;", methods)])
}

fn codes<'f, 'a>(file: &'f DexFile<'a>) -> Vec<&'f Code<'a>> {
    file.classes.iter().flat_map(|class| &class.methods).flat_map(|method| &method.code).collect()
}

fn write_file(
    names: &Names<'_>,
    file: &DexFile<'_>,
    options: WriteOptions,
) -> Result<Vec<u8>, WriteError> {
    write(names, &file.info, &file.classes, options)
}

fn written(names: &Names<'_>, file: &DexFile<'_>) -> Vec<u8> {
    write_file(names, file, WriteOptions::default()).unwrap()
}

fn try_read(bytes: &[u8]) -> Result<(Names<'_>, DexFile<'_>), ReadError> {
    let mut names = Names::default();
    let file = read(&mut names, &[bytes])?.remove(0);
    Ok((names, file))
}

/// Reads a file of ours, which must come out of the writer unchanged.
fn reread(bytes: &[u8]) -> (Names<'_>, DexFile<'_>) {
    let (names, file) = try_read(bytes).unwrap();
    assert!(written(&names, &file) == bytes, "the file changed in a round trip");
    (names, file)
}

fn text(names: &Names<'_>, code: &Code<'_>) -> String {
    code.decode().unwrap().show(names).to_string()
}

/// The lines that stack traces can show.
fn lines(body: &Body) -> Vec<u32> {
    body.insns.iter().filter(|insn| insn.action().can_throw()).map(|insn| insn.line).collect()
}
