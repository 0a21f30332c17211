@file:Suppress("ktlint:standard:class-naming")

package com.android.build.gradle.internal.scope

import com.android.build.api.artifact.Artifact
import org.gradle.api.file.Directory
import org.gradle.api.file.RegularFile

sealed class InternalMultipleArtifactType : Artifact.Multiple<Directory>() {
    object DEX : InternalMultipleArtifactType()
}

sealed class InternalArtifactType : Artifact.Single<RegularFile>() {
    object AAPT_PROGUARD_FILE : InternalArtifactType()

    object D8_METADATA : InternalArtifactType()

    object MERGED_ART_PROFILE : InternalArtifactType()

    object R8_ART_PROFILE : InternalArtifactType()

    object R8_METADATA : InternalArtifactType()
}
