"""Times Dexhone on shapes of code that would show a quadratic step, and runs its outputs on ART."""

import hashlib
import json
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from check import execute
from corpus import CACHE, Case, Dexhone, art_home, selected
from measuring import Failure, heading, measure, row

GOALS = ("size", "balanced", "speed")
MIN_API = 26
OBJECT = "Ljava/lang/Object;"
RULES = "-keep class Main { public static void main(java.lang.String[]); }\n"

Classes = dict[str, str]


def declare(name: str, members: str, superclass: str = OBJECT, flags: str = "") -> Classes:
    return {name: f".class public {flags} L{name};\n.super {superclass}\n{members}"}


def method(signature: str, locals_: int, body: str) -> str:
    return f".method public {signature}\n.locals {locals_}\n.line 1\n{body}\n.end method\n"


def constructor(superclass: str) -> str:
    return method("constructor <init>()V", 0, f"invoke-direct {{p0}}, {superclass}-><init>()V\nreturn-void")


def program(body: str, locals_: int = 4, members: str = "") -> Classes:
    """`body` gets a number in v0 that no analysis can know, and leaves one there to print."""
    main = """array-length v0, p0
        add-int/lit8 v0, v0, 7
        invoke-static {v0}, LMain;->run(I)I
        move-result v0
        sget-object v1, Ljava/lang/System;->out:Ljava/io/PrintStream;
        invoke-virtual {v1, v0}, Ljava/io/PrintStream;->println(I)V
        return-void"""
    members += ".field static total:I\n" + method("static main([Ljava/lang/String;)V", 2, main)
    members += method("static mix(I)I", 0, "mul-int/lit8 p0, p0, 31\nreturn p0")
    members += method("static run(I)I", locals_, f"move/from16 v0, p0\n{body}\nreturn v0")
    return declare("Main", members) | declare("Box", ".field public value:I\n" + constructor(OBJECT))


def boxed(name: str = "Box") -> str:
    """Leaves a new object in v1 that holds v0, in 7 code units."""
    return f"""new-instance v1, L{name};
        invoke-direct {{v1}}, L{name};-><init>()V
        iput v0, v1, L{name};->value:I
        """


def long_method() -> Classes:
    """60,000 code units in one block: allocations, loads, stores, calls and arithmetic."""
    step = f"""{boxed()}sget v2, LMain;->total:I
        xor-int/lit16 v2, v2, NTH
        sput v2, LMain;->total:I
        invoke-static {{v2}}, LMain;->mix(I)I
        move-result v2
        iget v0, v1, LBox;->value:I
        add-int/2addr v0, v2
        """
    return program("".join(step.replace("NTH", str(n)) for n in range(60_000 // 20)))


def block_chain() -> Classes:
    """10,000 blocks in a shuffled order, each of which only the one before it leads to."""
    blocks = [f":b{n}\nxor-int/lit16 v0, v0, {n}\ngoto/32 :b{n + 1}\n" for n in range(10_000)]
    random.Random(1).shuffle(blocks)
    return program(f"goto/32 :b0\n{''.join(blocks)}:b10000")


def test_chain() -> Classes:
    """10,000 tests of one value in a row, each with a way out, so that each knows of all before it."""
    tests = (f"const/16 v1, {n + 8}\nif-ne v0, v1, :b{n}\nreturn v1\n:b{n}\n" for n in range(10_000))
    return program("".join(tests))


def diamond_chain() -> Classes:
    """10,000 blocks that part and meet again, with a field that one side writes."""
    diamond = """and-int/lit8 v2, v0, 5
        if-eqz v2, :bNTH
        iput v0, v1, LBox;->value:I
        :bNTH
        iget v2, v1, LBox;->value:I
        add-int/2addr v0, v2
        """
    return program(boxed() + "".join(diamond.replace("NTH", str(n)) for n in range(5_000)))


def handler_chain() -> Classes:
    """3,000 try ranges, each with a handler of its own."""
    step = """and-int/lit8 v1, v0, 3
        :tNTH
        div-int v1, v0, v1
        :eNTH
        .catch Ljava/lang/ArithmeticException; {:tNTH .. :eNTH} :hNTH
        goto :nNTH
        :hNTH
        move-exception v1
        const/16 v1, NTH
        :nNTH
        add-int/2addr v0, v1
        """
    return program("".join(step.replace("NTH", str(n)) for n in range(3_000)))


def deep_hierarchy() -> Classes:
    """1,000 classes below each other. Each is made, and has a field and an override that calls up."""
    classes, uses = Classes(), ""
    for n in range(1_000):
        above = f"LC{n - 1};" if n else "LBox;"
        up = f"invoke-super {{p0}}, {above}->get()I\nmove-result v0" if n else "const/4 v0, 1"
        get = f"{up}\niget v1, p0, LC{n};->own{n}:I\nadd-int/2addr v0, v1\nreturn v0"
        members = f".field public own{n}:I\n" + constructor(above) + method("get()I", 2, get)
        classes |= declare(f"C{n}", members, above)
        uses += f"""{boxed(f"C{n}")}iput v0, v1, LC{n};->own{n // 2}:I
            invoke-virtual {{v1}}, LC0;->get()I
            move-result v2
            add-int/2addr v0, v2
            """
    return classes | program(uses)


def deep_calls() -> Classes:
    """3,000 small methods, each of which is the only caller of the next."""

    def call(n: int) -> str:
        return f"invoke-static {{v0}}, LMain;->m{n}(I)I\nmove-result v0\n" if n < 3_000 else ""

    bodies = (f"xor-int/lit16 v0, p0, {n}\n{call(n + 1)}return v0" for n in range(3_000))
    return program(call(0), members="".join(method(f"static m{n}(I)I", 1, it) for n, it in enumerate(bodies)))


def nested_loops() -> Classes:
    """50 loops inside each other, each with a counter and an object that it replaces. Five turn twice."""
    depth, heads, tails = 50, "", ""
    for n in range(depth):
        counter, box = f"v{4 + n}", f"v{4 + depth + n}"
        heads += f"""{boxed()}move-object/from16 {box}, v1
            shr-int/lit8 {counter}, p0, {1 if n % 10 == 0 else 2}
            :loop{n}
            """
        tails = f"""move-object/from16 v1, {box}
            iget v2, v1, LBox;->value:I
            add-int/2addr v0, v2
            {boxed()}move-object/from16 {box}, v1
            add-int/lit8 {counter}, {counter}, -2
            if-gtz {counter}, :loop{n}
            {tails}"""
    return program(f"{heads}mul-int/lit8 v0, v0, 3\n{tails}", 4 + 2 * depth)


SHAPES: list[Callable[[], Classes]] = [
    long_method,
    block_chain,
    test_chain,
    diamond_chain,
    handler_chain,
    deep_hierarchy,
    deep_calls,
    nested_loops,
]


def run(dexhone: Dexhone, select: str, scratch: Path) -> bool:
    """Returns whether every output prints what its input does, with no method reverted."""
    folder = CACHE / "stress" / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]
    shapes = {
        Case("stress", it.__name__, folder / f"{it.__name__}.dex", MIN_API, rules=folder / "keep.pro"): it
        for it in SHAPES
    }
    worlds = {"open": "default", "closed": "closed"}
    columns = [f"{world}, {goal}" for world in worlds for goal in GOALS]
    heading("CPU seconds on one thread", "Shape", *columns, "Peak MB", "Slowest pass")
    faults = []
    for case in selected(list(shapes), select, folder):
        if not case.archive.exists():
            assemble(shapes[case](), case.archive, scratch)
        expected = on_art(case.archive)
        if expected[0] != 0:
            sys.exit(f"{case} does not run: {expected[1][:1000]}")
        output, report_file = scratch / case.name, scratch / "report.json"
        costs, passes, judged = [], [], {case.archive.read_bytes()}
        for mode, goal in [(mode, goal) for mode in worlds.values() for goal in GOALS]:
            options = [f"--goal={goal}", "--threads=1", f"--report={report_file}"]
            try:
                costs.append(measure([*dexhone.command(case, mode, output), *options], output))
            except Failure as failure:
                sys.exit(f"{case}: {failure}")
            report = json.loads(report_file.read_text())
            passes += report["passes"]
            problems = [it["reason"] for it in report["reverted"] + report["skipped"]]
            if (result := (output / "classes.dex").read_bytes()) not in judged:
                judged.add(result)
                if (printed := on_art(output / "classes.dex")) != expected:
                    problems.append(f"prints {printed[1][:300]!r}, not {expected[1]!r}")
            faults += [f"{case} {mode} {goal}: {problem}" for problem in problems]
        slowest = max(passes, key=lambda it: int(it["millis"]))
        peak = max(cost.megabytes for cost in costs)
        row(case.name, *(f"{cost.cpu:.2f}" for cost in costs), f"{peak:.0f}", slowest["name"])
    print("", *faults, sep="\n")
    return not faults


def assemble(classes: Classes, target: Path, scratch: Path) -> None:
    sources = scratch / f"{target.stem}-smali"
    sources.mkdir(exist_ok=True)
    for name, text in classes.items():
        (sources / f"{name}.smali").write_text(text)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.with_name("keep.pro").write_text(RULES)
    subprocess.run(["smali", "assemble", "--api", str(MIN_API), "-o", str(target), str(sources)], check=True)


def on_art(file: Path) -> tuple[int | None, str]:
    return execute([str(art_home() / "bin/dalvikvm"), "-cp", file.name, "Main"], file.parent)
