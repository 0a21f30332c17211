"""The one action that runs the command."""

load(":toolchain.bzl", "TOOLCHAIN_TYPE", "get_command")

visibility("//...")

def optimize(ctx, stem, toggles, app, libs, keep_rules, seeds = None, resources = [], tests = [], jars = depset(), min_api = None, names = {}):
    """Registers the action, if the toggles say so.

    Args:
      ctx: The rule's context.
      stem: What the outputs' names start with.
      toggles: The result of `read_toggles`.
      app: The inputs, from `app_files`. A mapping, a profile or metadata among them is rewritten.
      libs: The jars that the app runs against.
      keep_rules: All of the app's rules. Without any, every class and member stays.
      seeds: R8's list of what those rules kept.
      resources: Native libraries, and archives of the app's other files that are not in its zip.
      tests: The code of instrumentation tests. What it uses of the app stays.
      jars: A depset of the app's jars, by whose targets the report adds up the bytes.
      min_api: The oldest API level to run on, if not the one that the dex declares.
      names: Names for the outputs `mapping` and `metadata`, in place of those that start with `stem`.

    Returns:
      The outputs, as from `app_files`, or `app` itself if Dexhone is off.
    """
    if not toggles.enabled:
        return app

    declare = ctx.actions.declare_file
    out = app_files(
        dex = declare(stem + ".zip"),
        mapping = declare(names.get("mapping", stem + ".map")) if app.mapping else None,
        profile = declare(stem + "_profile.txt") if app.profile else None,
        metadata = declare(names.get("metadata", stem + "_metadata.json")) if app.metadata else None,
        reports = [declare(stem + ".json"), declare(stem + ".html")],
    )

    if not seeds:
        keep_rules = [_apart_from_seeds(ctx, stem, index, file) for index, file in enumerate(keep_rules)]

    # A value is joined to its flag, so that none can be taken for another flag.
    args = ctx.actions.args().add("optimize").add("--no-times")
    for flag, value in {
        "--output=%s": out.dex,
        "--mapping-in=%s": app.mapping,
        "--mapping-out=%s": out.mapping,
        "--profile-in=%s": app.profile,
        "--profile-out=%s": out.profile,
        "--metadata-in=%s": app.metadata,
        "--metadata-out=%s": out.metadata,
        "--seeds=%s": seeds,
        "--min-api=%s": min_api,
        "--goal=%s": toggles.goal,
        "--max-dex-size=%s": toggles.max_dex_size,
        "--max-download-size=%s": toggles.max_dex_download_size,
        "--baseline-report=%s": toggles.baseline_report,
        "--max-growth=%s": toggles.max_growth,
    }.items():
        if value:
            args.add(value, format = flag)
    args.add_all(out.reports, format_each = "--report=%s")
    args.add("--hermetic")
    args.add_all(libs, format_each = "--lib=%s")
    args.add_all(keep_rules, format_each = "--keep-rules=%s")
    args.add_all(resources, format_each = "--resources=%s")
    args.add_all(tests, format_each = "--tests=%s")
    args.add_all(toggles.disable, format_each = "--disable=%s")
    args.add_all(toggles.only, format_each = "--only=%s")
    args.add_all(toggles.exclude, format_each = "--exclude=%s")

    owners = ctx.actions.args().use_param_file("--owners=%s", use_always = True).set_param_file_format("multiline")
    owners.add_all(jars, map_each = _owner_line)
    files = _present([app.dex, app.mapping, app.profile, app.metadata, seeds, toggles.baseline_report]) + libs + keep_rules + resources + tests

    ctx.actions.run(
        executable = get_command(ctx),
        arguments = [args, owners, ctx.actions.args().add("--", app.dex)],
        inputs = depset(files, transitive = [jars]),
        outputs = _present([out.dex, out.mapping, out.profile, out.metadata]) + out.reports,
        mnemonic = "Dexhone",
        progress_message = "Optimizing the dex of %{label}",
        toolchain = TOOLCHAIN_TYPE,
    )
    return out

def _owner_line(jar):
    return "{}={}".format(str(jar.owner).lstrip("@").removesuffix("_before_dexhone"), jar.path)

def _apart_from_seeds(ctx, stem, index, rules):
    """The command reads a seeds.txt beside a configuration.txt. Without a sandbox, that could be a stale one."""
    if rules.basename != "configuration.txt":
        return rules
    link = ctx.actions.declare_file("{}_rules/{}/{}".format(stem, index, rules.basename))
    ctx.actions.symlink(output = link, target_file = rules)
    return link

def app_files(dex, mapping = None, profile = None, metadata = None, reports = []):
    """Returns a struct of a zip of dex files, and of those files that describe it."""
    return struct(dex = dex, mapping = mapping, profile = profile, metadata = metadata, reports = reports)

def output_groups(app):
    """Returns a dict of groups. All exist with Dexhone off too, so one command suits every variant."""
    return {
        "dexhone_mapping": depset(_present([app.mapping])),
        "dexhone_metadata": depset(_present([app.metadata])),
        "dexhone_profile": depset(_present([app.profile])),
        "dexhone_report": depset(app.reports),
    }

def _present(files):
    return [file for file in files if file]
