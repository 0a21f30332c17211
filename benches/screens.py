"""Generates a program in the manner of Compose's code, and compiles it with R8.

Its screens are thousands of calls of builders with long lists of parameters. As in a real design system,
most arguments keep a default, others come from a few styles, and the rest are the call's own.
"""

import hashlib
import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from corpus import CACHE, Case, r8_jar

NAME = "generated/screens"
SEED = 5
MIN_API = 26
WIDGETS = 24
STYLES = 5
CLASSES = 30
SCREENS_PER_CLASS = 10
CALLS_PER_SCREEN = 14
# How often a call departs from its style, for each parameter.
OVERRIDE = 0.06

TYPES = ["int", "int", "long", "float", "boolean", "String", "Align", "Integer", "Modifier"]
DEFAULTS = {"int": "0", "long": "0L", "float": "0f", "boolean": "false"}
ALIGNMENTS = ["START", "CENTER", "END", "TOP", "BOTTOM"]
RULES = "-keep class Screens { public static void main(java.lang.String[]); }\n"

RUNTIME = """
enum Align { START, CENTER, END, TOP, BOTTOM }

final class Modifier {
    final int weight;
    Modifier(int width, int height, float alpha, boolean clips) {
        weight = (width * 31 + height) * 31 + (int) (alpha * 100) + (clips ? 1 : 0);
    }
    @Override public String toString() { return "m" + weight; }
}

final class Composer {
    long hash;
    int nodes;
    void put(long value) { hash = hash * 31 + value; }
    void put(float value) { put(Float.floatToIntBits(value)); }
    void put(boolean value) { put(value ? 1 : 2); }
    void put(Object value) { put(String.valueOf(value).hashCode()); }
}
"""


@dataclass(frozen=True)
class Widget:
    name: str
    types: list[str]
    styles: list[list[str]]


def case() -> Case:
    """Compiles the program, unless the cache has this very source."""
    text = source(random.Random(SEED))
    folder = CACHE / "generated" / hashlib.sha256(text.encode()).hexdigest()[:16]
    expected = folder / "expected.txt"
    if not expected.exists():
        expected.write_bytes(build(text, folder))
    return Case("generated", "screens", folder / "r8.zip", None, ("Screens",), expected)


def build(text: str, folder: Path) -> bytes:
    """Returns what the program prints on the JVM."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "Screens.java").write_text(text)
    (folder / "keep.pro").write_text(RULES)

    def run(*command: str) -> bytes:
        return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout

    run("javac", "--release", "11", "-d", "classes", "Screens.java")
    run("jar", "cfM", "classes.jar", "-C", "classes", ".")
    jdk = str(Path(shutil.which("javac") or "javac").resolve().parent.parent)
    r8 = ["java", "-XX:TieredStopAtLevel=1", "-cp", str(r8_jar()), "com.android.tools.r8.R8"]
    files = ["--pg-conf", "keep.pro", "--pg-map-output", "mapping.txt", "--output", "r8.zip", "classes.jar"]
    run(*r8, "--min-api", str(MIN_API), "--lib", jdk, *files)
    return run("java", "-cp", "classes.jar", "Screens")


def source(chance: random.Random) -> str:
    widgets = [widget(chance, f"widget{index}") for index in range(WIDGETS)]
    parts = [RUNTIME, "final class Widgets {", *map(builder, widgets), "}"]
    visits = []
    for group in range(CLASSES):
        parts.append(f"final class Group{group} {{")
        for index in range(SCREENS_PER_CLASS):
            calls = [call(chance, widgets) for _ in range(CALLS_PER_SCREEN)]
            parts += [f"static void screen{index}(Composer composer, int state) {{", *calls, "}"]
            # A second caller keeps R8 from inlining every screen into one method.
            visits += [f"Group{group}.screen{index}(composer, state + {offset});" for offset in (0, 1)]
        parts.append("}")
    parts += [
        "public class Screens { public static void main(String[] arguments) {",
        "Composer composer = new Composer(); int state = arguments.length;",
        *visits,
        'System.out.println(composer.nodes + " nodes, hash " + composer.hash);',
        "} }",
    ]
    return "\n".join(parts) + "\n"


def widget(chance: random.Random, name: str) -> Widget:
    types = chance.choices(TYPES, k=chance.randint(3, 11))

    def style() -> list[str]:
        return [value(chance, it) if chance.random() < 0.5 else DEFAULTS.get(it, "null") for it in types]

    return Widget(name, types, [style() for _ in range(STYLES)])


def builder(widget: Widget) -> str:
    parameters = "".join(f", {kind} p{index}" for index, kind in enumerate(widget.types))
    puts = "".join(f" composer.put(p{index});" for index in range(len(widget.types)))
    body = f"composer.nodes++; composer.put(label);{puts}"
    return f"static void {widget.name}(Composer composer, String label{parameters}) {{ {body} }}"


def call(chance: random.Random, widgets: list[Widget]) -> str:
    target = widgets[popular(chance, len(widgets))]
    arguments = ["composer", f'"label {chance.randrange(2000)}"']
    for kind, styled in zip(target.types, target.styles[popular(chance, STYLES)], strict=True):
        if chance.random() >= OVERRIDE:
            arguments.append(styled)
        else:
            arguments.append("state" if kind == "int" else value(chance, kind))
    return f"Widgets.{target.name}({', '.join(arguments)});"


def popular(chance: random.Random, count: int) -> int:
    """An index by Zipf's law."""
    return chance.choices(range(count), [1 / (rank + 1) for rank in range(count)])[0]


def value(chance: random.Random, kind: str) -> str:
    size = 4 * chance.randint(1, 30)
    return {
        "int": f"{size}",
        "long": f"0xff{chance.randrange(1 << 24):06x}00000000L",
        "float": f"{size / 8}f",
        "boolean": "true",
        "String": f'"tag {size}"',
        "Align": f"Align.{chance.choice(ALIGNMENTS)}",
        "Integer": f"{size}",
        "Modifier": f"new Modifier({size}, {size // 2}, 1f, {str(size % 8 == 0).lower()})",
    }[kind]
