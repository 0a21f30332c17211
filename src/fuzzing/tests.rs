//! A short, seeded run of each property. `DEXHONE_CORPUS=DIR` also writes the seeds for libFuzzer.

use std::path::Path;
use std::{env, fs};

use fastrand::Rng;

use super::*;

const RULES: &str = r#"-dontobfuscate # why
-keepattributes Signature, !*Annotation*
-libraryjars 'a b.jar'(!META-INF/**):c.jar
@more.pro
-if @a.B class **$* -keepclasseswithmembernames, allowobfuscation !final !@interface <1>$<2> {
    @a.E !static <fields>; <methods>; *; <init>(...); *** get*(int, ..., %[]);
}
-keep public class Main, !Main$C?rcle extends java.lang.* { public static void main(java.lang.String[]); }
-assumevalues class * implements Main$Shape { double area() return 1..5; }
"#;

const MAPPING: &str = r#"# compiler: R8
# {"id":"com.android.tools.r8.mapping","version":"2.2"}
# pg_map_id: 1
p.A -> a:
# {"id":"sourceFile","fileName":"A.kt"}
    p.A[] f -> a
    1:3:int B.inner():7:9 -> a
    1:3:int outer(p.A,int):20 -> a
      # {"id":"com.android.tools.r8.rewriteFrame","conditions":["throws(LE;)"],"actions":["removeInnerFrames(1)"]}
      # {"id":"com.android.tools.r8.residualsignature","signature":"(La;)I"}
    4:4:int outer(p.A,int):0:0 -> a
      # {"id":"com.android.tools.r8.outlineCallsite","positions":{"2":5},"outline":"Lb;a()V"}
B -> b:
# {"id":"com.android.tools.r8.synthesized"}
    void shared() -> a
      # {"id":"com.android.tools.r8.outline"}
"#;

const PROFILE: &str = "LMain;\nHSPLMain$*;->area()D # why\nPL**->*(I[[La/é𝒳;)V+La/B;\n[LMa?n;\n";

#[test]
fn dex_files() {
    run("dex", dex, 500, vec![dex::tests::sample(), HELLO.to_vec()]);
}

#[test]
fn keep_rules() {
    run("rules", rules, 500, vec![RULES.into()]);
}

#[test]
fn mappings() {
    run("mapping", mapping, 3000, vec![MAPPING.into()]);
}

#[test]
fn profiles() {
    let rules = profile::parse(PROFILE.as_bytes()).unwrap();
    let [old, new] = [Version::V010, Version::V015].map(|version| {
        let dex = vec![(b"classes.dex".to_vec(), HELLO)];
        profile::compile(version, &Matcher::new(&rules), dex).write().unwrap()
    });
    let mut body = [b"010", &old[8..9]].concat();
    std::io::copy(&mut flate2::bufread::ZlibDecoder::new(&old[17..]), &mut body).unwrap();
    run("profile", profile, 1000, vec![PROFILE.into(), body, old, new]);
}

#[test]
fn functions() {
    let mut seeds = Vec::new();
    for file in ["ir/text", "ir/lift", "passes/load_store", "codegen/switches"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/files/{file}.test"));
        let text = fs::read_to_string(path).unwrap();
        let parts = text.split("=== ").flat_map(|case| case.split("---\n"));
        let is_function = |text: &&str| ir_text(text.as_bytes());
        seeds.extend(parts.filter(is_function).map(Vec::from));
    }
    run("ir_text", ir_text, 3000, seeds);
}

fn run(target: &str, property: fn(&[u8]) -> bool, cases: usize, seeds: Vec<Vec<u8>>) {
    if let Some(corpus) = env::var_os("DEXHONE_CORPUS") {
        let folder = Path::new(&corpus).join(target);
        fs::create_dir_all(&folder).unwrap();
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
    assert!(seeds.iter().all(|seed| property(seed)), "a seed is refused");
    let rng = &mut Rng::with_seed(1);
    let taken = (0..cases).filter(|case| property(&mutate(rng, &seeds[case % seeds.len()])));
    let taken = taken.count();
    assert!((cases / 50..cases).contains(&taken), "the parser took {taken} of {cases} mutants");
}

fn mutate(rng: &mut Rng, seed: &[u8]) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..rng.usize(1..4) {
        let [from, to] = [(); 2].map(|()| rng.usize(..bytes.len()));
        let length = rng.usize(1..9).min(bytes.len() - from.max(to));
        match rng.u8(..6) {
            0 => bytes[to] = rng.u8(..),
            1 => bytes[to] = bytes[to].wrapping_add_signed(rng.i8(-2..3)),
            2 => bytes[to] = bytes[from],
            3 => bytes.copy_within(from..from + length, to),
            4 => drop(bytes.splice(to..to, bytes[from..from + length].to_vec())),
            _ => drop(bytes.drain(to..to + length)),
        }
    }
    bytes
}
