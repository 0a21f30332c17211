//! What must hold of each parser, whatever its input. A function here panics if it does not.
//!
//! The targets in `fuzz/` call these, and the tests run each one briefly. Every function says
//! whether the parser took the input, since a run in which it takes none shows little.

#[cfg(test)]
mod tests;

use crate::dex::{self, AssembleError, Body, Code, DexFile, IdView, Names, WriteOptions};
use crate::ir;
use crate::mapping::Mapping;
use crate::profile::{self, Binary, Matcher, MetadataVersion, Version};
use crate::program::{KeepInputs, Library, Program, Resources};
use crate::rules::Rules;
use crate::typecheck;

const HELLO: &[u8] = include_bytes!("../../samples/hello.dex");

/// A file that is read can be written, and what is written reads back unchanged. Code that decodes
/// can be assembled, and code that also passes the type check lifts to valid IR.
pub fn dex(bytes: &[u8]) -> bool {
    // No mutation would get past the size and the checksum.
    let bytes = &dex::sealed(bytes);
    let declared = declarations(bytes);
    let Some((names, file)) = read(bytes) else { return false };
    let all = file.classes.iter().map(|class| describe(&names, class));
    assert_eq!(declared, Ok(all.collect()), "a library declares what a program does");
    let sections = dex::section_extents(bytes);
    assert_eq!(sections.iter().map(|(_, extent)| extent.len()).sum::<usize>(), bytes.len());
    assert!(file.info.class_extents(bytes).as_flattened().iter().all(|it| it.end <= bytes.len()));
    let ids = IdView::new(bytes);
    assert!((0..ids.method_count()).all(|method| ids.signature(method).contains(&b')')));
    write_and_reread(&names, &file);

    let program = Program::new(names, vec![file], Vec::new(), Library::default());
    let program = program.expect("the reader refuses a class that is defined twice");
    let (names, mut file) = (
        &program.names,
        DexFile { info: program.files[0].clone(), classes: program.classes.clone() },
    );
    for method in file.classes.iter_mut().flat_map(|class| &mut class.methods) {
        let Some(Ok(body)) = method.code.as_ref().map(Code::decode) else { continue };
        assert!(body.show(names).to_string().lines().count() > body.insns.len());
        if typecheck::check(&program, method.id, method.access, &body).is_ok()
            && let Ok(func) = ir::lift(names, method.id, method.access, &body)
        {
            assert_eq!(ir::verify(names, &func), Ok(()), "{}", body.show(names));
        }
        match Code::assemble(&body, names, method.id, method.code.as_ref()) {
            Ok(code) => {
                assert_eq!(lines(&code.decode().unwrap()), lines(&body));
                method.code = Some(code);
            }
            // The decoder leaves it to the type checker to hold registers against the frame.
            Err(error) => assert_eq!(error, AssembleError::Registers),
        }
    }
    write_and_reread(names, &file);
    true
}

fn read(bytes: &[u8]) -> Option<(Names<'_>, DexFile<'_>)> {
    let mut names = Names::default();
    let file = dex::read(&mut names, &[bytes]).ok()?.remove(0);
    Some((names, file))
}

fn declarations(bytes: &[u8]) -> Result<Vec<String>, dex::ReadError> {
    let (mut names, mut file) = (Names::default(), dex::LibraryFile::open(0, bytes)?);
    let places = 0..file.descriptors()?.len();
    places.map(|place| file.class(&mut names, place).map(|it| describe(&names, &it))).collect()
}

fn describe(names: &Names<'_>, class: &dex::Class<'_>) -> String {
    let types = [&class.ty].into_iter().chain(&class.superclass).chain(&class.interfaces);
    let types = types.map(|&ty| format!("{:?} {}\n", class.access, names.show(ty)));
    let fields = class.fields.iter().map(|it| format!("{:?} {}\n", it.access, names.show(it.id)));
    let methods = class.methods.iter().map(|it| format!("{:?} {}\n", it.access, names.show(it.id)));
    types.chain(fields).chain(methods).collect()
}

fn write_and_reread(names: &Names<'_>, file: &DexFile<'_>) {
    let bytes = dex::write(names, &file.info, &file.classes, WriteOptions::default()).unwrap();
    let (names, file) = read(&bytes).expect("the reader takes what the writer makes");
    let again = dex::write(&names, &file.info, &file.classes, WriteOptions::default()).unwrap();
    assert!(again == bytes, "the file changed in a round trip");
}

fn lines(body: &Body) -> Vec<u32> {
    body.insns.iter().filter(|insn| insn.action().can_throw()).map(|insn| insn.line).collect()
}

/// An error is one line that names the file. Line ends and a byte order mark make no difference.
/// Rules that are read can be matched against a program.
pub fn rules(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let rules = Rules::parse(&text);
    let resaved = format!("\u{feff}{}", text.replace("\r\n", "\n").replace('\n', "\r\n"));
    if !text.contains("\r\r\n") {
        assert_eq!(format!("{:?}", Rules::parse(&resaved)), format!("{rules:?}"));
    }
    match &rules {
        Ok(rules) => {
            let (names, file) = read(HELLO).unwrap();
            let mut program =
                Program::new(names, vec![file], Vec::new(), Library::default()).unwrap();
            let resources = &Resources::default();
            program.close(KeepInputs { rules, seeds: None, mapping: None, resources }).unwrap();
        }
        Err(error) => assert_is_located(&error.to_string(), "rules.pro:"),
    }
    rules.is_ok()
}

fn assert_is_located(message: &str, file: &str) {
    assert!(message.starts_with(file) && message.lines().count() == 1, "{message:?}");
}

/// An error is one line that names the file. Every member can be looked up, and every entry reads
/// back from what is written for it.
pub fn mapping(bytes: &[u8]) -> bool {
    let mapping = match Mapping::read("map.txt", bytes) {
        Ok(mapping) => mapping,
        Err(error) => {
            assert_is_located(&error.to_string(), "map.txt:");
            return false;
        }
    };
    let mut written =
        String::from("# {'id':'com.android.tools.r8.mapping','version':'2.2'}\nA -> a:\n");
    let header = written.len();
    for class in mapping.classes() {
        for entry in class.entries().iter() {
            let name = cesu8::to_java_cesu8(entry.name);
            class.member(&name, entry.source.descriptor(|class| class).as_bytes());
            if let Some(lines) = entry.lines {
                let [first, last] = [lines.first, lines.last].map(|it| entry.source_lines_at(it));
                assert!(first.first <= last.last);
            }
            assert!(class.overloads(&name).all(|member| !member.entries.is_empty()));
            entry.write(&mut written);
        }
    }
    let reread = Mapping::read("map.txt", written.as_bytes()).unwrap();
    let mut again = String::new();
    reread.classes()[0].entries().iter().for_each(|entry| entry.write(&mut again));
    assert_eq!(again, written[header..]);
    true
}

/// Text or binary, a profile reads back from what is written for it, and can be held against dex.
///
/// No mutation would get past zlib's checksum. So after `010` comes the count of files and then the
/// body of a profile of that version, which is compressed here.
pub fn profile(bytes: &[u8]) -> bool {
    match bytes {
        [b'p', b'r', b'o', 0, ..] => binary_profile(bytes),
        [b'0', b'1', b'0', count, body @ ..] => {
            let stream = zlib_stored(body);
            let sizes = [body.len(), stream.len()].map(|size| (size as u32).to_le_bytes());
            binary_profile(
                &[b"pro\x00010\x00", &[*count][..], sizes.as_flattened(), &stream].concat(),
            )
        }
        _ => text_profile(bytes),
    }
}

fn zlib_stored(body: &[u8]) -> Vec<u8> {
    let length = body.len() as u16;
    let lengths = [length.to_le_bytes(), (!length).to_le_bytes()];
    let checksum = adler2::adler32_slice(body).to_be_bytes();
    [&[0x78, 1, 1], lengths.as_flattened(), body, &checksum].concat()
}

fn text_profile(bytes: &[u8]) -> bool {
    let Ok(rules) = profile::parse(bytes) else { return false };
    assert_eq!(profile::parse(profile::print(&rules).as_bytes()).as_ref(), Ok(&rules));
    let binary = profile::compile(Version::V010, &Matcher::new(&rules), vec![(vec![], HELLO)]);
    assert_eq!(profile::decompile(binary, &[HELLO]).stale.len(), 0);
    true
}

fn binary_profile(bytes: &[u8]) -> bool {
    let Ok(mut binary) = Binary::read(bytes) else { return false };
    assert_eq!(Binary::read(&binary.write().unwrap()).as_ref(), Ok(&binary));
    let metadata = binary.write_metadata(MetadataVersion::V002);
    assert_eq!(MetadataVersion::of(&metadata), Ok(MetadataVersion::V002));

    let checksum = crate::archive::crc32(HELLO);
    binary.files.iter_mut().for_each(|file| file.checksum = checksum);
    let records = binary.files.len();
    let found = profile::decompile(binary, &[HELLO]);
    assert_eq!(found.stale.len() + found.keys.iter().flatten().count(), records);
    true
}

/// The verifier takes or refuses whatever parses. What it takes reads back from how it is printed.
pub fn ir_text(bytes: &[u8]) -> bool {
    let names = &mut Names::default();
    let Ok(func) = ir::text::parse(&String::from_utf8_lossy(bytes), names) else { return false };
    if ir::verify(names, &func).is_err() {
        return false;
    }
    let printed = func.show(names).to_string();
    let reread = ir::text::parse(&printed, names).expect(&printed);
    assert_eq!(ir::verify(names, &reread), Ok(()), "{printed}");
    assert_eq!(reread.show(names).to_string(), printed);
    true
}
