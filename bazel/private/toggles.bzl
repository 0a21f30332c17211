"""The settings that all rules share. Each is an ordinary attribute, so select() works on it."""

visibility("//...")

_SwitchInfo = provider("The value of a flag.", fields = ["is_set"])

def _switch_impl(ctx):
    return [_SwitchInfo(is_set = ctx.build_setting_value)]

switch = rule(
    implementation = _switch_impl,
    build_setting = config.bool(flag = True),
)

def toggle_attrs(prefix):
    """Returns the attributes that `read_toggles` reads, with a prefix on their names."""
    return {
        prefix + "enabled": attr.bool(
            doc = "Whether to run Dexhone.",
            default = True,
        ),
        prefix + "goal": attr.string(
            doc = "What to favour where size and speed conflict.",
            default = "balanced",
            values = ["size", "balanced", "speed"],
        ),
        prefix + "disable": attr.string_list(
            doc = "Passes to leave out. `dexhone passes` lists them.",
        ),
        prefix + "only": attr.string_list(
            doc = "The passes to run, if not all of them. `[\"none\"]` runs none.",
        ),
        prefix + "exclude": attr.string_list(
            doc = "Classes or members to leave alone, each as `[PASS:]CLASS[.MEMBER]`.",
        ),
        prefix + "max_dex_size": attr.string(
            doc = "The build fails if the optimized dex is larger than this, such as `4.5MB` or `4MiB`.",
        ),
        prefix + "max_dex_download_size": attr.string(
            doc = "The same for the dex once it is compressed. Resources do not count.",
        ),
        prefix + "baseline_report": attr.label(
            doc = "The JSON report of an earlier build, for `max_growth`.",
            allow_single_file = [".json"],
        ),
        prefix + "max_growth": attr.string(
            doc = "The build fails if the dex has outgrown that build's by more than this, such as `20kB` or `0.5%`.",
        ),
        prefix + "keep_rules": attr.label_list(
            doc = "Files of ProGuard or R8 rules.",
            allow_files = True,
        ),
        "_dexhone_off": attr.label(default = Label("//:off")),
    }

def read_toggles(ctx, prefix):
    """Returns the values of the attributes of `toggle_attrs`, as a struct."""
    return struct(
        enabled = getattr(ctx.attr, prefix + "enabled") and not ctx.attr._dexhone_off[_SwitchInfo].is_set,
        goal = getattr(ctx.attr, prefix + "goal"),
        disable = getattr(ctx.attr, prefix + "disable"),
        only = getattr(ctx.attr, prefix + "only"),
        exclude = getattr(ctx.attr, prefix + "exclude"),
        max_dex_size = getattr(ctx.attr, prefix + "max_dex_size"),
        max_dex_download_size = getattr(ctx.attr, prefix + "max_dex_download_size"),
        baseline_report = getattr(ctx.file, prefix + "baseline_report"),
        max_growth = getattr(ctx.attr, prefix + "max_growth"),
        keep_rules = getattr(ctx.files, prefix + "keep_rules"),
    )
