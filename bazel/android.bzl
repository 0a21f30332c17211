"""Drop-in replacements for rules_android's android_binary and android_application."""

load("@rules_android//rules/android_application:android_application_rule.bzl", "android_application_macro")
load("@rules_android//rules/android_binary:rule.bzl", "sanitize_attrs")
load("//private:android_binary.bzl", "PREFIX", _android_binary = "android_binary")
load("//private:before_dexhone.bzl", "before_dexhone")

def android_binary(name, dexhone_enabled = None, **attrs):
    """Builds an APK as rules_android does, and runs Dexhone on its dex.

    Args:
      name: The target's name.
      dexhone_enabled: Whether to run Dexhone. By default, only with `-c opt`.
      **attrs: The other `dexhone_` attributes, and all those of rules_android's rule.
    """
    if dexhone_enabled == None:
        dexhone_enabled = select({
            Label("//private:not_debuggable"): True,
            "//conditions:default": False,
        })

    # rules_android reads these to name its outputs. A select() counts as true.
    attrs["$package_name"] = native.package_name()
    attrs["$generate_proguard_outputs"] = bool(attrs.get("proguard_specs"))
    attrs["$generate_art_profile_outputs"] = attrs.get("generate_art_profile") not in (False, 0)
    attrs = sanitize_attrs(attrs)

    if attrs.get("proguard_specs"):
        attrs["dexhone_r8"] = name + "_before_dexhone"
        stock_attrs = {key: value for key, value in attrs.items() if not key.startswith(PREFIX)}
        hidden = {"tags": depset(["manual"] + list(attrs.get("tags") or [])).to_list(), "visibility": ["//visibility:private"]}
        before_dexhone(name = attrs["dexhone_r8"], **(stock_attrs | hidden))
    _android_binary(name = name, dexhone_enabled = dexhone_enabled, **attrs)

def android_application(name, **attrs):
    """Builds an app bundle as rules_android does, with `android_binary` above as its base.

    Args:
      name: The target's name.
      **attrs: The `dexhone_` attributes, and all those of rules_android's rule.
    """
    android_application_macro(android_binary, name = name, dexhone_feature_modules = attrs.get("feature_modules"), **attrs)
