"""Of a bundle, only the mapping that would go into it."""

load("//providers:providers.bzl", "ProguardMappingInfo")

def _bundle_impl(ctx):
    return [DefaultInfo(files = depset([ctx.attr.base_module[ProguardMappingInfo].proguard_mapping]))]

_bundle = rule(_bundle_impl, attrs = {"base_module": attr.label()})

def android_application_macro(android_binary, name, **attrs):
    android_binary(name = name + "_base", **attrs)
    _bundle(name = name, base_module = name + "_base")
