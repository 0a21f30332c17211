@file:Suppress("ktlint:standard:class-naming")

package com.android.build.api.artifact

import org.gradle.api.file.Directory
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.file.RegularFile

sealed class SingleArtifact<T : FileSystemLocation>(
    /** Set if the last version is in `build/outputs/mapping`. */
    val fileName: String? = null,
) : Artifact.Single<T>() {
    object MERGED_NATIVE_LIBS : SingleArtifact<Directory>()

    object OBFUSCATION_MAPPING_FILE : SingleArtifact<RegularFile>("mapping.txt")

    object OBFUSCATION_MAPPING_PARTITION_FILE : SingleArtifact<RegularFile>("mapping.prt")
}
