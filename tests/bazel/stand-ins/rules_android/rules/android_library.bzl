"""A library of Java sources."""

load("@rules_java//java/common:java_info.bzl", "JavaInfo")
load(":java.bzl", "java")

def _android_library_impl(ctx):
    jar = ctx.actions.declare_file("lib%s.jar" % ctx.label.name)
    libraries = java.runtime_jars(ctx.attr.deps)
    java.compile(ctx, jar, class_path = libraries.to_list())
    return [JavaInfo(transitive_runtime_jars = depset([jar], transitive = [libraries]))]

android_library = rule(
    implementation = _android_library_impl,
    attrs = {
        "srcs": attr.label_list(allow_files = [".java"]),
        "deps": attr.label_list(providers = [JavaInfo]),
        "_android_jar": attr.label(default = "@jars//:android.jar", allow_single_file = True),
        "_zips": attr.label(default = "//tools:merge_zips.py", allow_single_file = True),
    },
)
