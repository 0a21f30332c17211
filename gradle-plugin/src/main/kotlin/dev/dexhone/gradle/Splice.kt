package dev.dexhone.gradle

import com.android.build.api.artifact.Artifact
import com.android.build.api.dsl.ApplicationExtension
import com.android.build.api.variant.ApplicationVariant
import org.gradle.api.Project
import org.gradle.api.artifacts.type.ArtifactTypeDefinition.ARTIFACT_TYPE_ATTRIBUTE
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.Directory
import org.gradle.api.file.RegularFile
import org.gradle.api.tasks.TaskProvider

/** Puts a task between the dexer and all that reads its dex, mappings, profile and metadata. */
internal class Splice(
    private val project: Project,
    private val variant: ApplicationVariant,
    private val task: TaskProvider<DexhoneTask>,
    private val agp: AgpInternals,
) {
    private val isMinified = agp.isMinified()

    /** The features that R8 compiles with the base. Without R8 each dexes itself, and is left as it is. */
    private val features = if (isMinified) project.extensions.getByType(ApplicationExtension::class.java).dynamicFeatures else emptySet()

    /** For `onVariants`. Right after those callbacks, AGP binds the mapping's listeners to its last transformer. */
    fun connectEarly() {
        transformDex()
        if (!isMinified) return
        val mapping = agp.artifact<RegularFile>("OBFUSCATION_MAPPING_FILE")
        use().wiredWithFiles(DexhoneTask::mappingIn, DexhoneTask::mappingOut).toTransform(mapping)
        // From AGP 9.0.
        agp.artifactOrNull<RegularFile>("OBFUSCATION_MAPPING_PARTITION_FILE")?.let {
            use().wiredWithFiles(DexhoneTask::partitionedMappingIn, DexhoneTask::partitionedMappingOut).toTransform(it)
        }
    }

    /** For when AGP has made its tasks. R8 transforms the profile too, and has to come first. */
    fun connectLate() {
        // An experimental property of AGP 8 can have turned R8 on since.
        val hasR8 = variant.r8Name in project.tasks.names
        if (isMinified) {
            if (!hasR8) throw agp.lacks("the task ${variant.r8Name}")
            val inputs = KeepInputs(project, variant, agp, features)
            task.configure { it.refusing { inputs.giveTo(it) } }
        }
        task.configure { it.refusing { nameOwners(it, hasR8) } }
        // R8's is there from AGP 8.7. D8's is from 8.8, if one task merges all the dex.
        val metadata = if (hasR8) "R8_METADATA" else "D8_METADATA"
        agp.artifactOrNull<RegularFile>(metadata)?.takeIf { hasR8 || agp.read(metadata).isPresent }?.let(::transformMetadata)
        if (!variant.debuggable) transformProfile(hasR8)
        if (features.isNotEmpty()) showFeaturesToL8()
    }

    private fun nameOwners(
        task: DexhoneTask,
        hasR8: Boolean,
    ) {
        val classpath = project.configurations.getByName("${variant.name}RuntimeClasspath")
        val jars = classpath.incoming.artifactView { it.attributes.attribute(ARTIFACT_TYPE_ATTRIBUTE, "android-classes-jar") }.artifacts
        task.libraries.set(jars)
        task.ownedClasses.from(jars.artifactFiles)
        if (hasR8) task.ownedClasses.from(agp.property(project.tasks.getByName(variant.r8Name), "Classes"))
    }

    private fun transformDex() {
        // Through AGP 8.8, a base that has features has an artifact of its own.
        val base = agp.artifactOrNull<Directory>("BASE_DEX")
        if (base != null && features.isNotEmpty()) {
            use().wiredWithDirectories(DexhoneTask::baseDexIn, DexhoneTask::dexOut).toTransform(base)
        } else {
            val dex = agp.dex()
            use().wiredWith(DexhoneTask::dexIn, DexhoneTask::dexOut).toTransform(dex)
        }
        if (features.isNotEmpty()) {
            val dex = agp.artifact<Directory>("FEATURE_DEX")
            use().wiredWithDirectories(DexhoneTask::featuresIn, DexhoneTask::featuresOut).toTransform(dex)
        }
    }

    private fun transformMetadata(type: Artifact.Single<RegularFile>) =
        use().wiredWithFiles(DexhoneTask::metadataIn, DexhoneTask::metadataOut).toTransform(type)

    private fun transformProfile(hasR8: Boolean) {
        val profile = agp.artifact<RegularFile>(if (hasR8) "R8_ART_PROFILE" else "MERGED_ART_PROFILE")
        use().wiredWithFiles(DexhoneTask::profileIn, DexhoneTask::profileOut).toTransform(profile)
        if (hasR8) task.configure { it.profileHasSourceNames.set(!agp.rewritesProfile(project.tasks.getByName(variant.r8Name))) }
    }

    /**
     * L8 keeps as much of the desugared library as the dex uses, but AGP shows it the features as D8
     * compiled them. It would miss a call that has been inlined from the base into a feature.
     */
    private fun showFeaturesToL8() {
        val l8 = project.tasks.findByName("l8DexDesugarLib${variant.taskSuffix}") ?: return
        (agp.property(l8, "DexFiles") as ConfigurableFileCollection).setFrom(task.flatMap { it.dexOut }, agp.read("FEATURE_DEX"))
    }

    /** AGP fails the build over a request that is left unfinished, so look the artifact up before this. */
    private fun use() = variant.artifacts.use(task)
}
