package com.android.build.api.dsl

import org.gradle.api.file.RegularFile
import org.gradle.api.provider.Provider

interface ApplicationExtension {
    val dynamicFeatures: MutableSet<String>
}

interface SdkComponents {
    val bootClasspath: Provider<List<RegularFile>>
}
