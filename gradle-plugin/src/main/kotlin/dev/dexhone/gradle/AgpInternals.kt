package dev.dexhone.gradle

import com.android.build.api.artifact.Artifact
import com.android.build.api.variant.ApplicationVariant
import org.gradle.api.Project
import org.gradle.api.Task
import org.gradle.api.file.Directory
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.provider.Provider

private const val PUBLIC = "com.android.build.api.artifact"
private const val SCOPE = "com.android.build.gradle.internal.scope"

/** All that is reached by reflection. No public artifact of AGP's holds dex or the merged rules. */
@Suppress("UNCHECKED_CAST")
internal class AgpInternals(
    private val variant: ApplicationVariant,
    private val version: KotlinVersion,
) {
    val name = "the Android Gradle Plugin ${version.major}.${version.minor}"

    /** `optimization { enable = true }` runs R8, and leaves the public flag false. */
    fun isMinified(): Boolean {
        // From 8.9 to 8.13, `minifiedEnabled` locks the experimental properties, which later callbacks still set.
        val flag = if (version.major >= 9) "MinifiedEnabled" else "ApplicationOptimizationEnabled"
        return variant.isMinifyEnabled || variant.unwrapped().callGetter("OptimizationCreationConfig")?.callGetter(flag) == true
    }

    fun dex() = (instance("$SCOPE.InternalMultipleArtifactType", "DEX") ?: throw lacks("the artifact DEX")) as Artifact.Multiple<Directory>

    fun <T : FileSystemLocation> artifact(name: String) = artifactOrNull<T>(name) ?: throw lacks("the artifact $name")

    fun <T : FileSystemLocation> artifactOrNull(name: String) =
        (instance("$PUBLIC.SingleArtifact", name) ?: instance("$SCOPE.InternalArtifactType", name)) as Artifact.Single<T>?

    /** The final version of an artifact. The public `get` takes only public ones. */
    fun read(name: String): Provider<*> {
        val artifacts = variant.artifacts.unwrapped()
        val parameters = listOf(Artifact.Single::class.java)
        val get = artifacts.javaClass.methods.find { it.name == "get" && it.parameterTypes.asList() == parameters }
        return (get ?: throw lacks("a way to read artifacts")).invoke(artifacts, artifact<FileSystemLocation>(name)) as Provider<*>
    }

    fun property(
        task: Task,
        name: String,
    ): Any = task.callGetter(name) ?: throw lacks("get$name() on ${task.name}")

    /** Whether the code of a `com.android.test` module is loaded with that of `app`. A self-instrumenting one has its own process. */
    fun runsInProcessOf(
        tests: Project,
        app: Project,
    ): Boolean {
        val android = tests.extensions.getByName("android")
        val target = android.callGetter("TargetProjectPath") as String? ?: return false
        val properties = android.callGetter("ExperimentalProperties") as Map<*, *>?
        return tests.findProject(target) == app && !properties?.get("android.experimental.self-instrumenting").toString().toBoolean()
    }

    fun rewritesProfile(r8: Task) = r8.callGetter("ArtProfileRewriting").value() != false

    /** False if R8 is also told to spare code by switches, of which its rules show nothing. */
    fun obeysOnlyRules(r8: Task) = !skipsAStep(r8) && !shrinksOnlySomePackages(r8)

    private fun skipsAStep(r8: Task): Boolean {
        val parameters = r8.callGetter("ToolParameters") ?: r8
        return listOf("DisableTreeShaking", "DisableMinification").any { parameters.callGetter(it).value() == true }
    }

    private fun shrinksOnlySomePackages(r8: Task): Boolean {
        if ((r8.callGetter("PackageList") as Provider<*>?)?.isPresent == true) return true
        // Its name varies: it is a flag in some versions, and an optional configuration in others.
        val getters = r8.javaClass.methods.filter { it.name.startsWith("getPartialShrinking") && it.parameterCount == 0 }
        if (getters.mapNotNull { it.invoke(r8).value() }.all { it == false }) return false
        val packages = r8.callGetter("GradualShrinkingPackages").value() as? Set<*>
        return packages == null || "**" !in packages
    }

    fun lacks(what: String) =
        DexhoneException("Dexhone needs $what, which $name lacks. Update Dexhone, or build with -Pdexhone.enabled=false")

    private fun instance(
        owner: String,
        name: String,
    ): Any? =
        try {
            Class.forName("$owner$$name", true, variant.javaClass.classLoader).getField("INSTANCE").get(null)
        } catch (_: ClassNotFoundException) {
            null
        }
}

/** With analytics on, a variant and its artifacts are in wrappers. */
private fun Any.unwrapped(): Any = generateSequence(this) { it.callGetter("Delegate") }.last()

/** Null if there is no such getter. */
private fun Any.callGetter(name: String): Any? = javaClass.methods.find { it.name == "get$name" && it.parameterCount == 0 }?.invoke(this)

private fun Any?.value(): Any? = if (this is Provider<*>) orNull else this
