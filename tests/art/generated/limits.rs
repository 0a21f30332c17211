//! Programs at the limits of the file format and of a method.

use super::{INT, OBJECT, class, method};
use crate::program::{Program, Source};

pub fn all() -> Vec<Program> {
    vec![
        full_file(65_535),
        full_file(65_536),
        many_strings(),
        long_strings(),
        far_branches(),
        deep_graph(),
        many_live_values(),
        shared_line_table(),
    ]
}

/// Has exactly `ids` method ids and field ids, and uses the last of each.
fn full_file(ids: usize) -> Program {
    const PER_CLASS: usize = 1024;
    let name = format!("FullFile{ids}");
    let entry = "# test min-api: 21\n".to_owned()
        + &method(
            "run(I)I",
            0,
            "sput p0, LZ;->last:I\ninvoke-static {}, LZ;->last()I\nmove-result p0\nreturn p0",
        );
    let body = "sget v0, LZ;->last:I\nmove v1, v0\nadd-int v0, v0, v1\nreturn v0";
    let last = ".field public static last:I\n".to_owned() + &method("last()I", 2, body);
    let mut classes = vec![(name.clone(), entry), ("Z".into(), last)];
    // With the two methods and one field above, these make up the number.
    classes[0].1 += ".field static spare:I\n";
    for first in (2..ids).step_by(PER_CLASS) {
        let members = (0..PER_CLASS.min(ids - first))
            .map(|n| format!(".field static f{n}:I\n.method static native m{n}()V\n.end method\n"));
        classes.push((format!("Filler{first}"), members.collect()));
    }
    let source = |(name, members): (String, String)| Source {
        file_name: format!("{name}.smali"),
        text: class(&name, &members),
    };
    Program::new(&name, classes.into_iter().map(source).collect())
}

const HASH_V0_INTO_V1: &str = "invoke-virtual {v0}, Ljava/lang/String;->hashCode()I\nmove-result v0\n\
                               mul-int/lit8 v1, v1, 31\nadd-int v1, v1, v0\n";

/// The last strings need `const-string/jumbo`, among branches, try ranges and lines.
fn many_strings() -> Program {
    let mut members = "# test min-api: 21\n".to_owned();
    for group in 0..66 {
        let mut body = INT.constant(1, 0) + ":try\n";
        for n in 0..1000 {
            body += &format!("const-string v0, \"{group:02}-{n:03}\"\n{HASH_V0_INTO_V1}");
            if n % 250 == 0 {
                body += &format!(
                    ".line {}\nif-eqz p0, :skip{n}\ninvoke-static {{}}, Lsupport/Trace;->where()V\n:skip{n}\n",
                    n + 1
                );
            }
        }
        body += &format!(
            "div-int v1, v1, p0\n:end\n.catchall {{:try .. :end}} :catch\nreturn v1\n:catch\nmove-exception v0\n{}return v1",
            OBJECT.log(0)
        );
        members += &method(&format!("group{group}(Z)I"), 2, &body);
    }
    smali("ManyStrings", &members)
}

fn long_strings() -> Program {
    let filler = "long ".repeat(12_000);
    let loads: String =
        (0..300).map(|n| format!("const-string v0, \"{n}{filler}\"\n{HASH_V0_INTO_V1}")).collect();
    let body = format!("# test min-api: 21\n{}{loads}return v1", INT.constant(1, 0));
    smali("LongStrings", &method("hash()I", 2, &body))
}

/// A loop whose body no conditional branch can span, under a try that no one range can cover.
fn far_branches() -> Program {
    let steps = |from: usize| -> String {
        (from..from + 9000)
            .map(|n| format!("xor-int/lit16 v0, v0, {n}\nmul-int/lit16 v0, v0, 259\n"))
            .collect()
    };
    let divide = "add-int/lit8 v2, v1, -3\ndiv-int v0, v0, v2\n";
    let body = format!(
        "# test min-api: 29\n.line 1\nmove v0, p0\nand-int/lit8 v1, p0, 3\n\
         :loop\nif-gez v1, :body\ngoto/32 :done\n:body\n\
         :first\n{divide}{}:middle\nnop\n:second\n{}.line 2\ndiv-int v0, v0, v1\n:end\n\
         .catchall {{:first .. :middle}} :catch\n\
         .catch Ljava/lang/ArithmeticException; {{:second .. :end}} :catch\n\
         add-int/lit8 v1, v1, -2\ngoto/32 :loop\n\
         :catch\nmove-exception v2\n{}:done\nreturn v0",
        steps(1000),
        steps(10_000),
        OBJECT.log(2),
    );
    let note = "# test interpreted: after dex2oat, ART 11 crashes on the original\n";
    smali("FarBranches", &(note.to_owned() + &method("run(I)I", 3, &body)))
}

/// A dominator tree deep enough to overflow the stack of a recursive walk.
fn deep_graph() -> Program {
    let diamonds: String = (0..4000)
        .map(|n| format!("and-int/lit8 v1, v0, {}\nif-eqz v1, :join{n}\nmul-int/lit8 v0, v0, 37\n:join{n}\nadd-int/2addr v0, p0\n", 1 << (n % 7)))
        .collect();
    smali("DeepGraph", &method("run(I)I", 2, &format!("move v0, p0\n{diamonds}return v0")))
}

/// 300 values are live at once, feed range calls in several orders, and are read by a handler. The
/// references come last, above v255.
fn many_live_values() -> Program {
    const TYPES: [&str; 3] = ["int", "long", "String"];
    let kind = |n: usize| if n >= 280 { 2 } else { usize::from(n.is_multiple_of(7)) };
    let mut body = String::new();
    for n in 0..300 {
        let value =
            ["next(seed + N)", "(long) next(seed - N) << 20", "String.valueOf(seed ^ N)"][kind(n)];
        body += &format!("{} v{n} = {};\n", TYPES[kind(n)], value.replace('N', &n.to_string()));
    }
    let (mut calls, mut callees) = (String::new(), String::new());
    for (callee, (first, stride, count)) in
        [(0, 1, 200), (1, 1, 200), (100, 1, 200), (299, 293, 40), (5, 100, 9)]
            .into_iter()
            .enumerate()
    {
        let values = || (0..count).map(move |i| (first + i * stride) % 300);
        let arguments: Vec<_> = values().map(|n| format!("v{n}")).collect();
        let parameters: Vec<_> =
            values().enumerate().map(|(i, n)| format!("{} p{i}", TYPES[kind(n)])).collect();
        let hash: String = values()
            .enumerate()
            .map(|(i, n)| {
                format!("h = h * 31 + p{i}{};\n", if kind(n) == 2 { ".hashCode()" } else { "" })
            })
            .collect();
        calls += &format!(
            "Trace.log(take{callee}({}));\nv1 += 100 / (seed - {callee});\n",
            arguments.join(", ")
        );
        callees += &format!(
            "static long take{callee}({}) {{\nlong h = 0;\n{hash}return h;\n}}\n",
            parameters.join(", ")
        );
    }
    let show: String = (0..300).map(|n| format!("Trace.log(v{n});\n")).collect();
    let text = format!(
        "import support.Trace;\npublic class ManyLiveValues {{\n\
         static int next(int n) {{ return Integer.reverse(n); }}\n{callees}\
         public static void run(int seed) {{\n{body}\
         try {{\nsynchronized (v299) {{\n{calls}}}\n}} catch (ArithmeticException e) {{\n\
         Trace.log(e);\nv298 = v297 instanceof Comparable ? v296 : null;\n}}\n{show}}}\n}}\n"
    );
    Program::single("ManyLiveValues.java", text)
}

/// The methods are on one line, so they share a debug item. Each could lose two bytes of code, but
/// not pay for a line table of its own.
fn shared_line_table() -> Program {
    let methods: String = (0..1000)
        .map(|n| format!("public static int m{n}(boolean b) {{ int x = b ? {n} : 0; int y = x; return {n} / y; }} "))
        .collect();
    Program::single(
        "SharedLineTable.java",
        format!("public class SharedLineTable {{ {methods}}}\n"),
    )
}

fn smali(name: &str, members: &str) -> Program {
    Program::single(&format!("{name}.smali"), class(name, members))
}
