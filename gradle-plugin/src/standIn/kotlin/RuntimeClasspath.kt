package standin

import org.gradle.api.Project
import org.gradle.api.artifacts.transform.InputArtifact
import org.gradle.api.artifacts.transform.TransformAction
import org.gradle.api.artifacts.transform.TransformOutputs
import org.gradle.api.artifacts.transform.TransformParameters
import org.gradle.api.artifacts.type.ArtifactTypeDefinition.ARTIFACT_TYPE_ATTRIBUTE
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.provider.Provider

/** As in AGP, each variant has a configuration whose jars can be asked for as `android-classes-jar`. */
fun Project.addRuntimeClasspaths(variants: List<Variant>) {
    dependencies.registerTransform(SameJar::class.java) {
        it.from.attribute(ARTIFACT_TYPE_ATTRIBUTE, "jar")
        it.to.attribute(ARTIFACT_TYPE_ATTRIBUTE, "android-classes-jar")
    }
    for (variant in variants) {
        configurations.resolvable("${variant.name}RuntimeClasspath") { it.extendsFrom(configurations.getByName("implementation")) }
    }
}

abstract class SameJar : TransformAction<TransformParameters.None> {
    @get:InputArtifact
    abstract val jar: Provider<FileSystemLocation>

    override fun transform(outputs: TransformOutputs) {
        outputs.file(jar)
    }
}
