"""The toolchain, which is the `dexhone` command for one execution platform."""

visibility("//...")

TOOLCHAIN_TYPE = Label("//:toolchain_type")

# It is optional so that a target with Dexhone off builds on a machine without the command.
TOOLCHAIN = config_common.toolchain_type(TOOLCHAIN_TYPE, mandatory = False)

def _dexhone_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(command = ctx.attr.command[DefaultInfo].files_to_run)]

dexhone_toolchain = rule(
    doc = "Makes a `dexhone` command fit for `toolchain()`, as `@dexhone//:toolchain_type`.",
    implementation = _dexhone_toolchain_impl,
    attrs = {
        "command": attr.label(
            doc = "The executable: a file, or a rule that builds one.",
            mandatory = True,
            allow_files = True,
            executable = True,
            cfg = "exec",
        ),
    },
)

def get_command(ctx):
    """Finds the command, or fails with advice.

    Args:
      ctx: The context of a rule that has `TOOLCHAIN`.

    Returns:
      The command's FilesToRunProvider.
    """
    toolchain = ctx.toolchains[TOOLCHAIN_TYPE]
    if not toolchain:
        fail(("%s: there is no dexhone command for the execution platform. Put it on the PATH and run " +
              "`bazel shutdown`, pass --repo_env=DEXHONE=FILE, or register a dexhone_toolchain") % ctx.label)
    return toolchain.command

def _runnable_command_impl(ctx):
    command = get_command(ctx).executable
    link = ctx.actions.declare_file("bin/" + command.basename)
    ctx.actions.symlink(output = link, target_file = command, is_executable = True)
    return [DefaultInfo(executable = link)]

runnable_command = rule(
    doc = "The toolchain's command, for `bazel run`.",
    implementation = _runnable_command_impl,
    executable = True,
    toolchains = [TOOLCHAIN],
)
