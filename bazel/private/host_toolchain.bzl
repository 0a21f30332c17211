"""A repository with a toolchain for the command that is installed on this machine, if one is."""

_BUILD = """\
load("@dexhone//:defs.bzl", "dexhone_toolchain")
load("@platforms//host:constraints.bzl", "HOST_CONSTRAINTS")

dexhone_toolchain(
    name = "command",
    command = "{command}",
)

toolchain(
    name = "toolchain",
    exec_compatible_with = HOST_CONSTRAINTS,
    toolchain = ":command",
    toolchain_type = "@dexhone//:toolchain_type",
)
"""

def _host_toolchain_impl(ctx):
    is_windows = ctx.os.name.startswith("windows")
    name = "dexhone.exe" if is_windows else "dexhone"
    named = ctx.getenv("DEXHONE")
    if named:
        command = _first_file(ctx, [named])
        if not command:
            fail("DEXHONE is %s, which is not a file. Name the dexhone command, or unset it" % named)
    else:
        folders = ctx.getenv("PATH", "").split(";" if is_windows else ":")
        command = _first_file(ctx, [folder + "/" + name for folder in folders if folder])

    # The command is an input of each action, so caches know it by its bytes and not by its path.
    if command:
        ctx.symlink(command, name)
    ctx.file("BUILD.bazel", _BUILD.format(command = name) if command else "")

def _first_file(ctx, candidates):
    for candidate in candidates:
        path = ctx.workspace_root.get_child(candidate)

        # Unlike ctx.which, this notices a command that is installed later.
        ctx.watch(path)
        if path.exists and not path.is_dir:
            return path
    return None

host_toolchain = repository_rule(
    implementation = _host_toolchain_impl,
    local = True,
)
