"""The code outside an app's dex that uses it by name: native libraries and instrumentation tests."""

load("@rules_android//providers:providers.bzl", "AndroidBinaryNativeLibsInfo", "AndroidFeatureModuleInfo")
load("@rules_android//rules:android_split_transition.bzl", "android_split_transition")
load("@rules_android//rules:utils.bzl", "utils")
load("@rules_java//java/common:java_info.bzl", "JavaInfo")

visibility("//...")

CALLER_ATTRS = {
    "dexhone_feature_modules": attr.label_list(
        doc = "The feature modules of the bundle whose base this is. `android_application` sets it.",
        providers = [AndroidFeatureModuleInfo],
    ),
    "dexhone_tests": attr.label_list(
        doc = "The libraries of instrumentation tests. What they use of a minified app stays.",
        providers = [JavaInfo],
        # That of `deps`, so that a library which both have is one target.
        cfg = android_split_transition,
    ),
}

def native_libraries(ctx, steps):
    """Lists the native code of the app and of its feature modules, for every ABI.

    Args:
      ctx: The context of a rule that has `CALLER_ATTRS`.
      steps: The results of the steps so far.

    Returns:
      The `.so` files, and the zips in which AARs bring theirs.
    """
    features = [module[AndroidFeatureModuleInfo].binary for module in ctx.attr.dexhone_feature_modules]
    infos = [steps["native_libs_ctx"].native_libs_info] + [binary[AndroidBinaryNativeLibsInfo] for binary in features]
    linked = depset(transitive = [it for info in infos for it in info.native_libs.values()])
    zipped = depset(transitive = [it for info in infos for it in info.transitive_native_libs_by_cpu_architecture.values()])

    # The command takes any other name, such as libz.so.1, for an archive. Android installs no such library.
    return [file for file in linked.to_list() if file.extension == "so"] + zipped.to_list()

def test_jars(ctx, steps):
    """Lists the code of `dexhone_tests` that is not the app's own.

    Args:
      ctx: The context of a rule that has `CALLER_ATTRS`.
      steps: The results of the steps so far.

    Returns:
      The jars.
    """
    tests = utils.dedupe_split_attr(ctx.split_attr.dexhone_tests)
    jars = depset(transitive = [test[JavaInfo].transitive_runtime_jars for test in tests]).to_list()
    in_app = {jar: None for jar in steps["jvm_ctx"].java_info.transitive_runtime_jars.to_list()}
    return [jar for jar in jars if jar not in in_app]
