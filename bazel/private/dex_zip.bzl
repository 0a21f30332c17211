"""A rule over a zip of dex files, for builds that make their APK in some other way."""

load(":action.bzl", "app_files", "optimize", "output_groups")
load(":toggles.bzl", "read_toggles", "toggle_attrs")
load(":toolchain.bzl", "TOOLCHAIN")

visibility("//...")

def _dexhone_optimize_impl(ctx):
    toggles = read_toggles(ctx, "")
    app = optimize(
        ctx,
        stem = ctx.label.name,
        toggles = toggles,
        app = app_files(ctx.file.src, ctx.file.mapping, ctx.file.profile, ctx.file.metadata),
        libs = ctx.files.libs,
        keep_rules = toggles.keep_rules,
        seeds = ctx.file.seeds,
        resources = ctx.files.resources,
        tests = ctx.files.tests,
        min_api = ctx.attr.min_api,
    )
    return [DefaultInfo(files = depset([app.dex])), OutputGroupInfo(**output_groups(app))]

dexhone_optimize = rule(
    doc = "Optimizes a zip of dex files into NAME.zip. With Dexhone off, it passes its inputs on.",
    implementation = _dexhone_optimize_impl,
    attrs = toggle_attrs("") | {
        "src": attr.label(
            doc = "A zip with classes.dex, classes2.dex, ... Its other entries are carried over.",
            mandatory = True,
            allow_single_file = [".zip", ".jar"],
        ),
        "libs": attr.label_list(
            doc = "android.jar, and any other archives that the app runs against.",
            allow_files = True,
        ),
        "resources": attr.label_list(
            doc = "Native libraries, and archives of the app's other files, such as META-INF/services. What they name stays.",
            allow_files = True,
        ),
        "tests": attr.label_list(
            doc = "Jars or APKs of instrumentation tests and their libraries. What they use of the app stays.",
            allow_files = True,
        ),
        "mapping": attr.label(
            doc = "R8's mapping for `src`. NAME.map then takes its place.",
            allow_single_file = True,
        ),
        "metadata": attr.label(
            doc = "The r8.json or d8.json that describes `src`. NAME_metadata.json then takes its place.",
            allow_single_file = True,
        ),
        "seeds": attr.label(
            doc = "What R8 printed for -printseeds when it built `src`.",
            allow_single_file = True,
        ),
        "profile": attr.label(
            doc = "A baseline profile as text, in the names of `src`. NAME_profile.txt then takes its place.",
            allow_single_file = True,
        ),
        "min_api": attr.int(
            doc = "The oldest API level to run on. By default, the one that the dex was built for.",
        ),
    },
    toolchains = [TOOLCHAIN],
)
