"""rules_android's android_binary, with Dexhone after each of its two ways to make dex.

A step here takes the result of the stock one, and returns it with the new files in place of the old.
"""

load("@rules_android//providers:providers.bzl", "AndroidDexInfo", "AndroidOptimizationInfo", "ProguardMappingInfo")
load("@rules_android//rules:dex.bzl", "dex")
load("@rules_android//rules:processing_pipeline.bzl", "ProviderInfo", "processing_pipeline")
load("@rules_android//rules:utils.bzl", "get_android_sdk", "get_android_toolchain")
load("@rules_android//rules/android_binary:attrs.bzl", "ATTRS")
load("@rules_android//rules/android_binary:impl.bzl", "PROCESSORS", "finalize")
load("@rules_android//rules/android_binary:rule.bzl", "make_rule")
load(":action.bzl", "app_files", "optimize", "output_groups")
load(":before_dexhone.bzl", "MAPPING_SUFFIX", "R8Info", "r8_mapping")
load(":callers.bzl", "CALLER_ATTRS", "native_libraries", "test_jars")
load(":pipeline.bzl", "fields", "replace", "run_steps")
load(":toggles.bzl", "read_toggles", "toggle_attrs")
load(":toolchain.bzl", "TOOLCHAIN")

visibility("//...")

PREFIX = "dexhone_"

def _d8_step(ctx, **steps):
    stock = PROCESSORS["DexProcessor"](ctx, **steps)
    dex_info = getattr(stock.value, "dex_info", None)
    if not dex_info:
        return stock

    # An app that is not minified has no complete rules and no mapping, so its classes and lines stay.
    profiles = steps["bp_ctx"].baseline_profile_output
    before = app_files(dex_info.final_classes_dex_zip, profile = profiles and profiles.baseline_profile)
    app = _optimize(ctx, read_toggles(ctx, PREFIX), before, keep_rules = [], jars = steps["jvm_ctx"].java_info.transitive_runtime_jars)
    return ProviderInfo(name = stock.name, value = _with_dex(stock.value, app, final_classes_dex_zip = app.dex))

def _profile_step(ctx, **steps):
    app = getattr(steps["dex_ctx"], "dexhone", None)
    if app and app.profile:
        profiles = replace(steps["bp_ctx"].baseline_profile_output, baseline_profile = app.profile)
        steps["bp_ctx"] = replace(steps["bp_ctx"], baseline_profile_output = profiles)
    return PROCESSORS["ArtProfileProcessor"](ctx, **steps)

def _r8_step(ctx, **steps):
    toggles = read_toggles(ctx, PREFIX)
    r8 = ctx.attr.dexhone_r8[R8Info] if ctx.attr.dexhone_r8 else None
    if toggles.enabled and r8 and r8.mapping:
        return ProviderInfo(name = "r8_ctx", value = _optimize_after_r8(ctx, toggles, r8, steps))

    stock = PROCESSORS["R8Processor"](ctx, **steps)
    if not getattr(stock.value, "dex_info", None):
        return stock
    return ProviderInfo(name = stock.name, value = _with_dex(stock.value, _files_of_r8(stock.value, r8_mapping(ctx))))

def _files_of_r8(result, mapping):
    # With library desugaring, the final zip has lost META-INF/services, which says what must stay.
    # R8's own zip is then the resource jar.
    dex_zip = result.dex_info.java_resource_jar or result.dex_info.final_classes_dex_zip
    metadata = [provider.r8_optimization_info for provider in result.providers if _has_metadata(provider)]
    return app_files(dex_zip, mapping, metadata = metadata[0] if metadata else None)

def _has_metadata(provider):
    """rules_android has R8 write its metadata only after version 0.7.3."""
    return hasattr(provider, "r8_optimization_info")

def _optimize_after_r8(ctx, toggles, r8, steps):
    name, dex_info = ctx.label.name, r8.result.dex_info
    app = _optimize(
        ctx,
        toggles,
        _files_of_r8(r8.result, r8.mapping),
        keep_rules = r8.rules + [_embedded_rules(ctx, dex_info.deploy_jar)] + toggles.keep_rules,
        resources = native_libraries(ctx, steps),
        tests = test_jars(ctx, steps),
        jars = r8.jars,
        # The action that makes the dex writes these itself, so no build leaves older ones beside a new APK.
        names = {"mapping": name + MAPPING_SUFFIX, "metadata": name + "_r8_optimization_info.json"},
    )
    ctx.actions.symlink(output = ctx.outputs.deploy_jar, target_file = dex_info.deploy_jar)
    mapping_link = ctx.actions.declare_file(name + "_dexhone.map")
    ctx.actions.symlink(output = mapping_link, target_file = app.mapping)

    is_desugared = dex_info.java_resource_jar != None
    return _with_dex(
        replace(r8.result, implicit_outputs = [app.mapping]),
        replace(app, mapping = mapping_link),
        final_classes_dex_zip = _append_desugared_library(ctx, app.dex) if is_desugared else app.dex,
        java_resource_jar = app.dex if is_desugared else None,
    )

def _optimize(ctx, toggles, app, **inputs):
    return optimize(ctx, ctx.label.name + "_dexhone", toggles, app, libs = [get_android_sdk(ctx).android_jar], **inputs)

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

def _with_dex(result, app, **dex_info_changes):
    """Returns a dexing step's struct with a changed AndroidDexInfo, and with the outputs of `app`."""
    dex_info = AndroidDexInfo(**(fields(result.dex_info) | dex_info_changes))
    providers = [dex_info if provider == result.dex_info else provider for provider in result.providers]
    outputs = getattr(result, "implicit_outputs", []) + app.reports

    # android_application puts the files of these two providers into the bundle.
    if app.mapping:
        providers.append(ProguardMappingInfo(proguard_mapping = app.mapping))
        outputs.append(app.mapping)
    if app.metadata:
        metadata = AndroidOptimizationInfo(r8_optimization_info = app.metadata)
        providers = [metadata if _has_metadata(provider) else provider for provider in providers]
    return replace(
        result,
        dexhone = app,
        dex_info = dex_info,
        final_classes_dex_zip = dex_info.final_classes_dex_zip,
        providers = providers,
        implicit_outputs = outputs,
        output_groups = getattr(result, "output_groups", {}) | output_groups(app),
    )

_STEPS = processing_pipeline.replace(
    PROCESSORS,
    DexProcessor = _d8_step,
    ArtProfileProcessor = _profile_step,
    R8Processor = _r8_step,
)

def _android_binary_impl(ctx):
    return run_steps(ctx, _STEPS, finalize)

# Aspects, IDEs and mobile-install know the rule by this name.
android_binary = make_rule(
    attrs = ATTRS | toggle_attrs(PREFIX) | CALLER_ATTRS | {
        "dexhone_r8": attr.label(doc = "The target that runs R8. The macro sets it.", providers = [R8Info]),
    },
    implementation = _android_binary_impl,
    additional_toolchains = [TOOLCHAIN],
)
