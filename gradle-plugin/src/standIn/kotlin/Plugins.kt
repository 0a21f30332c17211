package standin

import com.android.build.api.AndroidPluginVersion
import com.android.build.api.dsl.SdkComponents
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
 * Stands in for a plugin of AGP's, on machines that cannot download it.
 *
 * The Gradle property `standIn.version` says which AGP it plays, and `standIn.without` names an
 * artifact for it to lack.
 */
abstract class AndroidPlugin(
    private val registerTasks: (Variant) -> Unit,
) : Plugin<Project> {
    override fun apply(project: Project) {
        project.pluginManager.apply("java-base")
        project.configurations.create("implementation")
        val android = project.extensions.create("android", Android::class.java, project)
        val components = Components(project)
        project.extensions.add(ApplicationAndroidComponentsExtension::class.java, "androidComponents", components)

        project.afterEvaluate {
            val variants = variantsOf(project, android)
            project.addRuntimeClasspaths(variants)
            // As in AGP, one variant gets both kinds of callback before the next is known.
            for (variant in variants) {
                components.builderCallbacks.forEach { it.execute(variant) }
                components.variantCallbacks.forEach { it.execute(variant.forCallbacks()) }
            }
            variants.forEach(registerTasks)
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

class ApplicationPlugin : AndroidPlugin({ ApplicationTasks(it).register() })

class DynamicFeaturePlugin : AndroidPlugin({ FeatureTasks(it).register() })

class TestPlugin : AndroidPlugin({ TestTasks(it).registerForModule() })

private class Components(
    private val project: Project,
) : ApplicationAndroidComponentsExtension,
    SdkComponents,
    VariantSelector {
    val builderCallbacks = mutableListOf<Action<ApplicationVariantBuilder>>()
    val variantCallbacks = mutableListOf<Action<ApplicationVariant>>()

    override val pluginVersion = project.agpVersion.run { AndroidPluginVersion(major, minor) }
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

fun Project.setting(name: String): String? {
    val key = "standIn.$name"
    return providers.gradleProperty(key).orNull ?: extensions.extraProperties.properties[key] as String?
}

val Project.agpVersion get() =
    (
        setting(
            "version",
        ) ?: "8.11"
    ).split('.').let { (major, minor) -> KotlinVersion(major.toInt(), minor.toInt()) }
