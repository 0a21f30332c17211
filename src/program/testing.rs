//! Small closed programs for tests, written as text.

use super::{Changes, Item, KeepInputs, Library, Program, Resources, Unclosed, declare, members};
use crate::dex::{
    Access, Annotation, Code, DexFile, EncodedAnnotation, EncodedValue, FileInfo, Method, Names,
    parse_body,
};
use crate::mapping::Mapping;
use crate::rules::{Rules, Seeds};

impl<'a> Program<'a> {
    /// A program of one file, whose methods have no code. `library` puts a class in the library.
    ///
    /// ```text
    /// public final class LA; extends LB; implements LI; LJ; { static count:I, private run(I)V }
    /// library public interface LI; { public abstract get()I }
    /// ```
    pub fn for_test(names: Names<'a>, text: &str) -> Program<'a> {
        Program::of_files(names, [(0, text.to_owned())])
    }

    /// Takes the module of each file, and its classes as for [`Program::for_test`].
    pub fn of_files(mut names: Names<'a>, files: impl IntoIterator<Item = (u16, String)>) -> Self {
        let (mut library, mut modules, mut dex) = (Library::default(), Vec::new(), Vec::new());
        for (module, text) in files {
            let declared = declare::parse(&mut names, &text);
            declared.library.iter().for_each(|class| library.add(&names, class));
            dex.push(DexFile { info: FileInfo::new(35, Vec::new()), classes: declared.program });
            modules.push(module);
        }
        Program::new(names, dex, modules, library).unwrap()
    }

    /// `classes` is as for [`Program::for_test`]. Each body is a method's name, and then its
    /// instructions, with `|` between them all. Every other method that needs code gets three units.
    pub fn with_code(classes: &str, bodies: &[&str]) -> Program<'a> {
        Program::for_test(Names::default(), classes).with_bodies(bodies)
    }

    pub fn with_bodies(mut self, bodies: &[&str]) -> Program<'a> {
        let Program { names, classes, .. } = &mut self;
        let methods = classes.iter_mut().flat_map(|class| &mut class.methods);
        let mut unused = bodies.len();
        for method in methods.filter(|it| !it.access.intersects(Access::ABSTRACT | Access::NATIVE))
        {
            let name = format!("{} |", names.show(method.id));
            let text = bodies.iter().find_map(|body| body.strip_prefix(&name));
            unused -= usize::from(text.is_some());
            let text =
                text.unwrap_or("const/4 v0, 0 | throw v0").replace('|', "\n") + "\nreturn-void";
            let mut body = parse_body(&text, names).unwrap();
            let parameters = names.proto(names.method(method.id).proto).params.iter();
            let words: u16 = parameters.map(|&it| names.storage(it).unwrap().width().words()).sum();
            (body.registers, body.ins) =
                (32, words + u16::from(!method.access.contains(Access::STATIC)));
            method.code = Some(Code::assemble(&body, names, method.id, None).unwrap());
        }
        assert_eq!(unused, 0, "a body belongs to no method");
        self
    }

    pub fn closed(mut self, rules: &str) -> Self {
        self.try_close(rules, None, None, &Resources::default()).unwrap();
        self
    }

    /// Closes the world of what R8 has made in full mode.
    pub fn minified(mut self, rules: &str, seeds: Option<&str>, mapping: &str) -> Self {
        self.add_marker(r#"~~R8{"r8-mode":"full"}"#);
        self.try_close(rules, seeds, Some(mapping), &Resources::default()).unwrap();
        self
    }

    pub fn add_marker(&mut self, marker: &'a str) {
        let marker = self.names.intern_string(marker.as_bytes());
        self.files[0].markers.push(marker);
    }

    pub fn try_close(
        &mut self,
        rules: &str,
        seeds: Option<&str>,
        mapping: Option<&str>,
        resources: &Resources,
    ) -> Result<(), Unclosed> {
        let rules = &Rules::parse(rules).unwrap();
        let seeds = seeds.map(|it| Seeds::parse("seeds.txt".as_ref(), it).unwrap());
        let mapping = mapping.map(|it| Mapping::read("mapping.txt", it.as_bytes()).unwrap());
        self.close(KeepInputs {
            rules,
            seeds: seeds.as_ref(),
            mapping: mapping.as_ref(),
            resources,
        })?;
        self.add_pins(Vec::new());
        Ok(())
    }

    /// `LA;`, `LA;->f:I` or `LA;->m()V`.
    pub fn item(&mut self, text: &str) -> Item {
        match (text.contains('('), text.contains("->")) {
            (true, _) => Item::Method(self.names.parse_method(text).unwrap()),
            (false, true) => Item::Field(self.names.parse_field(text).unwrap()),
            (false, false) => Item::Class(self.names.parse_type(text).unwrap()),
        }
    }

    /// Asks for a new name. Both are as for [`Program::item`].
    pub fn rename(&mut self, changes: &mut Changes<'_>, names: [&str; 2]) {
        match names.map(|name| self.item(name)) {
            [Item::Class(from), Item::Class(to)] => changes.rename_class(from, to),
            [Item::Field(from), Item::Field(to)] => changes.change_field(from, to),
            [Item::Method(from), Item::Method(to)] => changes.change_method(from, to, None),
            other => panic!("{other:?}"),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Item> {
        let classes = self.classes.iter();
        classes.flat_map(|class| [Item::Class(class.ty)].into_iter().chain(members(class)))
    }

    /// `A` or `A.m`.
    pub fn short_name(&self, item: Item) -> String {
        let text = item.show(&self.names).replace(";->", ".");
        text[1..].split([';', ':', '(']).next().unwrap().to_owned()
    }

    pub fn definition(&mut self, method: &str) -> &Method<'a> {
        let id = self.names.parse_method(method).unwrap();
        let mut methods = self.methods();
        methods.find(|it| it.id == id).unwrap()
    }

    /// Adds an annotation that the program can see, with at most an element named `value`.
    pub fn annotate(&mut self, item: &str, ty: &str, value: Option<EncodedValue>) {
        let (item, ty) = (self.item(item), self.names.parse_type(ty).unwrap());
        let name = self.names.intern_string(&b"value"[..]);
        let value = EncodedAnnotation { ty, elements: Vec::from_iter(value.map(|it| (name, it))) };
        let holder = item.class(&self.names);
        let class = self.classes.iter_mut().find(|it| it.ty == holder).unwrap();
        let set = match item {
            Item::Class(_) => &mut class.annotations,
            Item::Field(id) => {
                &mut class.fields.iter_mut().find(|it| it.id == id).unwrap().annotations
            }
            Item::Method(id) => {
                &mut class.methods.iter_mut().find(|it| it.id == id).unwrap().annotations
            }
        };
        let old = set.iter().flat_map(|set| set.iter().cloned());
        *set = Some(old.chain([Annotation { visibility: 1, value }]).collect());
    }
}
