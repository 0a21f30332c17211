package standin

import com.android.build.api.artifact.Artifacts
import com.android.build.api.variant.AndroidVersion
import com.android.build.api.variant.ApplicationVariant
import com.android.build.api.variant.ApplicationVariantBuilder
import org.gradle.api.Project
import org.gradle.api.provider.MapProperty
import java.lang.reflect.Proxy

/** What callbacks get in AGP when analytics are on. */
interface WrappedVariant : ApplicationVariant {
    val delegate: ApplicationVariant?
    val experimentalProperties: MapProperty<String, Any>
}

/** What the analytics of AGP wrap the artifacts in. */
class AnalyticsEnabledArtifacts(
    val delegate: Artifacts,
) : Artifacts by delegate

class Variant(
    val project: Project,
    val android: Android,
    val type: BuildType,
    val flavors: List<Flavor>,
) : WrappedVariant,
    ApplicationVariantBuilder {
    val suffix = (flavors.map { it.name } + type.name).joinToString("") { it.replaceFirstChar(Char::uppercaseChar) }
    override val name = suffix.replaceFirstChar(Char::lowercaseChar)
    override val buildType = type.name
    override val productFlavors = flavors.map { it.dimension to it.name }
    override val debuggable = type.isDebuggable
    override val isMinifyEnabled = type.isMinifyEnabled
    override val minSdk =
        object : AndroidVersion {
            override val apiLevel = android.defaultConfig.minSdk
        }
    val storage = ArtifactsImpl(project, name)
    override val artifacts = AnalyticsEnabledArtifacts(storage)
    override val delegate = null
    override val experimentalProperties: MapProperty<String, Any> =
        project.objects.mapProperty(String::class.java, Any::class.java).apply { finalizeValueOnRead() }
    val optimizationCreationConfig = OptimizationCreationConfig()

    inner class OptimizationCreationConfig {
        val applicationOptimizationEnabled get() = type.optimization.enable
        val minifiedEnabled get() = shrinksByExperiment || isMinifyEnabled || applicationOptimizationEnabled
    }

    val shrinksByExperiment get() =
        isFrom(8, 9) && !isFrom(9, 0) &&
            experiment("com.android.tools.r8.experimentalPartialShrinkingEnabled") == true

    fun experiment(key: String): Any? = experimentalProperties.get()[key]

    fun isFrom(
        major: Int,
        minor: Int,
    ) = project.agpVersion >= KotlinVersion(major, minor)

    /** False for the artifacts that this version of AGP does not have. */
    fun has(artifact: String) =
        when (artifact) {
            project.setting("without") -> false
            "R8_METADATA" -> isFrom(8, 7)
            "D8_METADATA" -> isFrom(8, 8)
            "BASE_DEX" -> !isFrom(8, 9)
            "OBFUSCATION_MAPPING_PARTITION_FILE" -> isFrom(9, 0)
            else -> true
        }

    /** A wrapper that shows nothing internal, and whose class loader finds only the artifacts of this version. */
    fun forCallbacks(): ApplicationVariant {
        val loader =
            object : ClassLoader(javaClass.classLoader) {
                override fun loadClass(
                    name: String,
                    resolve: Boolean,
                ): Class<*> = if (has(name.substringAfter('$'))) super.loadClass(name, resolve) else throw ClassNotFoundException(name)
            }
        return Proxy.newProxyInstance(loader, arrayOf(WrappedVariant::class.java)) { _, method, arguments ->
            if (method.name == "getDelegate") this else method.invoke(this, *arguments.orEmpty())
        } as ApplicationVariant
    }
}
