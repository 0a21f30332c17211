package dev.dexhone.gradle

import com.android.build.api.variant.ComponentIdentity
import org.gradle.api.DefaultTask
import org.gradle.api.Project
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ListProperty
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.LocalState
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.OutputFiles
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskAction
import org.gradle.api.tasks.TaskProvider
import org.gradle.work.DisableCachingByDefault
import java.io.File

private val MAPPINGS = listOf("mapping.txt", "mapping.prt")
private val REPORTS = listOf("configuration.txt", "missing_rules.txt", "resources.txt", "seeds.txt", "usage.txt")

/**
 * Keeps `build/outputs/mapping/VARIANT` true, whether Dexhone is on for the variant or off.
 *
 * AGP moves R8's mapping aside for Dexhone's, and through 9.0 R8's reports move with it.
 */
internal class MappingFolder(
    private val project: Project,
    private val variant: ComponentIdentity,
) {
    private val folder = project.layout.buildDirectory.dir("outputs/mapping/${variant.name}")

    private val clear =
        project.tasks.register("clear${variant.taskSuffix}MappingFolder", ClearMappingFolder::class.java) { task ->
            task.description = "Deletes the mappings and R8's reports of ${variant.name} when other tasks take them over."
            task.files.from((MAPPINGS + REPORTS).map { name -> folder.map { it.file(name) } })
            task.record.set(project.layout.buildDirectory.file("intermediates/dexhone/${variant.name}/mapping-folder.txt"))
        }

    init {
        project.tasks.configureEach { if (it.name == variant.r8Name) it.dependsOn(clear) }
    }

    fun shareWith(dexhone: TaskProvider<DexhoneTask>) {
        // Plain paths, which bring no dependency: R8 writes missing_rules.txt when it fails.
        val moved = project.provider(::movedByR8)
        val copy =
            project.tasks.register("copy${variant.taskSuffix}R8Reports", CopyR8Reports::class.java) { task ->
                task.description = "Puts R8's reports on ${variant.name} beside Dexhone's mapping."
                task.reports.from(moved.map { files -> files.filter { it.name in REPORTS } })
                task.folder.set(folder)
                task.dependsOn(clear)
            }
        clear.configure { task ->
            task.takenOver.set(moved.map { files -> files.map(File::getName).sorted() })
            // After a build that wrote them elsewhere, Gradle no longer knows these as R8's.
            task.files.from(moved)
        }
        project.tasks.configureEach { if (it.name == variant.r8Name) it.finalizedBy(copy) }
        dexhone.configure { it.dependsOn(clear).mustRunAfter(copy) }
    }

    private fun movedByR8(): List<File> {
        val r8 = project.tasks.findByName(variant.r8Name) ?: return emptyList()
        return r8.outputs.files.files
            .filter { it.name in MAPPINGS + REPORTS && it.parentFile != folder.get().asFile }
    }
}

/** Without it, a file that no task writes any more would stay, and Gradle would not cache a task that finds another's output in its place. */
@DisableCachingByDefault(because = "It only deletes files")
abstract class ClearMappingFolder : DefaultTask() {
    /** The files that R8 leaves to Dexhone's tasks. This task runs when they change. */
    @get:Input
    abstract val takenOver: ListProperty<String>

    /** They are declared so that Gradle looks at them anew. */
    @get:LocalState
    abstract val files: ConfigurableFileCollection

    @get:OutputFile
    abstract val record: RegularFileProperty

    @TaskAction
    fun clear() {
        files.forEach(File::delete)
        record.get().asFile.writeText(takenOver.get().joinToString("\n"))
    }
}

/** It is no part of [DexhoneTask], whose cache key must not have the absolute paths that the reports have. */
@DisableCachingByDefault(because = "It only copies files")
abstract class CopyR8Reports : DefaultTask() {
    @get:[InputFiles PathSensitive(PathSensitivity.NAME_ONLY)]
    abstract val reports: ConfigurableFileCollection

    @get:Internal
    abstract val folder: DirectoryProperty

    @get:OutputFiles
    val copies: Map<String, File> get() = reports.associate { it.name to folder.get().asFile.resolve(it.name) }

    @TaskAction
    fun copy() {
        for (report in reports) {
            val copy = copies.getValue(report.name)
            if (report.exists()) report.copyTo(copy, overwrite = true) else copy.delete()
        }
    }
}
