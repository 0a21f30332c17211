"""The steps of android_binary. As in rules_android:

- `proguard_specs` chooses between two dexing steps, whose results have different fields.
- R8 gets aapt2's rules, finds more inside the jar, and writes a mapping that no provider names.
- R8's zip holds the Java resources. Adding the desugared library drops them, so they then go beside it.
- The profile is compiled from what `bp_ctx` has, on the D8 path only.
- Native libraries come as single files and as zips, for each ABI.

`--define=desugar=1` stands for `--desugar_java8_libs`. `--define=after=0.7.3` stands for the later versions,
in which a provider has R8's metadata.
"""

load("@rules_java//java/common:java_info.bzl", "JavaInfo")
load("//providers:providers.bzl", "AndroidBinaryNativeLibsInfo", "AndroidDexInfo", "AndroidOptimizationInfo", "ApkInfo")
load("//rules:dex.bzl", "dex")
load("//rules:java.bzl", "java")
load("//rules:processing_pipeline.bzl", "ProviderInfo")
load("//rules:proguard.bzl", "proguard")
load("//rules:utils.bzl", "get_android_toolchain", "shell", "utils")

_QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx512m"

def _result(name, **fields):
    return ProviderInfo(name = name, value = struct(**fields))

def _declare(ctx, suffix):
    return ctx.actions.declare_file(ctx.label.name + suffix)

def _link_resources(ctx, **_steps):
    apk, rules = _declare(ctx, ".ap_"), _declare(ctx, "_aapt.pro")
    values = ctx.attr.manifest_values
    script = """
        for file in "${@:7}"; do aapt2 compile -o $work "$file"; done
        aapt2 link -o "$1" --proguard "$2" --manifest "$3" --rename-manifest-package "$4" \\
            --min-sdk-version "$5" --target-sdk-version "$6" \\
            -I /usr/share/android-framework-res/framework-res.apk $(find $work -type f | sort)"""
    arguments = [apk, rules, ctx.file.manifest, values["applicationId"], values["minSdkVersion"], values["targetSdkVersion"]]
    shell(ctx, "Aapt2", [ctx.file.manifest] + ctx.files.resource_files, [apk, rules], script, arguments + ctx.files.resource_files)
    return _result("packaged_resources_ctx", resources_apk = apk, resource_proguard_config = rules)

def _collect_native_libraries(ctx, **_steps):
    def by_abi(is_wanted):
        files = {abi: depset(transitive = [dep[DefaultInfo].files for dep in deps]) for abi, deps in ctx.split_attr.deps.items()}
        return {abi: depset([file for file in it.to_list() if is_wanted(file)]) for abi, it in files.items()}

    info = AndroidBinaryNativeLibsInfo(
        native_libs = by_abi(lambda file: ".so" in file.basename),
        transitive_native_libs_by_cpu_architecture = by_abi(lambda file: file.extension == "zip"),
    )
    return _result("native_libs_ctx", native_libs_info = info, providers = [info])

def _collect_jars(ctx, **_steps):
    jars = java.runtime_jars(utils.dedupe_split_attr(ctx.split_attr.deps))
    return _result("jvm_ctx", java_info = JavaInfo(transitive_runtime_jars = jars))

def _deploy_jar(ctx, jvm_ctx):
    """Whichever dexing step runs has to make this output."""
    libraries = jvm_ctx.java_info.transitive_runtime_jars.to_list()
    java.compile(ctx, ctx.outputs.deploy_jar, class_path = libraries, merged = libraries)
    return ctx.outputs.deploy_jar

def _collect_profile(ctx, **_steps):
    if ctx.files.proguard_specs:
        return _result("bp_ctx", baseline_profile_output = None)
    profiles = [file for file in ctx.files.deps if file.extension == "txt"]
    output = struct(baseline_profile = profiles[0] if profiles else None, startup_profile = None)
    return _result("bp_ctx", baseline_profile_output = output)

def _run_compiler(ctx, name, inputs, outputs, arguments):
    script = 'java {} -cp "$1" com.android.tools.r8.{} --lib "$2" --lib "$3" "${{@:4}}"'.format(_QUICK_JVM, name)
    tools = [ctx.file._r8, ctx.file._java_base, ctx.file._android_jar]
    shell(ctx, name, tools + inputs, outputs, script, tools + arguments)

def _d8(ctx, jvm_ctx, **_steps):
    if ctx.files.proguard_specs:
        return _result("dex_ctx", providers = [])
    jar, dexes = _deploy_jar(ctx, jvm_ctx), _declare(ctx, "_classes.dex.zip")
    _run_compiler(ctx, "D8", [jar], [dexes], ["--min-api", "23", "--output", dexes, jar])
    dex_info = AndroidDexInfo(deploy_jar = jar, final_classes_dex_zip = dexes, java_resource_jar = jar)
    return _result("dex_ctx", dex_info = dex_info, providers = [], implicit_outputs = [])

def _compile_profile(_ctx, bp_ctx, **_steps):
    # There is no profgen here, so the APK gets the text.
    output = bp_ctx.baseline_profile_output
    return _result("ap_ctx", profile = output and output.baseline_profile)

def _r8(ctx, jvm_ctx, packaged_resources_ctx, **_steps):
    if not ctx.files.proguard_specs:
        return _result("r8_ctx", providers = [])
    jar, dexes, mapping = _deploy_jar(ctx, jvm_ctx), _declare(ctx, "_dexes.zip"), _declare(ctx, "_proguard.map")
    specs = proguard.get_proguard_specs(ctx, packaged_resources_ctx.resource_proguard_config)
    arguments = ["--release", "--min-api", ctx.attr.manifest_values["minSdkVersion"], "--map-diagnostics", "info", "none"]
    for spec in specs:
        arguments += ["--pg-conf", spec]
    _run_compiler(ctx, "R8", [jar] + specs, [dexes, mapping], arguments + ["--output", dexes, "--pg-map-output", mapping, jar])

    final, resources = dexes, None
    if "desugar" in ctx.var:
        final, resources = _declare(ctx, "_final_dexes.zip"), dexes
        tools = get_android_toolchain(ctx)
        dex.append_desugar_dexes(ctx, final, dexes, tools.java8_legacy_dex.files.to_list(), tools.dex_zips_merger.files_to_run)
    dex_info = AndroidDexInfo(deploy_jar = jar, final_classes_dex_zip = final, java_resource_jar = resources)
    providers = [dex_info] + ([_describe(ctx, dexes)] if "after" in ctx.var else [])
    return _result("r8_ctx", final_classes_dex_zip = final, dex_info = dex_info, providers = providers)

def _describe(ctx, dexes):
    # The tests' R8 is too old to write its metadata.
    metadata = _declare(ctx, "_r8_optimization_info.json")
    script = """
        /usr/bin/python3 -m zipfile --extract "$1" $work
        printf '{"dexFiles":[{"checksum":"%.64s","startup":false}]}' "$(sha256sum < $work/classes.dex)" > "$2" """
    shell(ctx, "R8Metadata", [dexes], [metadata], script, [dexes, metadata])
    return AndroidOptimizationInfo(r8_optimization_info = metadata)

def _package(ctx, packaged_resources_ctx, dex_ctx, ap_ctx, r8_ctx, **_steps):
    dex_info = (r8_ctx if ctx.files.proguard_specs else dex_ctx).dex_info
    parts = [dex_info.final_classes_dex_zip, dex_info.java_resource_jar, packaged_resources_ctx.resources_apk, ap_ctx.profile]
    parts = [part for part in parts if part]
    unsigned, signed = ctx.outputs.unsigned_apk, ctx.outputs.signed_apk
    stored = ["--store=" + suffix for suffix in ctx.attr.nocompress_extensions + [".arsc"]]
    shell(ctx, "ApkBuilder", [ctx.file._zips] + parts, [unsigned], '"$@"', [ctx.file._zips, "--no-classes", unsigned] + parts + stored)
    script = """
        zipalign 4 "$1" $work/aligned.apk
        apksigner -JXX:TieredStopAtLevel=1 sign --ks "$2" --ks-pass pass:android --v4-signing-enabled false \\
            --out "$3" $work/aligned.apk"""
    shell(ctx, "ApkSigner", [unsigned, ctx.file._keystore], [signed], script, [unsigned, ctx.file._keystore, signed])
    return _result("apk_packaging_ctx", implicit_outputs = [unsigned, signed], providers = [ApkInfo(unsigned_apk = unsigned)])

PROCESSORS = dict(
    ResourceProcessor = _link_resources,
    NativeLibsProcessor = _collect_native_libraries,
    JvmProcessor = _collect_jars,
    BaselineProfilesProcessor = _collect_profile,
    DexProcessor = _d8,
    ArtProfileProcessor = _compile_profile,
    R8Processor = _r8,
    ApkPackagingProcessor = _package,
)

def finalize(_ctx, providers, implicit_outputs, output_groups, **_steps):
    return providers + [DefaultInfo(files = depset(implicit_outputs)), OutputGroupInfo(**output_groups)]
