package dev.dexhone.gradle

import com.android.build.api.artifact.Artifact
import com.android.build.api.variant.ApplicationVariant
import org.gradle.api.Task
import org.gradle.api.file.Directory
import org.gradle.api.file.RegularFile
import org.gradle.api.provider.Provider

private const val PUBLIC = "com.android.build.api.artifact"
private const val SCOPE = "com.android.build.gradle.internal.scope"

/** All that is reached by reflection. No public artifact of AGP's holds dex or the merged rules. */
@Suppress("UNCHECKED_CAST")
internal class AgpInternals(
    private val variant: ApplicationVariant,
    private val agpName: String,
) {
    fun dex() = artifact("$SCOPE.InternalMultipleArtifactType", "DEX") as Artifact.Multiple<Directory>

    fun mapping() = artifact("$PUBLIC.SingleArtifact", "OBFUSCATION_MAPPING_FILE") as Artifact.Single<RegularFile>

    fun file(name: String) = fileOrNull(name) ?: throw lacks("the artifact $name")

    fun fileOrNull(name: String) = instance("$SCOPE.InternalArtifactType", name) as Artifact.Single<RegularFile>?

    /** The final version of an artifact. The public `get` takes only public ones. */
    fun read(type: Artifact.Single<RegularFile>): Provider<*> {
        // With analytics on, the artifacts are in a wrapper.
        val artifacts = generateSequence<Any>(variant.artifacts) { it.callGetter("Delegate") }.last()
        val parameters = listOf(Artifact.Single::class.java)
        val get = artifacts.javaClass.methods.find { it.name == "get" && it.parameterTypes.asList() == parameters }
        return (get ?: throw lacks("a way to read artifacts")).invoke(artifacts, type) as Provider<*>
    }

    fun output(
        r8: Task,
        name: String,
    ): Any = r8.callGetter(name) ?: throw lacks("get$name() on ${r8.name}")

    fun rewritesProfile(r8: Task) = r8.callGetter("ArtProfileRewriting").value() != false

    /** False if R8 is also told to spare code by switches, of which its rules show nothing. */
    fun obeysOnlyRules(r8: Task) = !skipsAStep(r8) && !shrinksOnlySomePackages(r8)

    private fun skipsAStep(r8: Task): Boolean {
        val parameters = r8.callGetter("ToolParameters") ?: r8
        return listOf("DisableTreeShaking", "DisableMinification").any { parameters.callGetter(it).value() == true }
    }

    private fun shrinksOnlySomePackages(r8: Task): Boolean {
        // Its name varies: it is a flag in some versions, and an optional configuration in others.
        val getters = r8.javaClass.methods.filter { it.name.startsWith("getPartialShrinking") && it.parameterCount == 0 }
        if (getters.mapNotNull { it.invoke(r8).value() }.all { it == false }) return false
        val packages = r8.callGetter("GradualShrinkingPackages").value() as? Set<*>
        return packages == null || "**" !in packages
    }

    fun lacks(what: String) =
        DexhoneException(
            "Dexhone needs $what, which $agpName lacks. Update Dexhone, or build with -Pdexhone.enabled=false",
        )

    private fun artifact(
        owner: String,
        name: String,
    ): Any = instance(owner, name) ?: throw lacks("the artifact $name")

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

/** Null if there is no such getter. */
private fun Any.callGetter(name: String): Any? = javaClass.methods.find { it.name == "get$name" && it.parameterCount == 0 }?.invoke(this)

private fun Any?.value(): Any? = if (this is Provider<*>) orNull else this
