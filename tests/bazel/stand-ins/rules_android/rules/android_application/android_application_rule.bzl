"""Of a bundle, only the base APK's entries and the metadata."""

load("//providers:providers.bzl", "AndroidFeatureModuleInfo", "AndroidOptimizationInfo", "ApkInfo", "ProguardMappingInfo")
load("//rules:utils.bzl", "shell")

def _bundle_impl(ctx):
    base, metadata = ctx.attr.base_module, {}
    if ProguardMappingInfo in base:
        metadata["com.android.tools.build.obfuscation/proguard.map"] = base[ProguardMappingInfo].proguard_mapping
    if AndroidOptimizationInfo in base:
        metadata["com.android.tools/r8.json"] = base[AndroidOptimizationInfo].r8_optimization_info
    copies = ["install -D {} $work/BUNDLE-METADATA/{}\n".format(file.path, name) for name, file in metadata.items()]
    zips, bundle, apk = ctx.file._zips, ctx.outputs.unsigned_aab, base[ApkInfo].unsigned_apk
    shell(ctx, "BuildBundle", [zips, apk] + metadata.values(), [bundle], "".join(copies) + '"$@" $work', [zips, bundle, apk])

_bundle = rule(
    implementation = _bundle_impl,
    attrs = {
        "base_module": attr.label(),
        "feature_modules": attr.label_list(providers = [AndroidFeatureModuleInfo]),
        "_zips": attr.label(default = "//tools:merge_zips.py", allow_single_file = True),
    },
    outputs = {"unsigned_aab": "%{name}_unsigned.aab"},
)

def android_application_macro(android_binary, name, feature_modules = None, **attrs):
    """Makes a bundle of an app that has feature modules, and an APK of any other."""
    android_binary(name = name + "_base" if feature_modules else name, **attrs)
    if feature_modules:
        _bundle(name = name, base_module = name + "_base", feature_modules = feature_modules)

android_feature_module = rule(
    implementation = lambda ctx: [AndroidFeatureModuleInfo(binary = ctx.attr.binary)],
    attrs = {"binary": attr.label(doc = "The android_binary that holds the module's native libraries.")},
)
