"""The tools, and a short way to run one."""

utils = struct(dedupe_split_attr = lambda by_abi: by_abi[min(by_abi)] if by_abi else [])

def get_android_sdk(ctx):
    return struct(android_jar = ctx.file._android_jar)

def get_android_toolchain(ctx):
    return struct(
        dex_zips_merger = ctx.attr._zips,
        jar_embedded_proguard_extractor = ctx.attr._rule_extractor,
        java8_legacy_dex = ctx.attr._desugared_library,
    )

def shell(ctx, mnemonic, inputs, outputs, script, arguments):
    """Runs a script in a sandbox, where `$work` is an empty folder."""
    ctx.actions.run_shell(
        command = "set -euo pipefail; work=$(mktemp -d); trap 'rm -rf $work' EXIT\n" + script,
        arguments = [it.path if type(it) == "File" else it for it in arguments],
        inputs = inputs,
        outputs = outputs,
        env = {"PATH": "/usr/bin:/bin"},
        mnemonic = mnemonic,
        toolchain = None,
    )
