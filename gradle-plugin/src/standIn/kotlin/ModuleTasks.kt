package standin

import com.android.build.api.artifact.SingleArtifact.MERGED_NATIVE_LIBS
import com.android.build.gradle.internal.scope.InternalArtifactType.AAPT_PROGUARD_FILE
import org.gradle.api.Task
import org.gradle.api.file.FileCollection
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.Sync
import org.gradle.api.tasks.TaskProvider
import org.gradle.api.tasks.bundling.Jar
import org.gradle.api.tasks.compile.JavaCompile

/** The tasks that all kinds of module have for a variant. They have AGP's names. */
abstract class ModuleTasks(
    protected val variant: Variant,
    protected val suffix: String = variant.suffix,
) {
    protected val project = variant.project
    protected val android = variant.android
    protected val artifacts = variant.storage
    protected val work = project.file("build/intermediates/work/${suffix.replaceFirstChar(Char::lowercaseChar)}")
    private val androidJarFile = project.file(project.setting("androidJar")!!)

    protected fun link(
        attributes: Map<String, String> = emptyMap(),
        flags: List<String> = emptyList(),
    ): TaskProvider<LinkTask> =
        task<LinkTask>("process${suffix}Resources") {
            manifest.set(project.file("src/main/AndroidManifest.xml"))
            resources.from("src/main/res")
            this.attributes.set(attributes + ("package" to android.namespace))
            this.flags.addAll(flags)
            with(android.defaultConfig) {
                this@task.flags.addAll("--min-sdk-version", "$minSdk", "--target-sdk-version", "$targetSdk")
                versionCode?.let { this@task.flags.addAll("--version-code", "$it") }
            }
            binary.set(work.resolve("resources.apk"))
            proto.set(work.resolve("resources.zip"))
            symbols.set(work.resolve("R.txt"))
            sources.set(work.resolve("generated"))
        }.also { artifacts.produce(AAPT_PROGUARD_FILE, it, LinkTask::rules) }

    /** Returns a jar of this name, with the classes and the Java resources. */
    protected fun compile(
        name: String,
        against: FileCollection,
        link: TaskProvider<LinkTask>? = null,
        sourceSets: List<String> = listOf("main") + variant.flavors.map { it.name },
    ): TaskProvider<Jar> {
        fun sources(kind: String) = project.files(sourceSets.map { "src/$it/$kind" })
        val javac =
            task<JavaCompile>("compile${suffix}JavaWithJavac") {
                source(sources("java"), listOfNotNull(link?.flatMap { it.sources }))
                classpath = project.files(androidJarFile, against)
                options.release.set(11)
                options.isIncremental = false
                destinationDirectory.set(work.resolve("classes"))
            }
        return task<Jar>("bundle${suffix}ClassesToRuntimeJar") {
            from(javac, sources("resources"))
            isPreserveFileTimestamps = false
            isReproducibleFileOrder = true
            destinationDirectory.set(work)
            archiveFileName.set("$name.jar")
        }
    }

    protected fun mergeNativeLibraries() {
        val merge =
            task<Sync>("merge${suffix}NativeLibs") {
                from("src/main/jniLibs")
                into(work.resolve("native"))
            }
        artifacts.produce(MERGED_NATIVE_LIBS, project.layout.dir(merge.map { it.destinationDir }))
    }

    protected inline fun <reified T : DexerTask> dexer(
        name: String,
        input: FileCollection,
        noinline configure: T.() -> Unit = {},
    ): TaskProvider<T> =
        task<T>(name) {
            setUp(this, input)
            configure()
        }

    protected fun setUp(
        dexer: DexerTask,
        input: FileCollection,
    ) = with(dexer) {
        classes.from(input)
        compiler.set(project.file(project.setting("r8")!!))
        androidJar.set(androidJarFile)
        minSdk.set(variant.minSdk.apiLevel)
        debuggable.set(variant.debuggable)
        outputDex.convention(project.layout.projectDirectory.dir("$work/dex"))
        if (this is R8Task) {
            outputResources.set(work.resolve("shrunk-resources.jar"))
            artProfileRewriting.convention(false)
            partialShrinkingEnabled.convention(false)
        }
    }

    protected fun packApk(configure: PackageTask.() -> Unit) =
        task<PackageTask>("package$suffix") {
            forBundle.set(false)
            storesDex.set(variant.minSdk.apiLevel >= 28)
            archive.set(work.resolve("unsigned.apk"))
            configure()
        }

    /** Returns the tasks that write the APK and the bundle's module. */
    protected fun pack(
        module: String,
        link: TaskProvider<LinkTask>,
        configure: PackageTask.() -> Unit,
    ) = packApk {
        linkedResources.from(link.flatMap { it.binary })
        configure()
    } to
        task<PackageTask>("build${suffix}PreBundle") {
            forBundle.set(true)
            storesDex.set(false)
            archive.set(work.resolve("$module.zip"))
            linkedResources.from(link.flatMap { it.proto })
            configure()
        }

    /** As in AGP, modules see each other's files only through configurations. */
    protected fun publish(
        kind: String,
        file: Provider<*>,
    ) {
        project.configurations.consumable("${variant.name}-$kind")
        project.artifacts.add("${variant.name}-$kind", file)
    }

    protected fun consume(
        kind: String,
        modules: Collection<String>,
    ): FileCollection {
        val dependencies = modules.map { project.dependencies.project(mapOf("path" to it, "configuration" to "${variant.name}-$kind")) }
        val configuration = project.configurations.create("$suffix-$kind-files") { it.isCanBeConsumed = false }
        return configuration.apply { this.dependencies.addAll(dependencies) }
    }

    protected inline fun <reified T : Task> task(
        name: String,
        noinline configure: T.() -> Unit,
    ): TaskProvider<T> = project.tasks.register(name, T::class.java) { it.configure() }
}

/** What AGP calls a feature's jars and its folder of dex. */
fun featureFileName(path: String) = "feature-${path.substringAfterLast(':')}"
