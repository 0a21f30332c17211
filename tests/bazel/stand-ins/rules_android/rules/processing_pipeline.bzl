"""Runs steps in order. Each sees the results of those before it."""

ProviderInfo = provider("The result of a step.", fields = ["name", "value"])

def _run(ctx, java_package, pipeline):
    steps = {"java_package": java_package, "providers": [], "implicit_outputs": [], "output_groups": {}}
    for step in pipeline.processors.values():
        result = step(ctx, **steps)
        steps[result.name] = result.value
        steps["providers"] += getattr(result.value, "providers", [])
        steps["implicit_outputs"] += getattr(result.value, "implicit_outputs", [])
        steps["output_groups"] = dict(steps["output_groups"], **getattr(result.value, "output_groups", {}))
    return pipeline.finalize(ctx, **steps)

processing_pipeline = struct(
    make_processing_pipeline = struct,
    replace = lambda processors, **steps: processors | steps,
    run = _run,
)
