"""Compiling Java, and the package of a target."""

load("@rules_java//java/common:java_info.bzl", "JavaInfo")
load(":utils.bzl", "shell")

def _compile(ctx, jar, class_path, merged = []):
    """Compiles `srcs` into a jar that also has the contents of `merged`."""
    class_path = [ctx.file._android_jar] + class_path
    script = """
        [ -z "$4" ] || javac -J-XX:TieredStopAtLevel=1 -g --release 11 -d $work -cp "$3" $4
        "$1" "$2" $work "${@:5}" """
    arguments = [ctx.file._zips, jar, ":".join([it.path for it in class_path]), " ".join([it.path for it in ctx.files.srcs])]
    shell(ctx, "Javac", [ctx.file._zips] + class_path + ctx.files.srcs, [jar], script, arguments + merged)

def _runtime_jars(deps):
    """A jar among the targets stands for a `java_import`."""
    imported = [file for dep in deps for file in dep[DefaultInfo].files.to_list() if file.extension == "jar"]
    return depset(imported, transitive = [dep[JavaInfo].transitive_runtime_jars for dep in deps if JavaInfo in dep])

java = struct(
    compile = _compile,
    resolve_package_from_label = lambda _label, custom_package: custom_package,
    runtime_jars = _runtime_jars,
)
