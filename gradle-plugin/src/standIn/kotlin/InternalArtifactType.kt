@file:Suppress("ktlint:standard:class-naming")

package com.android.build.gradle.internal.scope

import com.android.build.api.artifact.Artifact
import org.gradle.api.file.Directory
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.file.RegularFile

sealed class InternalMultipleArtifactType : Artifact.Multiple<Directory>() {
    object DEX : InternalMultipleArtifactType()
}

sealed class InternalArtifactType<T : FileSystemLocation> : Artifact.Single<T>() {
    object AAPT_PROGUARD_FILE : InternalArtifactType<RegularFile>()

    object BASE_DEX : InternalArtifactType<Directory>()

    object D8_METADATA : InternalArtifactType<RegularFile>()

    object FEATURE_DEX : InternalArtifactType<Directory>()

    object FEATURE_SHRUNK_JAVA_RES : InternalArtifactType<Directory>()

    object MERGED_AAPT_PROGUARD_FILE : InternalArtifactType<RegularFile>()

    object MERGED_ART_PROFILE : InternalArtifactType<RegularFile>()

    object R8_ART_PROFILE : InternalArtifactType<RegularFile>()

    object R8_METADATA : InternalArtifactType<RegularFile>()
}
