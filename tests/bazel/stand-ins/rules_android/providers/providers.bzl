"""The providers that Dexhone's rules return."""

AndroidDexInfo = provider(
    "The dex of an app.",
    fields = ["deploy_jar", "filtered_deploy_jar", "final_classes_dex_zip", "final_proguard_output_map", "java_resource_jar"],
)

ProguardMappingInfo = provider("The mapping for a bundle.", fields = ["proguard_mapping"])
