//! Puts a program together from the files of templates beside this one.
//!
//! A program has a family of classes and a few scenes. A scene is a chain of stages, each a method that
//! takes an object `o` and a class `c`, and calls the next. A *source* starts the chain. *Routes* move
//! one of the two values, *steps* lead from a class to another, and a *probe* prints what it sees.

use super::classes::{Class, Family};
use super::template::{self, Template};
use crate::program::Source;
use fastrand::Rng;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

macro_rules! templates {
    ($($name:ident: $file:literal),*) => {$(
        static $name: LazyLock<Vec<Template>> = LazyLock::new(|| template::parse(include_str!($file)));
    )*};
}
templates!(
    SOURCES: "sources.txt", ROUTES: "routes.txt", STEPS: "steps.txt", PROBES: "probes.txt",
    GRAMMAR: "grammar.txt", FRAME: "frame.txt"
);

/// The templates that the programs of one batch draw on.
pub struct Palette {
    sources: Vec<&'static Template>,
    routes: Vec<&'static Template>,
    steps: Vec<&'static Template>,
    probes: Vec<&'static Template>,
    /// How many random rules a program may have.
    most_rules: usize,
    /// Whether rules may say `class *`. Without seeds, such a rule may pin much of the batch.
    has_wide_rules: bool,
}

impl Palette {
    pub fn new(batch: u64, random: &mut Rng) -> Palette {
        let (most_rules, has_wide_rules) = ([0, 2, 2, 5][random.usize(..4)], random.u32(..4) == 0);
        let mut some = |all: &'static [Template], most| {
            let count = random.usize(1..=most);
            random.choose_multiple(all, count)
        };
        let mut probes = some(&PROBES, 4);
        // A short campaign still has every probe.
        probes.push(&PROBES[batch as usize % PROBES.len()]);
        Palette {
            sources: some(&SOURCES, 5),
            routes: some(&ROUTES, 4),
            steps: some(&STEPS, 2),
            probes,
            most_rules,
            has_wide_rules,
        }
    }
}

pub struct Program {
    pub sources: Vec<Source>,
    pub rules: String,
    /// A line for each scene, with the names of its templates.
    pub outline: String,
}

/// The entry point is `seedN.Main.main`.
pub fn generate(seed: u64, palette: &Palette) -> Program {
    let mut random = Rng::with_seed(seed);
    let family = Family::new(&mut random);
    let mut writer = Writer {
        seed,
        family: &family,
        palette,
        random,
        parts: HashMap::new(),
        added: HashSet::new(),
    };
    for number in 0..writer.random.usize(1..=3) {
        writer.scene(number);
    }
    writer.finish()
}

struct Writer<'w> {
    seed: u64,
    family: &'w Family,
    palette: &'w Palette,
    random: Rng,
    /// The text so far, by where it goes: `classes`, `rules`, or the inside of a class.
    parts: HashMap<String, String>,
    /// The parts of templates that are in the text, each with its place and its variables.
    added: HashSet<String>,
}

/// The variables of a stage.
type Scope<'s> = [(&'s str, &'s str)];

impl Writer<'_> {
    fn scene(&mut self, number: usize) {
        let (palette, random) = (self.palette, &mut self.random);
        let subjects = self.family.subjects();
        let subject = *random.choice(&subjects).unwrap();
        let probe = *random.choice(&palette.probes).unwrap();
        let has_own_source = !probe.part("source").is_empty();
        let source = if has_own_source { probe } else { *random.choice(&palette.sources).unwrap() };
        let start = if has_own_source { probe.part("source") } else { source.body() };
        let object_type = ["Object", "Object", "Api"][random.usize(..3)];

        // Each stage is a template, with the variable that it moves.
        let mut stages = Vec::new();
        let routes = |variable, random: &mut Rng| {
            let count = [0, 0, 1, 1, 2][random.usize(..5)];
            Vec::from_iter((0..count).map(|_| (*random.choice(&palette.routes).unwrap(), variable)))
        };
        if !start.contains("${next}(null") {
            stages.extend(routes("o", random));
            stages.push((named(&FRAME, "class-of"), "c"));
        } else if !has_own_source && random.u32(..3) > 0 {
            stages.extend(routes("c", random));
            stages.push((named(&FRAME, "instantiate"), "c"));
        }
        stages.extend(routes("c", random));
        if !has_own_source && random.u32(..4) == 0 {
            stages.push((*random.choice(&palette.steps).unwrap(), "c"));
            stages.extend(routes("c", random));
        }
        stages.push((probe, "c"));

        let scene = format!("Scene{number}");
        let scope = [("scene", &*scene), ("O", object_type)];
        let mut starts = String::new();
        let others = subjects.iter().filter(|it| it.name != subject.name);
        let is_shared = !has_own_source && self.random.u32(..3) > 0;
        for class in [subject].iter().chain(others.filter(|_| is_shared)) {
            let next = format!("{scene}.stage1");
            let scope = [&scope[..], &[("next", &next), ("id", "0")]].concat();
            let text = format!("try {{\n{start}}} ${{report}}\n");
            starts += &self.expand(&text, class, &scope);
            if !has_own_source {
                self.add_parts(source, class, &scope);
            }
        }
        for (index, &(template, variable)) in stages.iter().enumerate() {
            self.stage(index + 1, template, variable, subject, &scope);
        }
        let members = self.parts.remove(&scene).unwrap_or_default();
        self.add(
            "classes",
            &format!("class {scene} {{\nstatic void run() {{\n{starts}}}\n{members}}}\n"),
        );
        self.add("Main", &format!("System.out.println(\"{scene}\");\n{scene}.run();\n"));
        let names: Vec<_> = stages.iter().map(|it| it.0.name).collect();
        let outline =
            format!("{scene}: {} of {}, {}\n", source.name, subject.name, names.join(", "));
        self.add("outline", &outline);
    }

    fn stage(
        &mut self,
        id: usize,
        template: &Template,
        variable: &str,
        subject: &Class,
        scope: &Scope,
    ) {
        let scene = scope[0].1;
        let (number, next) = (id.to_string(), format!("{scene}.stage{}", id + 1));
        let (type_, pass) = match variable {
            "o" => ("${O}", "${next}(w, c)"),
            _ => ("Class<?>", "${next}(o, w)"),
        };
        let own =
            [("id", &*number), ("next", &next), ("v", variable), ("T", type_), ("pass", pass)];
        let scope = [scope, &own].concat();
        // A second call, which never runs, may keep R8 from inlining the stage.
        let text = format!(
            "static void stage{id}(${{O}} o, Class<?> c) throws Exception {{\n\
             [[||if (Main.n > 9) stage{id}(o, c);\n]]{}}}\n",
            template.body()
        );
        let text = self.expand(&text, subject, &scope);
        self.add(scene, &text);
        self.add_parts(template, subject, &scope);
    }

    /// What a template needs outside its stage. Several scenes or subjects may ask for the same.
    fn add_parts(&mut self, template: &Template, subject: &Class, scope: &Scope) {
        let root = &self.family.root_of(subject).name;
        let places =
            [("members", scope[0].1), ("root", root), ("classes", "classes"), ("rules", "rules")];
        for (part, place) in places {
            let text = template.part(part);
            let used = scope.iter().filter(|it| text.contains(&format!("${{{}}}", it.0)));
            if self.added.insert(format!("{place} {text} {:?}", Vec::from_iter(used))) {
                let text = self.expand(text, subject, scope);
                self.add(place, &text);
            }
        }
    }

    fn finish(mut self) -> Program {
        let (family, package) = (self.family, format!("seed{}", self.seed));
        let subjects = family.subjects();
        let (mut uses, mut tests) = (String::new(), String::new());
        for (index, class) in subjects.iter().enumerate() {
            // Some classes are made by reflection alone. R8 does not merge those that code tests for.
            uses += &format!("[[|use({0});\n|use({0});\n|use({0});\n]]", class.instance());
            tests += &format!(
                "[[|{0}|{0}|{0}]]",
                format_args!("if (it instanceof {}) total += {index};\n", class.name)
            );
        }
        let scenes = self.take("Main");
        // Being serializable pins so much that it would hide other faults.
        let is_serialized = self.parts["outline"].contains("serialization");
        let serializable = if is_serialized { " extends Serializable" } else { "" };
        let scope = [
            ("uses", &*uses),
            ("tests", &tests),
            ("scenes", &scenes),
            ("serializable", serializable),
        ];
        let mut files =
            vec![("Main", self.expand(named(&FRAME, "main").body(), subjects[0], &scope))];
        let mut shared = self.take("classes");
        for name in ["Api", "Mark", "Mode", "Tag"] {
            let text = self.expand(named(&FRAME, name).body(), subjects[0], &scope);
            if self.random.bool() {
                files.push((name, text.replacen("/*public*/", "public", 1)))
            } else {
                shared += &text
            }
        }
        for class in &family.classes {
            let is_public = self.random.bool();
            let flag = if is_public { "public " } else { "" };
            let text =
                format!("{}{flag}{}", Class::annotation(), class.text(&self.take(&class.name)));
            let text = self.expand(&text, subjects[0], &[]);
            if is_public { files.push((&class.name, text)) } else { shared += &text }
        }
        files[0].1 += &shared;

        let mut rules = self.take("rules");
        for _ in 0..self.random.usize(..=self.palette.most_rules) {
            let subject = *self.random.choice(&subjects).unwrap();
            rules += &self.expand("${rule}\n", subject, &[]);
        }
        rules += &format!(
            "-keep class {package}.Main {{ public static void main(java.lang.String[]); }}\n"
        );
        let imports = named(&FRAME, "imports").body();
        let source = |(name, text): (&str, String)| Source {
            file_name: format!("{package}/{name}.java"),
            text: format!("package {package};\n{imports}{}", text.replace("/*public*/ ", "")),
        };
        Program {
            sources: files.into_iter().map(source).collect(),
            rules,
            outline: self.take("outline"),
        }
    }

    fn add(&mut self, place: &str, text: &str) {
        self.parts.entry(place.into()).or_default().push_str(text);
    }

    fn take(&mut self, place: &str) -> String {
        self.parts.remove(place).unwrap_or_default()
    }

    /// A variable is the scope's, or says something of the subject, or is a rule of the grammar.
    fn expand(&mut self, text: &str, subject: &Class, scope: &Scope) -> String {
        let (family, seed, palette) = (self.family, self.seed, self.palette);
        let owners = [subject, subject, family.root_of(subject)];
        // One text speaks of one method, so that its name and its parameters agree.
        let methods: Vec<_> = owners.iter().flat_map(|it| &it.methods).collect();
        let method = self.random.choice(methods).map_or(("live", &["int"][..]), |it| (&it.0, it.1));
        let fields: Vec<_> = owners.iter().flat_map(|it| &it.fields).collect();
        let variable = |name: &str, random: &mut Rng| match name {
            _ if let Some(own) = scope.iter().find(|it| it.0 == name) => own.1.to_owned(),
            "package" => format!("seed{seed}"),
            "any" if palette.has_wide_rules => "[[*|**]]".into(),
            "any" => "${package}.*".into(),
            "subject" => subject.name.clone(),
            "any-subject" => random.choice(family.subjects()).unwrap().name.clone(),
            "instance" => subject.instance(),
            "root" => family.root_of(subject).name.clone(),
            "class" => random.choice(&family.classes).unwrap().name.clone(),
            "field" => random.choice(&fields).map_or("absent".into(), |it| it.to_string()),
            "method" => method.0.into(),
            "parameters" => method.1.iter().map(|it| format!(", {it}.class")).collect(),
            "number" => random.u32(1..100).to_string(),
            _ => random
                .choice(named(&GRAMMAR, name).body().lines().collect::<Vec<_>>())
                .unwrap()
                .into(),
        };
        template::expand(text, &mut self.random, &variable)
    }
}

fn named(templates: &'static [Template], name: &str) -> &'static Template {
    templates
        .iter()
        .find(|it| it.name == name)
        .unwrap_or_else(|| panic!("no template is named {name}"))
}
