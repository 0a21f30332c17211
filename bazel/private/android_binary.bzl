"""rules_android's android_binary, with Dexhone after each of its two ways to make dex.

That rule is a pipeline of steps. Each returns a named struct, which later steps get as an argument of
that name. A step here runs the stock one, and returns its struct with the new files in place of the old.
"""

load("@rules_android//providers:providers.bzl", "AndroidDexInfo", "ProguardMappingInfo")
load("@rules_android//rules:dex.bzl", "dex")
load("@rules_android//rules:java.bzl", "java")
load("@rules_android//rules:processing_pipeline.bzl", "ProviderInfo", "processing_pipeline")
load("@rules_android//rules:proguard.bzl", "proguard")
load("@rules_android//rules:utils.bzl", "get_android_sdk", "get_android_toolchain")
load("@rules_android//rules/android_binary:attrs.bzl", "ATTRS")
load("@rules_android//rules/android_binary:impl.bzl", "PROCESSORS", "finalize")
load("@rules_android//rules/android_binary:rule.bzl", "make_rule")
load(":action.bzl", "app_files", "optimize", "output_groups")
load(":toggles.bzl", "read_toggles", "toggle_attrs")
load(":toolchain.bzl", "TOOLCHAIN")

visibility("//...")

_PREFIX = "dexhone_"

def _d8_step(ctx, **steps):
    stock = PROCESSORS["DexProcessor"](ctx, **steps)
    dex_info = getattr(stock.value, "dex_info", None)
    if not dex_info:
        return stock

    # An app that is not minified has no complete rules and no mapping, so its classes and lines stay.
    profiles = steps["bp_ctx"].baseline_profile_output
    before = app_files(dex_info.final_classes_dex_zip, profile = profiles and profiles.baseline_profile)
    app = _optimize(ctx, read_toggles(ctx, _PREFIX), before, keep_rules = [])
    return _with_dex(stock, app, final_classes_dex_zip = app.dex)

def _profile_step(ctx, **steps):
    app = getattr(steps["dex_ctx"], "dexhone", None)
    if app and app.profile:
        profiles = _replace(steps["bp_ctx"].baseline_profile_output, baseline_profile = app.profile)
        steps["bp_ctx"] = _replace(steps["bp_ctx"], baseline_profile_output = profiles)
    return PROCESSORS["ArtProfileProcessor"](ctx, **steps)

def _r8_step(ctx, **steps):
    stock = PROCESSORS["R8Processor"](ctx, **steps)
    dex_info = getattr(stock.value, "dex_info", None)
    if not dex_info:
        return stock

    # With library desugaring, the final zip has lost META-INF/services, which says what must stay.
    # R8's own zip is then the resource jar. Its mapping is in no provider, but can be declared again.
    is_desugared = dex_info.java_resource_jar != None
    before = app_files(
        dex = dex_info.java_resource_jar if is_desugared else dex_info.final_classes_dex_zip,
        mapping = ctx.actions.declare_file(ctx.label.name + "_proguard.map"),
    )
    toggles = read_toggles(ctx, _PREFIX)
    if not toggles.enabled:
        return _with_dex(stock, before)

    rules = proguard.get_proguard_specs(ctx, steps["packaged_resources_ctx"].resource_proguard_config)
    rules = rules + [_embedded_rules(ctx, dex_info.deploy_jar)] + toggles.keep_rules
    app = _optimize(ctx, toggles, before, rules)
    return _with_dex(
        stock,
        app,
        final_classes_dex_zip = _append_desugared_library(ctx, app.dex) if is_desugared else app.dex,
        java_resource_jar = app.dex if is_desugared else None,
    )

def _optimize(ctx, toggles, app, keep_rules):
    libs = [get_android_sdk(ctx).android_jar]
    return optimize(ctx, ctx.label.name + "_dexhone", toggles, app, libs, keep_rules)

def _embedded_rules(ctx, jar):
    """R8 obeys the rules under a jar's META-INF, even when rules_android does not pass them to it."""
    rules = ctx.actions.declare_file(ctx.label.name + "_dexhone_embedded.pro")
    ctx.actions.run(
        executable = get_android_toolchain(ctx).jar_embedded_proguard_extractor.files_to_run,
        arguments = [ctx.actions.args().add("--input_jar", jar).add("--output_proguard_file", rules)],
        inputs = [jar],
        outputs = [rules],
        mnemonic = "EmbeddedKeepRules",
        progress_message = "Collecting the libraries' keep rules of %{label}",
        toolchain = None,
    )
    return rules

def _append_desugared_library(ctx, dex_zip):
    tools = get_android_toolchain(ctx)
    output = ctx.actions.declare_file(ctx.label.name + "_dexhone_final.zip")
    dex.append_desugar_dexes(
        ctx,
        output = output,
        input = dex_zip,
        dexes = tools.java8_legacy_dex.files.to_list(),
        dex_zips_merger = tools.dex_zips_merger.files_to_run,
    )
    return output

def _with_dex(stock, app, **dex_info_changes):
    """Returns a dexing step's result with a changed AndroidDexInfo, and with the outputs of `app`."""
    old = stock.value
    dex_info = AndroidDexInfo(**(_fields(old.dex_info) | dex_info_changes))
    providers = [dex_info if provider == old.dex_info else provider for provider in old.providers]
    outputs = getattr(old, "implicit_outputs", []) + app.reports
    if app.mapping:
        # android_application puts this provider's file into the bundle.
        providers = providers + [ProguardMappingInfo(proguard_mapping = app.mapping)]
        outputs = outputs + [app.mapping]
    return ProviderInfo(
        name = stock.name,
        value = _replace(
            old,
            dexhone = app,
            dex_info = dex_info,
            final_classes_dex_zip = dex_info.final_classes_dex_zip,
            providers = providers,
            implicit_outputs = outputs,
            output_groups = getattr(old, "output_groups", {}) | output_groups(app),
        ),
    )

def _replace(value, **changes):
    return struct(**(_fields(value) | changes))

def _fields(value):
    # Bazel 7 lists two methods among the fields.
    return {name: getattr(value, name) for name in dir(value) if name not in ("to_json", "to_proto")}

_PIPELINE = processing_pipeline.make_processing_pipeline(
    processors = processing_pipeline.replace(
        PROCESSORS,
        DexProcessor = _d8_step,
        ArtProfileProcessor = _profile_step,
        R8Processor = _r8_step,
    ),
    finalize = finalize,
)

def _android_binary_impl(ctx):
    java_package = java.resolve_package_from_label(ctx.label, ctx.attr.custom_package)
    return processing_pipeline.run(ctx, java_package, _PIPELINE)

# Aspects, IDEs and mobile-install know the rule by this name.
android_binary = make_rule(
    attrs = ATTRS | toggle_attrs(_PREFIX),
    implementation = _android_binary_impl,
    additional_toolchains = [TOOLCHAIN],
)
