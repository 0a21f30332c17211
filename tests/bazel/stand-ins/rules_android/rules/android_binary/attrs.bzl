"""The attributes that the sample and the tests use."""

load("//rules:android_split_transition.bzl", "android_split_transition")

def _file(label):
    return attr.label(default = label, allow_single_file = True)

ATTRS = {
    "srcs": attr.label_list(allow_files = [".java"]),
    # A text file stands for a library's baseline profile, a zip for an AAR's native libraries, and
    # a shared library for a cc_library.
    "deps": attr.label_list(allow_files = True, cfg = android_split_transition),
    "custom_package": attr.string(),
    "manifest": attr.label(allow_single_file = True),
    "manifest_values": attr.string_dict(),
    "nocompress_extensions": attr.string_list(),
    "proguard_specs": attr.label_list(allow_files = True),
    "resource_files": attr.label_list(allow_files = True),
    "_package_name": attr.string(),
    "_generate_proguard_outputs": attr.bool(),
    "_generate_art_profile_outputs": attr.bool(),
    # With this, each action has to say which toolchain its tool is from.
    "_use_auto_exec_groups": attr.bool(default = True),
    "_android_jar": _file("@jars//:android.jar"),
    "_desugared_library": _file("//tools:desugared_library.zip"),
    "_java_base": _file("@jars//:java-base.jar"),
    "_keystore": _file("//tools:debug.keystore"),
    "_r8": _file("@jars//:r8.jar"),
    "_rule_extractor": _file("//tools:extract_rules.py"),
    "_zips": _file("//tools:merge_zips.py"),
}
