package dev.dexhone.gradle

import com.android.build.api.variant.ApplicationVariant
import org.gradle.api.Project
import org.gradle.api.Task
import org.gradle.api.configuration.BuildFeatures
import org.gradle.util.GradleVersion
import java.util.concurrent.Callable
import javax.inject.Inject

/** Finds what tells Dexhone which classes and members of a minified variant have to stay. */
internal class KeepInputs(
    private val project: Project,
    private val variant: ApplicationVariant,
    private val agp: AgpInternals,
    private val features: Set<String>,
) {
    fun giveTo(task: DexhoneTask) {
        val r8 = project.tasks.getByName(variant.r8Name)
        if (!agp.obeysOnlyRules(r8)) return
        // With optimized resource shrinking, R8 never sees aapt's rules for the manifest and layouts.
        val aaptRules = agp.read(if (features.isEmpty()) "AAPT_PROGUARD_FILE" else "MERGED_AAPT_PROGUARD_FILE")
        task.buildRules.from(agp.property(r8, "ProguardConfigurationOutput"), aaptRules)
        task.seeds.from(agp.property(r8, "ProguardSeedsOutput"))
        task.dependsOn(r8, task.buildRules)

        // R8 keeps the providers of META-INF/services without a rule.
        task.javaResources.from(agp.property(r8, "OutputResources"))
        if (features.isNotEmpty()) {
            val jars = project.files(agp.read("FEATURE_SHRUNK_JAVA_RES")).asFileTree
            task.javaResources.from(jars)
        }
        task.nativeLibraries.from(agp.read("MERGED_NATIVE_LIBS"), Callable(::nativeLibrariesOfFeatures))
        task.testClasses.from(Callable(::testClasses))
    }

    /** A feature publishes them only in its part of the bundle, which is made of Dexhone's output. */
    private fun nativeLibrariesOfFeatures(): List<Task> =
        if (features.isEmpty() || areProjectsIsolated()) emptyList() else features.mapNotNull { taskOf(it, "merge", "NativeLibs") }

    /** The input of the tests' own R8. That task waits for Dexhone's mapping, but its classes do not. */
    private fun testClasses(): List<Any> {
        val own = project.tasks.findByName("minify${variant.taskSuffix}AndroidTestWithR8")
        val others = if (areProjectsIsolated()) emptyList() else testModules().mapNotNull { taskOf(it.path, "minify", "WithR8") }
        return (listOfNotNull(own) + others).map { agp.property(it, "Classes") }
    }

    private fun testModules(): List<Project> =
        project.rootProject.subprojects.filter {
            // With configuration on demand, the look for a task configures the module. The dex must not depend on what else is built.
            project.tasks.findByPath("${it.path}:help")
            it.pluginManager.hasPlugin("com.android.test") && agp.runsInProcessOf(it, project)
        }

    /** Another module's task for this variant, or for its build type if the module has no flavors. */
    private fun taskOf(
        module: String,
        prefix: String,
        suffix: String,
    ): Task? =
        listOfNotNull(variant.name, variant.buildType).firstNotNullOfOrNull {
            project.tasks.findByPath("$module:$prefix${it.replaceFirstChar(Char::uppercaseChar)}$suffix")
        }

    /** If so, Gradle forbids a look at another module's tasks. */
    private fun areProjectsIsolated(): Boolean {
        if (GradleVersion.current() < GradleVersion.version("8.5")) return false
        val services = project.objects.newInstance(Services::class.java)
        return services.features.isolatedProjects.active
            .get()
    }

    internal interface Services {
        @get:Inject
        val features: BuildFeatures
    }
}
