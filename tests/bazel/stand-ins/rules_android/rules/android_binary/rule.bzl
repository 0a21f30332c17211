"""Makes a rule of attributes and steps."""

# Bazel guesses the toolchain of an action only if its rule has just one.
_OTHER_TOOLCHAIN = config_common.toolchain_type(Label("//tools:toolchain_type"), mandatory = False)

def make_rule(attrs, implementation, provides = [], additional_toolchains = []):
    return rule(
        attrs = attrs,
        implementation = implementation,
        provides = provides,
        toolchains = [_OTHER_TOOLCHAIN] + additional_toolchains,
        outputs = {"deploy_jar": "%{name}_deploy.jar", "unsigned_apk": "%{name}_unsigned.apk", "signed_apk": "%{name}.apk"},
    )

def sanitize_attrs(attrs):
    return attrs
