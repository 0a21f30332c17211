"""Adding the desugared library."""

def _append_desugar_dexes(ctx, output, input, dexes, dex_zips_merger):
    ctx.actions.run(
        executable = dex_zips_merger,
        arguments = [ctx.actions.args().add("--only-dex").add(output).add(input).add_all(dexes)],
        inputs = [input] + dexes,
        outputs = [output],
        mnemonic = "AppendDesugarDexes",
        toolchain = None,
    )

dex = struct(append_desugar_dexes = _append_desugar_dexes)
