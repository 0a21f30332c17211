package com.android.build.api.variant

import com.android.build.api.AndroidPluginVersion
import com.android.build.api.artifact.Artifacts
import com.android.build.api.dsl.SdkComponents
import org.gradle.api.Action

interface ApplicationAndroidComponentsExtension {
    val pluginVersion: AndroidPluginVersion
    val sdkComponents: SdkComponents

    fun selector(): VariantSelector

    fun beforeVariants(
        selector: VariantSelector,
        callback: Action<ApplicationVariantBuilder>,
    )

    fun onVariants(
        selector: VariantSelector,
        callback: Action<ApplicationVariant>,
    )
}

interface VariantSelector {
    fun all(): VariantSelector
}

interface ComponentIdentity {
    val name: String
    val buildType: String?

    /** Each is a dimension and a flavor, in the order of `flavorDimensions`. */
    val productFlavors: List<Pair<String, String>>
}

interface ApplicationVariantBuilder : ComponentIdentity

interface ApplicationVariant : ComponentIdentity {
    val artifacts: Artifacts
    val debuggable: Boolean
    val isMinifyEnabled: Boolean
    val minSdk: AndroidVersion
}

interface AndroidVersion {
    val apiLevel: Int
}
