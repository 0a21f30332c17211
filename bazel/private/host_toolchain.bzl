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
    name = "dexhone.exe" if ctx.os.name.startswith("windows") else "dexhone"
    named = ctx.os.environ.get("DEXHONE")
    command = ctx.workspace_root.get_child(named) if named else ctx.which(name)
    if named and (command.is_dir or not command.exists):
        fail("DEXHONE is %s, which is not a file. Name the dexhone command, or unset it" % named)

    # The command is an input of each action, so caches know it by its bytes and not by its path.
    if command:
        ctx.symlink(command, name)
    ctx.file("BUILD.bazel", _BUILD.format(command = name) if command else "")

host_toolchain = repository_rule(
    implementation = _host_toolchain_impl,
    environ = ["DEXHONE", "PATH"],
    local = True,
)
