package standin

import com.android.build.gradle.internal.scope.InternalArtifactType.AAPT_PROGUARD_FILE
import org.gradle.api.artifacts.ProjectDependency
import org.gradle.api.file.FileCollection
import java.util.concurrent.Callable

/** From the sources of a dynamic feature's variant to its APK and its module of the bundle. */
class FeatureTasks(
    variant: Variant,
) : ModuleTasks(variant) {
    fun register() {
        val dependencies = project.configurations.getByName("implementation").dependencies
        val base = dependencies.filterIsInstance<ProjectDependency>().map { it.path }
        val name = featureFileName(project.path)
        val link = link(mapOf("split" to project.name, "android:isFeatureSplit" to "true"), listOf("--package-id", "0x80"))
        val baseClasses = consume("classes", base)
        val jar = compile(name, baseClasses)
        mergeNativeLibraries()
        publish("classes", jar)
        publish("aapt-rules", artifacts.get(AAPT_PROGUARD_FILE))

        val d8 = dexer<D8Task>("mergeDex$suffix", project.files(jar)) { referencedClasses.from(baseClasses) }
        publish("own-dex", d8.flatMap { it.outputDex })

        // A base that runs R8 has these.
        fun FileCollection.orElse(own: Any) = listOf(Callable { if (isEmpty) own else this })
        val (minifiedDex, minifiedResources) = listOf("dex", "resources").map { consume("$name-$it", base) }
        val (_, module) =
            pack(project.name, link) {
                dex.from(minifiedDex.orElse(d8))
                javaResources.from(minifiedResources.orElse(jar))
            }
        publish("module", module.flatMap { it.archive })
    }
}
