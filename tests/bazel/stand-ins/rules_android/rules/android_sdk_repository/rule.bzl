"""The repository of the SDK. It is empty, since the tools are those of the system."""

_empty = repository_rule(lambda ctx: ctx.file("BUILD.bazel"))

android_sdk_repository_extension = module_extension(lambda _ctx: _empty(name = "androidsdk"))
