// What the plugin calls of AGP's public API, so that it builds without Google's repository.
//
// At run time AGP's own classes take the place of these. So each name, each erased signature, and
// class against interface must be AGP's. A method may be on a subtype of the one that declares it.
package com.android.build.api.artifact

import org.gradle.api.Task
import org.gradle.api.file.Directory
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.file.FileSystemLocationProperty
import org.gradle.api.file.RegularFile
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ListProperty
import org.gradle.api.tasks.TaskProvider

abstract class Artifact<T : FileSystemLocation> {
    abstract class Single<T : FileSystemLocation> : Artifact<T>()

    abstract class Multiple<T : FileSystemLocation> : Artifact<T>()
}

interface Artifacts {
    fun <T : Task> use(taskProvider: TaskProvider<T>): TaskBasedOperation<T>
}

interface TaskBasedOperation<T : Task> {
    fun <F : FileSystemLocation> wiredWith(
        taskInput: (T) -> ListProperty<F>,
        taskOutput: (T) -> FileSystemLocationProperty<F>,
    ): CombiningOperationRequest<F>

    fun wiredWithFiles(
        taskInput: (T) -> RegularFileProperty,
        taskOutput: (T) -> RegularFileProperty,
    ): InAndOutFileOperationRequest

    fun wiredWithDirectories(
        taskInput: (T) -> DirectoryProperty,
        taskOutput: (T) -> DirectoryProperty,
    ): InAndOutDirectoryOperationRequest<T>
}

// AGP gives each `toTransform` a second bound, `Transformable`. It is erased, and never tested.
interface CombiningOperationRequest<F : FileSystemLocation> {
    fun toTransform(type: Artifact.Multiple<F>)
}

interface InAndOutFileOperationRequest {
    fun toTransform(type: Artifact.Single<RegularFile>)
}

interface InAndOutDirectoryOperationRequest<T : Task> {
    fun toTransform(type: Artifact.Single<Directory>)
}
