"""The toolchains that need no registration: the release's commands, and one that is installed on this machine."""

load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
load(":released.bzl", "ARCHIVES")

_LOADS = """\
load("@dexhone//:defs.bzl", "dexhone_toolchain")
load("@platforms//host:constraints.bzl", "HOST_CONSTRAINTS")
"""

_TOOLCHAIN = """
dexhone_toolchain(
    name = "{name}_command",
    command = "{command}",
)

toolchain(
    name = "{name}",
    exec_compatible_with = {constraints},
    toolchain = ":{name}_command",
    toolchain_type = "@dexhone//:toolchain_type",
)
"""

# By the third part of a Rust target. The first is the CPU, which both name alike.
_SYSTEMS = {"darwin": "osx", "linux": "linux", "windows": "windows"}

def _file_name(system):
    return "dexhone.exe" if system.startswith("windows") else "dexhone"

def _released_toolchain(target):
    cpu, _, system = target.split("-")[:3]
    constraints = ["@platforms//cpu:" + cpu, "@platforms//os:" + _SYSTEMS[system]]
    return _TOOLCHAIN.format(name = "2_" + target, command = "@{}//:{}".format(target, _file_name(system)), constraints = constraints)

def _toolchains_impl(ctx):
    file_name = _file_name(ctx.os.name)
    named = ctx.os.environ.get("DEXHONE")
    installed = ctx.workspace_root.get_child(named) if named else ctx.which(file_name)
    if named and (installed.is_dir or not installed.exists):
        fail("DEXHONE is %s, which is not a file. Name the dexhone command, or unset it" % named)

    # Bazel tries toolchains in the order of their names, and downloads only the one that it takes.
    toolchains = [_released_toolchain(target) for target in ARCHIVES]
    if installed:
        # The command is an input of each action, so caches know it by its bytes and not by its path.
        ctx.symlink(installed, file_name)
        name = "1_named" if named else "3_on_path"
        toolchains.append(_TOOLCHAIN.format(name = name, command = file_name, constraints = "HOST_CONSTRAINTS"))
    ctx.file("BUILD.bazel", _LOADS + "".join(toolchains))

_toolchains = repository_rule(
    implementation = _toolchains_impl,
    environ = ["DEXHONE", "PATH"],
    local = True,
)

def _commands_impl(ctx):
    for target, archive in ARCHIVES.items():
        http_archive(name = target, build_file_content = 'exports_files(glob(["dexhone*"]))', **archive)
    _toolchains(name = "dexhone_toolchains")
    return ctx.extension_metadata(reproducible = True)

commands = module_extension(_commands_impl)
