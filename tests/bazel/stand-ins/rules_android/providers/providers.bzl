"""The providers that Dexhone's rules read or return."""

AndroidBinaryNativeLibsInfo = provider(
    "By ABI, depsets of linked libraries and of the zips that come from AARs.",
    fields = ["native_libs", "transitive_native_libs_by_cpu_architecture"],
)

AndroidDexInfo = provider(
    "The dex of an app.",
    fields = ["deploy_jar", "filtered_deploy_jar", "final_classes_dex_zip", "final_proguard_output_map", "java_resource_jar"],
)

AndroidFeatureModuleInfo = provider("A module of a bundle, which has no dex.", fields = ["binary"])

AndroidOptimizationInfo = provider("The metadata for a bundle.", fields = ["r8_optimization_info"])

ApkInfo = provider("A packaged app.", fields = ["unsigned_apk"])

ProguardMappingInfo = provider("The mapping for a bundle.", fields = ["proguard_mapping"])
