package standin

import com.android.build.api.artifact.Artifact
import com.android.build.api.artifact.Artifacts
import com.android.build.api.artifact.CombiningOperationRequest
import com.android.build.api.artifact.InAndOutFileOperationRequest
import com.android.build.api.artifact.SingleArtifact
import com.android.build.api.artifact.TaskBasedOperation
import org.gradle.api.Project
import org.gradle.api.Task
import org.gradle.api.file.Directory
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.file.FileSystemLocationProperty
import org.gradle.api.file.RegularFile
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.TaskProvider
import java.io.File

/** What the analytics of AGP wrap the artifacts in. */
class AnalyticsEnabledArtifacts(
    val delegate: Artifacts,
) : Artifacts by delegate

/**
 * As in AGP, producers come first whenever they register, transformers follow in the order in which
 * they register, and consumers see the last.
 */
class ArtifactsImpl(
    private val project: Project,
    private val variant: String,
) : Artifacts {
    private inner class Chain {
        val first: RegularFileProperty = project.objects.fileProperty()
        val last: RegularFileProperty = project.objects.fileProperty().value(first)
        var current: Provider<RegularFile> = first
        var lastTransformer: String? = null
    }

    private val chains = mutableMapOf<Artifact<*>, Chain>()
    private val firstDex = project.objects.listProperty(Directory::class.java)
    private var currentDex: Provider<List<Directory>> = firstDex

    /** Only for use after the variant's callbacks have run. */
    val dex: Provider<List<Directory>> get() = currentDex

    fun get(type: Artifact.Single<RegularFile>): Provider<RegularFile> = chain(type).last

    fun produce(
        type: Artifact.Single<RegularFile>,
        file: File,
    ) = chain(type).first.set(file)

    fun <T : Task> produce(
        type: Artifact.Single<RegularFile>,
        task: TaskProvider<T>,
        output: (T) -> RegularFileProperty,
    ) {
        chain(type).first.set(task.flatMap(output))
        task.configure { output(it).set(location(type, it)) }
    }

    fun <T : Task> produceDex(
        task: TaskProvider<T>,
        output: (T) -> DirectoryProperty,
    ) {
        firstDex.add(task.flatMap(output))
        task.configure { output(it).set(intermediate("dex", it)) }
    }

    override fun <T : Task> use(taskProvider: TaskProvider<T>): TaskBasedOperation<T> = Operation(taskProvider)

    private inner class Operation<T : Task>(
        private val task: TaskProvider<T>,
    ) : TaskBasedOperation<T> {
        @Suppress("UNCHECKED_CAST")
        override fun <F : FileSystemLocation> wiredWith(
            taskInput: (T) -> ListProperty<F>,
            taskOutput: (T) -> FileSystemLocationProperty<F>,
        ) = object : CombiningOperationRequest<F> {
            override fun toTransform(type: Artifact.Multiple<F>) {
                val previous = currentDex as Provider<List<F>>
                val next = project.objects.listProperty(Directory::class.java)
                next.add(task.flatMap { taskOutput(it) as DirectoryProperty })
                currentDex = next
                task.configure {
                    taskInput(it).set(previous)
                    taskOutput(it).set(intermediate("dex", it))
                }
            }
        }

        override fun wiredWithFiles(
            taskInput: (T) -> RegularFileProperty,
            taskOutput: (T) -> RegularFileProperty,
        ) = object : InAndOutFileOperationRequest {
            override fun toTransform(type: Artifact.Single<RegularFile>) {
                val chain = chain(type)
                val previous = chain.current
                chain.current = task.flatMap(taskOutput)
                chain.last.set(chain.current)
                chain.lastTransformer = task.name
                task.configure {
                    taskInput(it).set(previous)
                    taskOutput(it).set(location(type, it))
                }
            }
        }
    }

    private fun chain(type: Artifact<*>) = chains.getOrPut(type) { Chain() }

    /** The last mapping is an output of the build, and those before it move aside. */
    private fun location(
        type: Artifact<*>,
        task: Task,
    ): File =
        when {
            type != SingleArtifact.OBFUSCATION_MAPPING_FILE -> intermediate(type.javaClass.simpleName, task).resolve("file.dat")
            chain(type).lastTransformer in listOf(null, task.name) -> project.file("build/outputs/mapping/$variant/mapping.txt")
            else -> intermediate("mapping", task).resolve("mapping.txt")
        }

    private fun intermediate(
        kind: String,
        task: Task,
    ) = project.file("build/intermediates/${kind.lowercase()}/$variant/${task.name}")
}
