"""`maven.install`, without versions and without the artifacts' own dependencies."""

_ALIAS = 'alias(name = "{0}", actual = "@jars//:{0}.jar", visibility = ["//visibility:public"])\n'

def _artifacts_impl(ctx):
    names = [it.rpartition(":")[0].replace(".", "_").replace(":", "_") for it in ctx.attr.artifacts]
    ctx.file("BUILD.bazel", "".join([_ALIAS.format(name) for name in names]))

_artifacts = repository_rule(_artifacts_impl, attrs = {"artifacts": attr.string_list()})

def _maven_impl(ctx):
    for install in ctx.modules[0].tags.install:
        _artifacts(name = install.name, artifacts = install.artifacts)

maven = module_extension(
    _maven_impl,
    tag_classes = {"install": tag_class({"name": attr.string(), "artifacts": attr.string_list()})},
)
