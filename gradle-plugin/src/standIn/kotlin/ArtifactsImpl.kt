package standin

import com.android.build.api.artifact.Artifact
import com.android.build.api.artifact.Artifacts
import com.android.build.api.artifact.CombiningOperationRequest
import com.android.build.api.artifact.InAndOutDirectoryOperationRequest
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
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.TaskProvider
import java.io.File
import java.lang.reflect.ParameterizedType

/**
 * As in AGP, producers come first whenever they register, transformers follow in the order in which
 * they register, and consumers see the last.
 */
@Suppress("UNCHECKED_CAST")
class ArtifactsImpl(
    private val project: Project,
    private val variant: String,
) : Artifacts {
    private inner class Chain<F : FileSystemLocation>(
        type: Artifact<F>,
    ) {
        private val isDirectory = Directory::class.java in (type.javaClass.genericSuperclass as ParameterizedType).actualTypeArguments

        private fun property() = (if (isDirectory) project.objects.directoryProperty() else project.objects.fileProperty()) as Property<F>

        val first = property()
        val last = property().value(first)
        var current: Provider<F> = first
        var lastTransformer: String? = null
        var hasListeners = false
    }

    private val chains = mutableMapOf<Artifact<*>, Chain<*>>()
    private val firstDex = project.objects.listProperty(Directory::class.java)
    private var currentDex: Provider<List<Directory>> = firstDex

    val dex: Provider<List<Directory>> get() = currentDex

    fun <F : FileSystemLocation> get(type: Artifact.Single<F>): Provider<F> = chain(type).last

    /** Listeners, such as Sentry's, follow the task that is the last at this time, and would miss a later one. */
    fun bindListeners(type: Artifact.Single<*>) {
        chain(type).hasListeners = true
    }

    fun <F : FileSystemLocation> produce(
        type: Artifact.Single<F>,
        source: Provider<F>,
    ) = chain(type).first.set(source)

    fun <F : FileSystemLocation, T : Task> produce(
        type: Artifact.Single<F>,
        task: TaskProvider<T>,
        output: (T) -> FileSystemLocationProperty<F>,
    ) {
        produce(type, task.flatMap(output))
        task.configure { place(type, it, output(it)) }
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
            override fun toTransform(type: Artifact.Single<RegularFile>) = transform(type, taskInput, taskOutput)
        }

        override fun wiredWithDirectories(
            taskInput: (T) -> DirectoryProperty,
            taskOutput: (T) -> DirectoryProperty,
        ) = object : InAndOutDirectoryOperationRequest<T> {
            override fun toTransform(type: Artifact.Single<Directory>) = transform(type, taskInput, taskOutput)
        }

        private fun <F : FileSystemLocation> transform(
            type: Artifact.Single<F>,
            taskInput: (T) -> FileSystemLocationProperty<F>,
            taskOutput: (T) -> FileSystemLocationProperty<F>,
        ) {
            val chain = chain(type)
            check(!chain.hasListeners) { "${task.name} transforms ${type.javaClass.simpleName} too late for its listeners" }
            val previous = chain.current
            chain.current = task.flatMap(taskOutput)
            chain.last.set(chain.current)
            chain.lastTransformer = task.name
            task.configure {
                taskInput(it).set(previous)
                place(type, it, taskOutput(it))
            }
        }
    }

    private fun <F : FileSystemLocation> chain(type: Artifact<F>) = chains.getOrPut(type) { Chain(type) } as Chain<F>

    /** The last mapping is an output of the build, and those before it move aside. */
    private fun place(
        type: Artifact<*>,
        task: Task,
        output: FileSystemLocationProperty<*>,
    ) {
        val name = (type as? SingleArtifact<*>)?.fileName
        output.set(
            when {
                output is DirectoryProperty -> intermediate(type.javaClass.simpleName, task)
                name == null -> intermediate(type.javaClass.simpleName, task).resolve("file.dat")
                chain(type).lastTransformer in listOf(null, task.name) -> mappingFolder.resolve(name)
                else -> intermediate("mapping", task).resolve(name)
            },
        )
    }

    val mappingFolder: File = project.file("build/outputs/mapping/$variant")

    private fun intermediate(
        kind: String,
        task: Task,
    ) = project.file("build/intermediates/${kind.lowercase()}/$variant/${task.name}")
}
