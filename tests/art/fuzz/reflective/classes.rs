//! The classes that a program reflects on, as template text.
//!
//! They have to leave Dexhone work that R8 has not done. So each has a method `live`, which runs, and
//! a method `idle`, which is called only on a field that never holds such an object. R8 takes both
//! for live, and Dexhone sees through that. What only `idle` does is then a field's only read or write,
//! a method's second call, or the one argument that is no constant.

use fastrand::Rng;

/// Members are numbered through the whole family, so rules and reflection can name them.
#[derive(Default)]
pub struct Family {
    pub classes: Vec<Class>,
    members: usize,
}

#[derive(Clone, Default)]
pub struct Class {
    pub name: String,
    /// Whether the program can make one, with an `int`, and treat it as an `Api`.
    pub is_subject: bool,
    pub is_singleton: bool,
    pub fields: Vec<String>,
    /// Each with the types of its parameters.
    pub methods: Vec<(String, &'static [&'static str])>,
    header: String,
    declarations: String,
    /// Statements of the constructor, and terms of the strings that `live` and `idle` return.
    setup: String,
    live: String,
    idle: String,
}

const VISIBILITY: &str = "[[public |public |protected |private |]]";
const MARK: &str = r#"[[|||@Mark |@Mark("x") |@Mark(type = ${subject}.class) ]]"#;
const PARAMETER_MARK: &str = r#"[[|||||@Mark("p") ]]"#;

impl Family {
    pub fn new(random: &mut Rng) -> Family {
        let mut family = Family::default();
        let part = family.class("Part", "class Part", random);
        family.classes.push(part);
        let has_base = random.bool();
        if has_base {
            let header = "[[abstract |]]class Base<T> implements Api";
            let mut base = family.class("Base", header, random);
            base.declarations += &format!("{VISIBILITY}T item;\n");
            // Once `idle` is gone, so is this subclass, and `Base` may be left with only one.
            base.idle += " + (Main.spare = n > 3 ? new Spare(n) : Main.spare).live(n)";
            let (name, header) = ("Spare".into(), "class Spare extends Base<String>".into());
            family.classes.extend([base, Class { name, header, ..Class::default() }]);
        }
        let supertype = match has_base {
            true => "extends Base<[[Part|String|List<Part>]]>",
            false => "implements Api",
        };
        let mut previous: Option<Class> = None;
        for index in 0..[1, 1, 2, 3, 4, 5][random.usize(..6)] {
            let name = format!("Item{index}");
            let header = format!("[[final |]]class {name} {supertype}[[||, Tag]]");
            let header = if has_base { header.replace(", Tag", " implements Tag") } else { header };
            let mut class = match previous.filter(|_| random.u32(..3) > 0) {
                // Siblings of one shape are worth merging.
                Some(model) => Class { name, header, ..model },
                None => family.class(&name, &header, random),
            };
            (class.is_subject, class.is_singleton) = (true, random.u32(..6) == 0);
            family.classes.push(class.clone());
            previous = Some(class);
        }
        family
    }

    fn class(&mut self, name: &str, header: &str, random: &mut Rng) -> Class {
        let mut class = Class { name: name.into(), header: header.into(), ..Class::default() };
        for _ in 0..random.usize(..5) {
            class.add_field(self.next_name("f"), random);
        }
        for _ in 0..random.usize(..4) {
            class.add_method(self.next_name(["get", "on", "m"][random.usize(..3)]), random);
        }
        if random.u32(..8) == 0 {
            class.add_repeats(&self.next_name("step"));
        }
        class
    }

    fn next_name(&mut self, prefix: &str) -> String {
        self.members += 1;
        format!("{prefix}{}", self.members)
    }

    pub fn subjects(&self) -> Vec<&Class> {
        self.classes.iter().filter(|it| it.is_subject).collect()
    }

    /// The class whose members a subject has: its superclass, or else itself.
    pub fn root_of<'f>(&'f self, subject: &'f Class) -> &'f Class {
        self.classes.iter().find(|it| it.name == "Base").unwrap_or(subject)
    }
}

impl Class {
    fn add_field(&mut self, name: String, random: &mut Rng) {
        const KINDS: [(&str, &str, &str); 7] = [
            ("int", "[[7|n + 2]]", ""),
            ("int", "n * 3", ""),
            ("long", "[[8L|n + 5L]]", ""),
            ("String", r#"[["text"|"s" + n]]"#, ""),
            ("Mode", "[[Mode.ON|n > 0 ? Mode.OFF : Mode.ON]]", ""),
            ("Part", "new Part(n)", ".live(n)"),
            ("List<Part>", "new ArrayList<>()", ".size()"),
        ];
        // A part with a part would have no end.
        let (type_, value, read) = KINDS[random.usize(..if self.name == "Part" { 5 } else { 7 })];
        let flags = ["", "", "", "final ", "volatile ", "transient ", "static "][random.usize(..7)];
        self.declarations += &format!("{MARK}{VISIBILITY}{flags}{type_} {name};\n");
        if flags == "final " || random.u32(..5) > 0 {
            self.setup += &format!("{name} = {value};\n");
        } else if read.is_empty() {
            self.idle += &format!(" + ({name} = {value})");
        } else {
            self.idle += &format!(" + ({name} = {value}){read}");
        }
        let term = match read {
            "" => format!(" + {name}"),
            _ => format!(" + ({name} == null ? \"none\" : \"\" + {name}{read})"),
        };
        match random.u32(..6) {
            0 => {}
            1..=3 => self.idle += &term,
            _ => self.live += &term,
        }
        self.fields.push(name);
    }

    fn add_method(&mut self, name: String, random: &mut Rng) {
        const SIGNATURES: [&[&str]; 4] = [&[], &["int"], &["String"], &["int", "String"]];
        let types = SIGNATURES[if name.starts_with("get") { 0 } else { random.usize(..4) }];
        let list = |text: &dyn Fn(&str) -> String| {
            types.iter().map(|it| text(it)).collect::<Vec<_>>().join(", ")
        };
        let by_type = |int: &'static str, string: &'static str| {
            move |type_: &str| String::from(if type_ == "int" { int } else { string })
        };
        let variable = by_type("i", "s");
        let parameters = list(&|type_| format!("{PARAMETER_MARK}{type_} {}", variable(type_)));
        let terms: String =
            types.iter().map(|it| format!("[[| + {0}| + {0}]]", variable(it))).collect();
        // The loop makes it too large for R8 to inline at two places.
        self.declarations += &format!(
            "{MARK}{VISIBILITY}[[|||static |final |synchronized ]]String {name}({parameters}) {{\n\
             [[|int sum = 0; for (int k = 0; k < Main.n; k++) sum += k * ${{number}}; Main.total += sum;|\
             for (int k = 0; k < Main.n; k++) Main.total += k ^ ${{number}};]]\n\
             return \"{name}\"{terms};\n}}\n"
        );
        let usage = random.u32(..8);
        if usage >= 3 {
            self.live += &format!(" + {name}({})", list(&by_type("3", "\"a\"")));
        }
        if (1..7).contains(&usage) {
            self.idle += &format!(" + {name}({})", list(&by_type("n", "\"b\" + n")));
        }
        self.methods.push((name, types));
    }

    /// Code that is worth a helper, which only this class can hold, since its fields are private.
    fn add_repeats(&mut self, prefix: &str) {
        self.declarations += &format!(
            "private final List<String> {prefix}s = new ArrayList<>();\n\
             private int {prefix}n = Main.n;\n"
        );
        for index in 0..12 {
            self.declarations += &format!(
                "int {prefix}x{index}() {{ return Integer.toString({prefix}s.size() + {prefix}n)\
                 .concat(Integer.toHexString({prefix}s.indexOf(\"x\") * {prefix}n)).trim().hashCode() \
                 + {index}; }}\n"
            );
            self.live += &format!(" + {prefix}x{index}()");
            self.idle += &format!(" + {prefix}x{index}()");
        }
    }

    /// An expression for an object of a subject.
    pub fn instance(&self) -> String {
        match self.is_singleton {
            true => format!("{}.INSTANCE", self.name),
            false => format!("new {}([[Main.n|4]])", self.name),
        }
    }

    pub fn text(&self, more_members: &str) -> String {
        let Class { name, header, declarations, setup, live, idle, .. } = self;
        let extends = header.contains(" extends ");
        let (super_call, super_live, super_idle) = match extends {
            true => ("super(n);", " + super.live(n)", " + super.idle(n)"),
            false => ("", "", ""),
        };
        let instance = match self.is_singleton {
            true => format!("{MARK}public static final {name} INSTANCE = new {name}(2);\n"),
            false => String::new(),
        };
        format!(
            "{header} {{\n{instance}{declarations}{more_members}\
             [[public |protected |]]{name}({PARAMETER_MARK}int n) {{ {super_call}\n{setup}}}\n\
             [[|{MARK}{VISIBILITY}{name}() {{ this(9); }}\n|public {name}() {{ this(Main.n); }}\n]]\
             public String live(int n) {{ return \"{name}\"{super_live}{live}; }}\n\
             public String idle(int n) {{ return \"idle\"{super_idle}{idle}; }}\n}}\n"
        )
    }

    pub fn annotation() -> &'static str {
        MARK
    }
}
