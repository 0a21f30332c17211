package standin

import com.android.build.api.artifact.SingleArtifact.OBFUSCATION_MAPPING_FILE
import com.android.build.gradle.internal.scope.InternalArtifactType.AAPT_PROGUARD_FILE
import com.android.build.gradle.internal.scope.InternalArtifactType.D8_METADATA
import com.android.build.gradle.internal.scope.InternalArtifactType.MERGED_ART_PROFILE
import com.android.build.gradle.internal.scope.InternalArtifactType.R8_ART_PROFILE
import com.android.build.gradle.internal.scope.InternalArtifactType.R8_METADATA
import org.gradle.api.Project
import org.gradle.api.Task
import org.gradle.api.file.FileCollection
import org.gradle.api.tasks.TaskProvider
import org.gradle.api.tasks.bundling.Zip
import org.gradle.api.tasks.compile.JavaCompile

/** From a variant's sources to its APK and its bundle. The tasks have AGP's names. */
class VariantTasks(
    private val project: Project,
    private val android: Android,
    private val variant: Variant,
) {
    private val artifacts = variant.storage
    private val suffix = variant.suffix
    private val work = project.file("build/intermediates/work/${variant.name}")
    private val androidJarFile = project.file(project.setting("androidJar")!!)
    private val libraries = project.configurations.getByName("implementation")

    fun register() {
        val link =
            task<LinkTask>("process${suffix}Resources") {
                manifest.set(project.file("src/main/AndroidManifest.xml"))
                namespace.set(android.namespace)
                minSdk.set(android.defaultConfig.minSdk)
                targetSdk.set(android.defaultConfig.targetSdk)
                apk.set(work.resolve("resources.apk"))
            }
        artifacts.produce(AAPT_PROGUARD_FILE, link, LinkTask::rules)
        listOf(MERGED_ART_PROFILE, R8_ART_PROFILE).forEach { artifacts.produce(it, project.file("src/main/baseline-prof.txt")) }

        val classes = compile()
        val javaResources = if (variant.isMinifyEnabled) minify(classes) else mergeDex(classes)
        pack(project.files(link.flatMap { it.apk }, javaResources))
    }

    private fun compile(): FileCollection {
        fun sources(kind: String) = project.files((listOf("main") + variant.flavors.map { it.name }).map { "src/$it/$kind" })
        val javac =
            task<JavaCompile>("compile${suffix}JavaWithJavac") {
                source(sources("java"))
                classpath = project.files(androidJarFile, libraries)
                options.release.set(11)
                options.isIncremental = false
                destinationDirectory.set(work.resolve("classes"))
            }
        val jar =
            task<Zip>("bundle${suffix}ClassesToRuntimeJar") {
                from(javac, sources("resources"))
                isPreserveFileTimestamps = false
                isReproducibleFileOrder = true
                destinationDirectory.set(work)
                archiveFileName.set("classes.jar")
            }
        return project.files(jar)
    }

    /** Returns the Java resources to pack. */
    private fun minify(classes: FileCollection): FileCollection {
        val r8 =
            dexer<R8Task>("minify${suffix}WithR8", classes + libraries) {
                rules.from(variant.type.rules)
                aaptRules.set(artifacts.get(AAPT_PROGUARD_FILE))
                artProfileRewriting.set(project.setting("profileRewriting") != "false")
                partialShrinkingEnabled.set(project.setting("partialShrinking") == "true")
                outputResources.set(work.resolve("shrunk-resources.jar"))
            }
        artifacts.produce(OBFUSCATION_MAPPING_FILE, r8, R8Task::mappingFile)
        artifacts.produce(R8_METADATA, r8, R8Task::metadata)
        if (!variant.debuggable) {
            artifacts.use(r8).wiredWithFiles(R8Task::inputArtProfile, R8Task::outputArtProfile).toTransform(R8_ART_PROFILE)
        }
        return project.files(r8.flatMap { it.outputResources })
    }

    /** Returns the Java resources to pack. */
    private fun mergeDex(classes: FileCollection): FileCollection {
        if (variant.debuggable) {
            dexer<D8Task>("mergeExtDex$suffix", libraries) {}
            dexer<D8Task>("mergeProjectDex$suffix", classes) { bucket.set("0") }
        } else {
            artifacts.produce(D8_METADATA, dexer<D8Task>("mergeDex$suffix", classes + libraries) {}, D8Task::metadata)
        }
        return classes
    }

    private fun pack(resources: FileCollection) {
        fun pack(
            name: String,
            output: String,
            configure: PackageTask.() -> Unit,
        ) = task<PackageTask>(name) {
            dex.from(artifacts.dex)
            archives.from(resources)
            storesDex.set(variant.minSdk.apiLevel >= 28)
            archive.set(project.file(output))
            configure()
        }

        pack("bundle$suffix", "build/outputs/bundle/${variant.name}/${project.name}.aab") {
            dexDirectory.set("base/dex/")
            mapping.set(artifacts.get(OBFUSCATION_MAPPING_FILE))
            metadata.set(artifacts.get(if (variant.isMinifyEnabled) R8_METADATA else D8_METADATA))
            profile.set(artifacts.get(if (variant.isMinifyEnabled) R8_ART_PROFILE else MERGED_ART_PROFILE))
        }
        val apk = pack("package$suffix", "$work/unsigned.apk") {}
        task<SignTask>("assemble$suffix") {
            val parts = variant.flavors.map { it.name } + variant.buildType
            unsigned.set(apk.flatMap { it.archive })
            keystore.set(project.file("build/debug.keystore"))
            signed.set(project.file("build/outputs/apk/${parts.joinToString("/")}/${project.name}-${parts.joinToString("-")}.apk"))
        }
    }

    private inline fun <reified T : DexerTask> dexer(
        name: String,
        input: FileCollection,
        noinline configure: T.() -> Unit,
    ): TaskProvider<T> =
        task<T>(name) {
            program.from(input)
            compiler.set(project.file(project.setting("r8")!!))
            androidJar.set(androidJarFile)
            minSdk.set(variant.minSdk.apiLevel)
            debuggable.set(variant.debuggable)
            configure()
        }.also { artifacts.produceDex(it, DexerTask::outputDex) }

    private inline fun <reified T : Task> task(
        name: String,
        noinline configure: T.() -> Unit,
    ): TaskProvider<T> = project.tasks.register(name, T::class.java) { it.configure() }
}
