//! Every operator on every pair of edge values. This is smali because D8 would fold it all first.

use super::{CONDITIONS, DOUBLE, FLOAT, INT, LONG, NUMBERS, Type, class, method};
use crate::program::Program;

pub fn all() -> Vec<Program> {
    let program = |name: &str, methods: String| {
        Program::single(&format!("{name}.smali"), class(name, &methods))
    };
    vec![
        program("FoldBinary", NUMBERS.map(binary).concat() + &literal_forms()),
        program("FoldUnary", NUMBERS.map(unary).concat()),
        program(
            "FoldBranches",
            int_branches() + &[LONG, FLOAT, DOUBLE].map(compared_branches).concat(),
        ),
    ]
}

/// The operands of one case: the code that puts them in v0 and v2.
struct Operands {
    signature: String,
    setups: Vec<String>,
}

/// Constants on both sides, a parameter on either side, and the same parameter on both.
fn operands(left: Type, right: Type) -> [Operands; 4] {
    let constants =
        |of: Type, register| edges(of).into_iter().map(move |bits| of.constant(register, bits));
    let parameter = |of: Type, register| format!("move{} v{register}, p0\n", of.suffix);
    let both = constants(left, 0).flat_map(|a| constants(right, 2).map(move |b| a.clone() + &b));
    let on_left = constants(right, 2).map(|b| parameter(left, 0) + &b);
    let on_right = constants(left, 0).map(|a| a + &parameter(right, 2));
    let twice = (left == right).then(|| parameter(left, 0) + &parameter(left, 2));
    [
        Operands { signature: "constants()V".into(), setups: both.collect() },
        Operands { signature: format!("left({})V", left.descriptor), setups: on_left.collect() },
        Operands { signature: format!("right({})V", right.descriptor), setups: on_right.collect() },
        Operands {
            signature: format!("same({})V", left.descriptor),
            setups: twice.into_iter().collect(),
        },
    ]
}

fn binary(of: Type) -> String {
    let arithmetic = of.operators().iter().map(|operator| (operator, of));
    let comparisons = of.comparisons().iter().map(|operator| (operator, INT));
    let mut methods = String::new();
    for (operator, result) in arithmetic.chain(comparisons) {
        let opcode = format!("{operator}-{}", of.name);
        for Operands { signature, setups } in operands(of, of.right_operand(operator)) {
            let cases =
                setups.iter().map(|setup| format!("{setup}{opcode} v4, v0, v2\n{}", result.log(4)));
            methods += &method_of_cases(&format!("{opcode}-{signature}"), cases);
        }
    }
    methods
}

fn literal_forms() -> String {
    let mut methods = String::new();
    for &operator in INT.operators() {
        let operator = if operator == "sub" { "rsub" } else { operator };
        let mut forms = vec![(format!("{operator}-int/lit8"), [0, 1, -1, 2, 31, 32, 127, -128])];
        if !operator.contains("sh") {
            let opcode = if operator == "rsub" {
                "rsub-int".into()
            } else {
                format!("{operator}-int/lit16")
            };
            forms.push((opcode, [0, 1, -1, 128, -129, 255, 32767, -32768]));
        }
        for (opcode, literals) in forms {
            let sources = edges(INT)
                .into_iter()
                .map(|bits| INT.constant(0, bits))
                .chain(["move v0, p0\n".into()]);
            let cases = sources.flat_map(|source| {
                literals
                    .map(|literal| format!("{source}{opcode} v4, v0, {literal}\n{}", INT.log(4)))
            });
            methods +=
                &method_of_cases(&format!("{}-literal(I)V", opcode.replace('/', "-")), cases);
        }
    }
    methods
}

/// Each unary operator alone on constants, and each pair of them on a parameter.
fn unary(of: Type) -> String {
    let mut methods = String::new();
    for (first, middle) in unary_operators(of) {
        let values = edges(of).into_iter().chain(conversion_edges(of));
        let cases =
            values.map(|bits| format!("{}{first} v2, v0\n{}", of.constant(0, bits), middle.log(2)));
        methods += &method_of_cases(&format!("{first}()V"), cases);
        let pairs = unary_operators(middle)
            .into_iter()
            .map(|(second, result)| format!("{first} v2, p0\n{second} v4, v2\n{}", result.log(4)));
        methods += &method_of_cases(&format!("{first}-then({})V", of.descriptor), pairs);
    }
    methods
}

fn unary_operators(of: Type) -> Vec<(String, Type)> {
    let mut operators = vec![(format!("neg-{}", of.name), of)];
    operators.extend(
        NUMBERS
            .into_iter()
            .filter(|&to| to != of)
            .map(|to| (format!("{}-to-{}", of.name, to.name), to)),
    );
    if of == INT || of == LONG {
        operators.push((format!("not-{}", of.name), of));
    }
    if of == INT {
        operators.extend(["byte", "char", "short"].map(|to| (format!("int-to-{to}"), INT)));
    }
    operators
}

fn int_branches() -> String {
    let mut methods = String::new();
    for condition in CONDITIONS {
        methods += &branches(INT, &format!("if-{condition}"), &format!("if-{condition} v0, v2"));
        methods += &branches(
            INT,
            &format!("sub-if-{condition}z"),
            &format!("sub-int v4, v0, v2\nif-{condition}z v4"),
        );
    }
    methods
}

fn compared_branches(of: Type) -> String {
    let mut methods = String::new();
    for comparison in of.comparisons() {
        for condition in CONDITIONS {
            let opcode = format!("{comparison}-{}", of.name);
            let test = format!("{opcode} v4, v0, v2\nif-{condition}z v4");
            methods += &branches(of, &format!("{opcode}-{condition}"), &test);
        }
    }
    methods
}

/// Gathers the outcomes of a test as the digits of a number.
fn branches(of: Type, name: &str, test: &str) -> String {
    let mut methods = String::new();
    for Operands { signature, setups } in operands(of, of) {
        let mut body = INT.constant(5, 0);
        for (case, setup) in setups.iter().enumerate() {
            body += &format!(
                "mul-int/lit8 v5, v5, 3\n{setup}{test}, :taken{case}\nadd-int/lit8 v5, v5, 1\n:taken{case}\n"
            );
        }
        methods +=
            &method(&format!("{name}-{signature}"), 6, &(body + &INT.log(5) + "return-void"));
    }
    methods
}

/// A case that divides has its own line and handler, so that the cases after it still run.
fn method_of_cases(signature: &str, cases: impl Iterator<Item = String>) -> String {
    let (mut body, mut handlers) = (".line 1\n".to_owned(), String::new());
    for (n, case) in cases.enumerate() {
        if ["div-int", "rem-int", "div-long", "rem-long"].iter().any(|opcode| case.contains(opcode))
        {
            body += &format!(
                ".line {}\n:try{n}\n{case}:next{n}\n\
                 .catch Ljava/lang/ArithmeticException; {{:try{n} .. :next{n}}} :catch{n}\n",
                n + 2
            );
            handlers += &format!(
                ":catch{n}\nmove-exception v0\n{}goto/16 :next{n}\n",
                super::OBJECT.log(0)
            );
        } else {
            body += &case;
        }
    }
    method(signature, 6, &format!("{body}return-void\n{handlers}"))
}

/// The bits of the values at which operators, and the encodings of constants, change behaviour.
fn edges(of: Type) -> Vec<i64> {
    let reals = [0.0, -0.0, 1.0, -1.0, 2.0, 0.1, -5.5, f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    match of {
        INT => {
            [0, 1, -1, 2, -7, 8, 31, 32, 65, 128, -32768, 32768, 0x7f00_0000, i32::MIN, i32::MAX]
                .map(i64::from)
                .into()
        }
        LONG => vec![
            0,
            1,
            -1,
            2,
            -7,
            64,
            32768,
            1 << 31,
            -(1 << 31),
            0xffff_ffff,
            1 << 48,
            i64::MIN,
            i64::MAX,
        ],
        FLOAT => real_bits(of, reals).chain([1, f32::MAX.to_bits().into()]).collect(),
        _ => real_bits(of, reals).chain([1, f64::MAX.to_bits() as i64]).collect(),
    }
}

/// Values that narrowing rounds, wraps or saturates.
fn conversion_edges(of: Type) -> Vec<i64> {
    match of {
        INT => vec![127, 255, 256, -129, 32767, 65535, 65536, (1 << 24) + 1, (1 << 24) + 3],
        // The last one rounds differently if it becomes a float by way of a double.
        LONG => vec![(1 << 32) + 5, (1 << 53) + 1, (1 << 53) + 3, (1 << 60) + (1 << 36) + 1],
        _ => {
            let sizes =
                [0.5, 0.99, 1.5, 2.5, 2147483520.0, 2147483647.5, 2147483648.0, 2147483649.0];
            let extremes =
                [9.223372036854775e18, 9.223372036854776e18, 1e19, 1e39, 1e-46, 16777217.0];
            real_bits(of, sizes.into_iter().chain(extremes).flat_map(|size| [size, -size]))
                .collect()
        }
    }
}

fn real_bits(of: Type, values: impl IntoIterator<Item = f64>) -> impl Iterator<Item = i64> {
    values.into_iter().map(move |value| {
        if of == FLOAT { (value as f32).to_bits().into() } else { value.to_bits() as i64 }
    })
}
