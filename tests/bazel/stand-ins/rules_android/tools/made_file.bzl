"""A genrule that needs no toolchain."""

load("//rules:utils.bzl", "shell")

def _made_file_impl(ctx):
    inputs = [ctx.file._zips] + ctx.files.srcs
    script = "out=$1 merge_zips=$2; shift 2\n" + ctx.attr.script
    shell(ctx, "Make", inputs, [ctx.outputs.out], script, [ctx.outputs.out] + inputs)

made_file = rule(
    doc = "Runs a script that has `$out`, `$merge_zips`, and the sources as its arguments.",
    implementation = _made_file_impl,
    attrs = {
        "srcs": attr.label_list(allow_files = True),
        "out": attr.output(),
        "script": attr.string(),
        "_zips": attr.label(default = "merge_zips.py", allow_single_file = True),
    },
)
