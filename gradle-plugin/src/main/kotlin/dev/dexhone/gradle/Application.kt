package dev.dexhone.gradle

import com.android.build.api.variant.ApplicationAndroidComponentsExtension
import com.android.build.api.variant.ApplicationVariant
import com.android.build.api.variant.ComponentIdentity
import org.gradle.api.Project
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.TaskProvider

private const val MIN_SDK = 21

/** Decides which variants of an app Dexhone runs on, and with what settings. */
internal class Application(
    private val project: Project,
    private val extension: DexhoneExtension,
) {
    private val components = project.extensions.getByType(ApplicationAndroidComponentsExtension::class.java)
    private val agpVersion by lazy { components.pluginVersion.run { KotlinVersion(major, minor) } }
    private val isAgpTooOld get() = agpVersion < KotlinVersion(8, 3)

    fun connect(isSwitchedOn: Boolean) {
        // Unlike `onVariants`, this also sees the variants that the build goes on to turn off.
        val declared = mutableListOf<ComponentIdentity>()
        components.beforeVariants(components.selector().all()) { declared += it }
        components.onVariants(components.selector().all()) { variant ->
            val folder = MappingFolder(project, variant)
            val levels = levelsOf(variant)
            if (isSwitchedOn && levels.strongest { it.enabled }.getOrElse(isOnByDefault(variant))) {
                val task = addTask(variant)
                task.refusing { connect(task, variant, levels) }
                folder.shareWith(task)
            }
        }
        // AGP calls both for one variant before it declares the next. It declares none in a build that has failed.
        project.afterEvaluate { if (isSwitchedOn && declared.isNotEmpty()) checkNames(declared) }
    }

    private fun isOnByDefault(variant: ApplicationVariant): Boolean {
        // Baseline profiles are recorded on these build types, and have to name the methods of the source.
        if (variant.buildType.orEmpty().startsWith("nonMinified")) return false
        return if (isAgpTooOld) variant.buildType != "debug" else !variant.debuggable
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

    /** The task as far as it needs nothing of AGP, which is enough for it to report a refusal. */
    private fun addTask(variant: ComponentIdentity): TaskProvider<DexhoneTask> {
        val build = project.layout.buildDirectory
        val task =
            project.tasks.register("dexhone${variant.taskSuffix}", DexhoneTask::class.java) { task ->
                task.description = "Optimizes the dex of ${variant.name}."
                task.minSdk.convention(MIN_SDK)
                task.dexOut.convention(build.dir("intermediates/dexhone/${variant.name}/dex"))
                task.jsonReport.set(build.file("reports/dexhone/${variant.name}.json"))
                task.htmlReport.set(build.file("reports/dexhone/${variant.name}.html"))
                task.libraryCache.set(project.gradle.gradleUserHomeDir.resolve("caches/dexhone"))
            }
        // A task that was refused has no part in the dex, and the app must not be packaged without it.
        val packagers = setOf("package${variant.taskSuffix}", "package${variant.taskSuffix}Bundle")
        project.tasks.configureEach { if (it.name in packagers) it.dependsOn(task) }
        return task
    }

    private fun connect(
        task: TaskProvider<DexhoneTask>,
        variant: ApplicationVariant,
        levels: List<DexhoneSettings>,
    ) {
        val agp = AgpInternals(variant, agpVersion)
        if (isAgpTooOld) throw DexhoneException("Dexhone does not work with ${agp.name}. Use 8.3 or later")
        val minSdk = variant.minSdk.apiLevel
        if (minSdk < MIN_SDK) {
            throw DexhoneException(
                "Dexhone cannot optimize ${variant.name}: its minSdk is $minSdk. " +
                    "Raise that to $MIN_SDK, or set `enabled = false` for it in the dexhone block",
            )
        }
        task.configure {
            it.goal.set(levels.strongest { level -> level.goal })
            it.maxDexSize.set(levels.strongest { level -> level.maxDexSize })
            it.maxDexDownloadSize.set(levels.strongest { level -> level.maxDexDownloadSize })
            it.baselineReport.set(levels.strongest { level -> level.baselineReport })
            it.maxGrowth.set(levels.strongest { level -> level.maxGrowth })
            for (level in levels.asReversed()) {
                it.exclusions.addAll(level.exclusions)
                it.passes.putAll(level.passes)
                it.extraRules.from(level.keepRules)
                it.testClasses.from(level.testClasses)
            }
            it.minSdk.set(minSdk)
            it.bootClasspath.from(components.sdkComponents.bootClasspath)
        }
        val splice = Splice(project, variant, task, agp)
        splice.connectEarly()
        project.afterEvaluate { task.refusing(splice::connectLate) }
    }
}

private fun <T : Any> List<DexhoneSettings>.strongest(setting: (DexhoneSettings) -> Provider<T>): Provider<T> =
    map(setting).reduce { stronger, weaker -> stronger.orElse(weaker) }

private val ComponentIdentity.flavors: List<String> get() = productFlavors.map { (_, flavor) -> flavor }

internal val ComponentIdentity.taskSuffix: String get() = name.replaceFirstChar(Char::uppercaseChar)

internal val ComponentIdentity.r8Name: String get() = "minify${taskSuffix}WithR8"
