"""The target that runs R8 for an app on which Dexhone is on.

rules_android names R8's mapping and metadata after the target that runs R8, and release scripts pick
them up by those names. With R8 in a target of its own, the app's names are free for files that fit its APK.
"""

load("@rules_android//rules:proguard.bzl", "proguard")
load("@rules_android//rules/android_binary:attrs.bzl", "ATTRS")
load("@rules_android//rules/android_binary:impl.bzl", "PROCESSORS")
load("@rules_android//rules/android_binary:rule.bzl", "make_rule")
load(":pipeline.bzl", "run_steps")

visibility("//...")

R8Info = provider(
    "A run of R8.",
    fields = {
        "result": "The struct of rules_android's R8 step. It has no `dex_info` if the app is not minified.",
        "mapping": "R8's mapping.",
        "rules": "The files of rules that R8 was given.",
        "jars": "The jars of the app and its libraries.",
    },
)

MAPPING_SUFFIX = "_proguard.map"

def r8_mapping(ctx):
    """Returns the mapping of this target's R8 step. It is in no provider, but can be declared again."""
    return ctx.actions.declare_file(ctx.label.name + MAPPING_SUFFIX)

def _finalize(ctx, r8_ctx, jvm_ctx, packaged_resources_ctx, **_steps):
    if not getattr(r8_ctx, "dex_info", None):
        return [R8Info(result = r8_ctx, mapping = None, rules = [], jars = None)]
    rules = proguard.get_proguard_specs(ctx, packaged_resources_ctx.resource_proguard_config)
    return [R8Info(result = r8_ctx, mapping = r8_mapping(ctx), rules = rules, jars = jvm_ctx.java_info.transitive_runtime_jars)]

def _before_dexhone_impl(ctx):
    # Of these steps' actions, Bazel runs only R8 and those that make its inputs.
    return run_steps(ctx, PROCESSORS, _finalize)

before_dexhone = make_rule(attrs = ATTRS, implementation = _before_dexhone_impl, provides = [R8Info])
