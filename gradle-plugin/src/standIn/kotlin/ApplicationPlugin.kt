package standin

import com.android.build.api.AndroidPluginVersion
import com.android.build.api.artifact.Artifacts
import com.android.build.api.dsl.SdkComponents
import com.android.build.api.variant.AndroidVersion
import com.android.build.api.variant.ApplicationAndroidComponentsExtension
import com.android.build.api.variant.ApplicationVariant
import com.android.build.api.variant.ApplicationVariantBuilder
import com.android.build.api.variant.VariantSelector
import org.gradle.api.Action
import org.gradle.api.Plugin
import org.gradle.api.Project
import org.gradle.api.file.RegularFile
import org.gradle.api.provider.Provider

/**
 * Stands in for `com.android.application`, on machines that cannot download it.
 *
 * Gradle properties change its ways: `standIn.version`, `standIn.analytics`,
 * `standIn.partialShrinking` and `standIn.profileRewriting`.
 */
class ApplicationPlugin : Plugin<Project> {
    override fun apply(project: Project) {
        project.pluginManager.apply("java-base")
        project.configurations.create("implementation")
        val android = project.extensions.create("android", Android::class.java, project)
        val components = Components(project)
        project.extensions.add(ApplicationAndroidComponentsExtension::class.java, "androidComponents", components)

        project.afterEvaluate {
            val variants = variantsOf(project, android)
            // As in AGP, one variant gets both kinds of callback before the next is known.
            for (variant in variants) {
                components.builderCallbacks.forEach { it.execute(variant) }
                components.variantCallbacks.forEach { it.execute(variant) }
            }
            variants.forEach { VariantTasks(project, android, it).register() }
        }
    }

    private fun variantsOf(
        project: Project,
        android: Android,
    ): List<Variant> {
        val combinations =
            android.flavorDimensions.fold(listOf(emptyList<Flavor>())) { prefixes, dimension ->
                prefixes.flatMap { prefix -> android.productFlavors.filter { it.dimension == dimension }.map { prefix + it } }
            }
        return combinations.flatMap { flavors -> android.buildTypes.map { Variant(project, android, it, flavors) } }
    }
}

class Variant(
    project: Project,
    android: Android,
    val type: BuildType,
    val flavors: List<Flavor>,
) : ApplicationVariant,
    ApplicationVariantBuilder {
    val suffix = (flavors.map { it.name } + type.name).joinToString("") { it.replaceFirstChar(Char::uppercaseChar) }
    override val name = suffix.replaceFirstChar(Char::lowercaseChar)
    override val buildType = type.name
    override val productFlavors = flavors.map { it.dimension to it.name }
    override val debuggable = type.isDebuggable
    override val isMinifyEnabled = type.isMinifyEnabled
    override val minSdk =
        object : AndroidVersion {
            override val apiLevel = android.defaultConfig.minSdk
        }
    val storage = ArtifactsImpl(project, name)
    override val artifacts: Artifacts = if (project.setting("analytics") == "true") AnalyticsEnabledArtifacts(storage) else storage
}

private class Components(
    private val project: Project,
) : ApplicationAndroidComponentsExtension,
    SdkComponents,
    VariantSelector {
    val builderCallbacks = mutableListOf<Action<ApplicationVariantBuilder>>()
    val variantCallbacks = mutableListOf<Action<ApplicationVariant>>()

    override val pluginVersion =
        (project.setting("version") ?: "8.11").split('.').let { (major, minor) -> AndroidPluginVersion(major.toInt(), minor.toInt()) }
    override val sdkComponents get() = this
    override val bootClasspath: Provider<List<RegularFile>>
        get() = project.provider { listOf(project.layout.projectDirectory.file(project.setting("androidJar")!!)) }

    override fun selector() = this

    override fun all() = this

    override fun beforeVariants(
        selector: VariantSelector,
        callback: Action<ApplicationVariantBuilder>,
    ) {
        builderCallbacks += callback
    }

    override fun onVariants(
        selector: VariantSelector,
        callback: Action<ApplicationVariant>,
    ) {
        variantCallbacks += callback
    }
}

fun Project.setting(name: String) = findProperty("standIn.$name") as String?
