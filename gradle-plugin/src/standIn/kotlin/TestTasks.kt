package standin

import com.android.build.api.artifact.SingleArtifact.OBFUSCATION_MAPPING_FILE
import org.gradle.api.file.FileCollection

/** Makes the APK of a minified variant's instrumented tests. R8 compiles them with the app's final mapping. */
class TestTasks(
    variant: Variant,
    suffix: String = variant.suffix,
) : ModuleTasks(variant, suffix) {
    fun registerForApp(app: FileCollection) = register("androidTest", app, project.files(artifacts.get(OBFUSCATION_MAPPING_FILE)))

    fun registerForModule() {
        val app = listOf(android.targetProjectPath)
        if (variant.isMinifyEnabled) register("main", consume("classes", app), consume("mapping", app))
    }

    private fun register(
        sourceSet: String,
        app: FileCollection,
        mapping: FileCollection,
    ) {
        val r8 =
            dexer<R8Task>("minify${suffix}WithR8", project.files(compile("tests", app, sourceSets = listOf(sourceSet)))) {
                referencedClasses.from(app)
                testedMappingFile.from(mapping)
                mappingFile.set(work.resolve("mapping.txt"))
            }
        packApk { dex.from(r8.flatMap { it.outputDex }) }
    }
}
