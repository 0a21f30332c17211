"""rules_android's pipeline of steps. Each returns a named struct, which later steps get as an argument of that name."""

load("@rules_android//rules:java.bzl", "java")
load("@rules_android//rules:processing_pipeline.bzl", "processing_pipeline")

visibility("//...")

def run_steps(ctx, steps, finalize):
    """Runs a dict of steps, and returns the providers that `finalize` makes of their results."""
    java_package = java.resolve_package_from_label(ctx.label, ctx.attr.custom_package)
    pipeline = processing_pipeline.make_processing_pipeline(processors = steps, finalize = finalize)
    return processing_pipeline.run(ctx, java_package, pipeline)

def replace(value, **changes):
    """Returns a copy of a struct, with some fields changed or added."""
    return struct(**(fields(value) | changes))

def fields(value):
    """Returns a struct or a provider as a dict."""

    # Bazel 7 lists two methods among the fields.
    return {name: getattr(value, name) for name in dir(value) if name not in ("to_json", "to_proto")}
