package standin

import com.android.build.api.dsl.ApplicationExtension
import org.gradle.api.Action
import org.gradle.api.NamedDomainObjectContainer
import org.gradle.api.Project
import java.io.File
import javax.inject.Inject

private const val DEFAULT_RULES = """
-allowaccessmodification
-keepattributes *Annotation*,Signature,InnerClasses,EnclosingMethod
-keepclassmembers enum * { public static **[] values(); }
# The init script gives libraries without their dependencies.
-dontwarn com.google.errorprone.annotations.*
"""

/** As much of the `android` block as the sample and the tests use. */
open class Android
    @Inject
    constructor(
        private val project: Project,
    ) : ApplicationExtension {
        var namespace = ""
        var compileSdk = 0
        var testBuildType = "debug"
        var targetProjectPath = ""
        val experimentalProperties = mutableMapOf<String, Any>()
        val defaultConfig = DefaultConfig()
        val compileOptions = CompileOptions()
        val flavorDimensions = mutableListOf<String>()
        override val dynamicFeatures = mutableSetOf<String>()
        val buildTypes: NamedDomainObjectContainer<BuildType> = project.objects.domainObjectContainer(BuildType::class.java)
        val productFlavors: NamedDomainObjectContainer<Flavor> = project.objects.domainObjectContainer(Flavor::class.java)
        val signingConfigs: NamedDomainObjectContainer<SigningConfig> = project.objects.domainObjectContainer(SigningConfig::class.java)

        init {
            buildTypes.create("debug").isDebuggable = true
            buildTypes.create("release")
            signingConfigs.create("debug")
        }

        fun defaultConfig(action: Action<DefaultConfig>) = action.execute(defaultConfig)

        fun buildTypes(action: Action<NamedDomainObjectContainer<BuildType>>) = action.execute(buildTypes)

        fun productFlavors(action: Action<NamedDomainObjectContainer<Flavor>>) = action.execute(productFlavors)

        fun getDefaultProguardFile(name: String): File =
            project.file("build/intermediates/$name").apply {
                parentFile.mkdirs()
                writeText(DEFAULT_RULES)
            }
    }

class DefaultConfig {
    var minSdk = 1
    var targetSdk = 1
    var versionCode: Int? = null
    var versionName: String? = null
}

class CompileOptions {
    var isCoreLibraryDesugaringEnabled = false
}

open class BuildType
    @Inject
    constructor(
        val name: String,
    ) {
        var isDebuggable = false
        var isMinifyEnabled = false
        var isShrinkResources = false
        val optimization = Optimization()
        var signingConfig: SigningConfig? = null
        internal val rules = mutableListOf<Any>()

        fun proguardFiles(vararg files: Any) = rules.addAll(files)
    }

class Optimization {
    var enable = false
    var packageScope = setOf("**")
}

open class Flavor
    @Inject
    constructor(
        val name: String,
    ) {
        var dimension = ""
    }

open class SigningConfig
    @Inject
    constructor(
        val name: String,
    )
