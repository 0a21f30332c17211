@file:Suppress("ktlint:standard:class-naming")

package com.android.build.api.artifact

import org.gradle.api.file.RegularFile

sealed class SingleArtifact : Artifact.Single<RegularFile>() {
    object OBFUSCATION_MAPPING_FILE : SingleArtifact()
}
