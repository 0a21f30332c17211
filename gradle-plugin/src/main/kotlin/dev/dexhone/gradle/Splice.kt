package dev.dexhone.gradle

import com.android.build.api.artifact.Artifact
import com.android.build.api.variant.ApplicationVariant
import org.gradle.api.Project
import org.gradle.api.Task
import org.gradle.api.file.RegularFile
import org.gradle.api.tasks.TaskProvider

/** Puts a task between the dexer and all that reads its dex, mapping, profile and metadata. */
internal class Splice(
    private val project: Project,
    private val variant: ApplicationVariant,
    private val task: TaskProvider<DexhoneTask>,
    private val agp: AgpInternals,
) {
    private val r8Name = "minify${variant.taskSuffix}WithR8"

    fun connect() {
        use().wiredWith(DexhoneTask::dexIn, DexhoneTask::dexOut).toTransform(agp.dex())
        if (variant.isMinifyEnabled) {
            use().wiredWithFiles(DexhoneTask::mappingIn, DexhoneTask::mappingOut).toTransform(agp.mapping())
            // From AGP 8.7.
            agp.fileOrNull("R8_METADATA")?.let(::transformMetadata)
        }
        // AGP makes its tasks later. R8 transforms the profile too, and has to come first.
        project.afterEvaluate { connectToTasks() }
    }

    private fun connectToTasks() {
        val hasR8 = r8Name in project.tasks.names
        if (variant.isMinifyEnabled) {
            if (!hasR8) throw agp.lacks("the task $r8Name")
            task.configure { takeRules(it, project.tasks.getByName(r8Name)) }
        } else if (!hasR8) {
            // From AGP 8.8, if one task merges all the dex.
            agp.fileOrNull("D8_METADATA")?.takeIf { agp.read(it).isPresent }?.let(::transformMetadata)
        }
        if (!variant.debuggable) {
            val profile = agp.file(if (hasR8) "R8_ART_PROFILE" else "MERGED_ART_PROFILE")
            use().wiredWithFiles(DexhoneTask::profileIn, DexhoneTask::profileOut).toTransform(profile)
            if (hasR8) {
                task.configure { it.profileHasSourceNames.set(!agp.rewritesProfile(project.tasks.getByName(r8Name))) }
            }
        }
    }

    private fun takeRules(
        task: DexhoneTask,
        r8: Task,
    ) {
        if (!agp.obeysOnlyRules(r8)) return
        // With optimized resource shrinking, R8 never sees aapt's rules for the manifest and layouts.
        task.buildRules.from(agp.output(r8, "ProguardConfigurationOutput"), agp.read(agp.file("AAPT_PROGUARD_FILE")))
        task.seeds.from(agp.output(r8, "ProguardSeedsOutput"))
        task.dependsOn(r8, task.buildRules)
        // R8 keeps the providers of META-INF/services without a rule.
        task.javaResources.from(agp.output(r8, "OutputResources"))
    }

    private fun transformMetadata(type: Artifact.Single<RegularFile>) =
        use().wiredWithFiles(DexhoneTask::metadataIn, DexhoneTask::metadataOut).toTransform(type)

    private fun use() = variant.artifacts.use(task)
}
