package dev.dexhone.gradle

import com.android.build.api.dsl.ApplicationExtension
import com.android.build.api.variant.ApplicationAndroidComponentsExtension
import com.android.build.api.variant.ApplicationVariant
import com.android.build.api.variant.ComponentIdentity
import org.gradle.api.Project
import org.gradle.api.provider.Provider

private const val MIN_SDK = 21

/** Decides which variants of an app Dexhone runs on, and with what settings. */
internal class Application(
    private val project: Project,
    private val extension: DexhoneExtension,
) {
    private val components = project.extensions.getByType(ApplicationAndroidComponentsExtension::class.java)
    private val agpVersion = components.pluginVersion.run { KotlinVersion(major, minor) }
    private val agpName = "the Android Gradle Plugin ${agpVersion.major}.${agpVersion.minor}"

    fun connect() {
        if (agpVersion < KotlinVersion(8, 3)) {
            throw DexhoneException("Dexhone does not work with $agpName. Use 8.3 or later")
        }
        // Unlike `onVariants`, this also sees the variants that the build goes on to turn off.
        val declared = mutableListOf<ComponentIdentity>()
        components.beforeVariants(components.selector().all()) { declared += it }
        components.onVariants(components.selector().all()) { variant ->
            val levels = levelsOf(variant)
            if (levels.strongest { it.enabled }.getOrElse(!variant.debuggable)) {
                checkSupported(variant)
                addTask(variant, levels)
            }
        }
        // AGP calls both for one variant before it declares the next. It declares none in a build that has failed.
        project.afterEvaluate { if (declared.isNotEmpty()) checkNames(declared) }
    }

    private fun checkNames(variants: List<ComponentIdentity>) {
        requireKnown("build type", extension.byBuildType.keys, variants.mapNotNull { it.buildType }.toSortedSet())
        requireKnown("flavor", extension.byFlavor.keys, variants.flatMap { it.flavors }.toSortedSet())
        requireKnown("variant", extension.byVariant.keys, variants.map { it.name }.toSortedSet())
    }

    /** The strongest first. As in AGP, a flavor of an earlier dimension overrides one of a later. */
    private fun levelsOf(variant: ComponentIdentity): List<DexhoneSettings> =
        listOfNotNull(extension.byVariant[variant.name]) +
            variant.flavors.mapNotNull { extension.byFlavor[it] } +
            listOfNotNull(extension.byBuildType[variant.buildType], extension)

    private fun checkSupported(variant: ApplicationVariant) {
        val refusal = "Dexhone cannot optimize ${variant.name}"
        val wayOut = "set `enabled = false` for it in the dexhone block"
        val features = project.extensions.getByType(ApplicationExtension::class.java).dynamicFeatures
        if (features.isNotEmpty()) {
            throw DexhoneException(
                "$refusal: the code of the dynamic features (${features.joinToString()}) is out of its sight. " +
                    "Run `dexhone optimize` on the finished bundle, and $wayOut",
            )
        }
        val minSdk = variant.minSdk.apiLevel
        if (minSdk < MIN_SDK) {
            throw DexhoneException("$refusal: its minSdk is $minSdk. Raise that to $MIN_SDK, or $wayOut")
        }
    }

    private fun addTask(
        variant: ApplicationVariant,
        levels: List<DexhoneSettings>,
    ) {
        val task =
            project.tasks.register("dexhone${variant.taskSuffix}", DexhoneTask::class.java) { task ->
                task.description = "Optimizes the dex of ${variant.name}."
                task.goal.set(levels.strongest { it.goal })
                task.maxDexSize.set(levels.strongest { it.maxDexSize })
                task.exclusions.set(levels.asReversed().flatMap { it.exclusions })
                levels.asReversed().forEach { task.passes.putAll(it.passes) }
                task.extraRules.from(levels.asReversed().map { it.keepRules })
                task.minSdk.set(variant.minSdk.apiLevel)
                task.bootClasspath.from(components.sdkComponents.bootClasspath)
                task.jsonReport.set(project.layout.buildDirectory.file("reports/dexhone/${variant.name}.json"))
                task.htmlReport.set(project.layout.buildDirectory.file("reports/dexhone/${variant.name}.html"))
                task.libraryCache.set(project.gradle.gradleUserHomeDir.resolve("caches/dexhone"))
            }
        Splice(project, variant, task, AgpInternals(variant, agpName)).connect()
    }
}

private fun <T : Any> List<DexhoneSettings>.strongest(setting: (DexhoneSettings) -> Provider<T>): Provider<T> =
    map(setting).reduce { stronger, weaker -> stronger.orElse(weaker) }

private val ComponentIdentity.flavors: List<String> get() = productFlavors.map { (_, flavor) -> flavor }

internal val ComponentIdentity.taskSuffix: String get() = name.replaceFirstChar(Char::uppercaseChar)
