package standin

import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.CacheableTask
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.OutputDirectory
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity.ABSOLUTE
import org.gradle.api.tasks.TaskAction
import java.io.File
import java.net.URLClassLoader
import java.security.MessageDigest
import java.util.HexFormat
import java.util.concurrent.ConcurrentHashMap

/** They last as long as the daemon: a warm R8 is several times as fast as a new process. */
private val compilers = ConcurrentHashMap<File, ClassLoader>()

private fun loaderOf(jar: File) = URLClassLoader(arrayOf(jar.toURI().toURL()), ClassLoader.getPlatformClassLoader())

/** Runs the real D8 or R8. */
abstract class DexerTask : DefaultTask() {
    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val program: ConfigurableFileCollection

    @get:Internal abstract val compiler: RegularFileProperty

    @get:Internal abstract val androidJar: RegularFileProperty

    @get:Input abstract val minSdk: Property<Int>

    @get:Input abstract val debuggable: Property<Boolean>

    @get:OutputDirectory abstract val outputDex: DirectoryProperty

    @get:[OutputFile Optional]
    abstract val metadata: RegularFileProperty

    /** Returns the entries of the output that are not dex. */
    protected fun compile(
        tool: String,
        arguments: List<Any>,
        bucket: String = "",
    ): List<Entry> {
        outputDex.asFileTree.forEach(File::delete)
        if (program.isEmpty) return emptyList()
        val output = temporaryDir.resolve("output.zip")
        // This android.jar lacks java.*.
        val libraries = listOf("--lib", androidJar.file.resolveSibling("java-base.jar"), "--lib", androidJar.file)
        val mode = listOf(if (debuggable.get()) "--debug" else "--release", "--min-api", minSdk.get(), "--map-diagnostics", "info", "none")
        val all = (libraries + mode + arguments + listOf("--output", output) + program).map(Any::toString)
        val main = compilers.computeIfAbsent(compiler.file, ::loaderOf).loadClass("com.android.tools.r8.$tool")
        main.getMethod("main", Array<String>::class.java).invoke(null, all.toTypedArray())

        val (dex, others) = readZip(output).partition { it.name.endsWith(".dex") }
        val directory =
            outputDex
                .get()
                .asFile
                .resolve(bucket)
                .apply { mkdirs() }
        dex.forEach { directory.resolve(it.name).writeBytes(it.bytes) }
        // This R8 is older than r8.json.
        val checksums = dex.map { HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(it.bytes)) }
        metadata.orNull?.asFile?.writeText("""{"dexFiles":${checksums.map { """{"checksum":"$it","startup":false}""" }}}""")
        return others
    }
}

abstract class D8Task : DexerTask() {
    /** The subdirectory that gets the dex. */
    @get:[Input Optional]
    abstract val bucket: Property<String>

    @TaskAction
    fun run() {
        compile("D8", emptyList(), bucket.getOrElse(""))
    }
}

/** Its cache key has absolute paths, so a copy of a build runs it again, and gets rules with other comments. */
@CacheableTask
abstract class R8Task : DexerTask() {
    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val rules: ConfigurableFileCollection

    @get:[InputFile PathSensitive(ABSOLUTE)]
    abstract val aaptRules: RegularFileProperty

    @get:Input abstract val artProfileRewriting: Property<Boolean>

    /** Only the plugin looks at it. */
    @get:Input abstract val partialShrinkingEnabled: Property<Boolean>

    @get:[InputFiles Optional PathSensitive(ABSOLUTE)]
    abstract val inputArtProfile: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val outputArtProfile: RegularFileProperty

    @get:OutputFile abstract val mappingFile: RegularFileProperty

    @get:OutputFile abstract val outputResources: RegularFileProperty

    @get:OutputFile
    val proguardConfigurationOutput: Provider<File> get() = besideMapping("configuration.txt")

    @get:OutputFile
    val proguardSeedsOutput: Provider<File> get() = besideMapping("seeds.txt")

    private fun besideMapping(name: String) = mappingFile.locationOnly.map { it.asFile.resolveSibling(name) }

    @TaskAction
    fun run() {
        val configuration = proguardConfigurationOutput.get()
        val arguments = mutableListOf<Any>("--pg-map-output", mappingFile.file, "--pg-conf-output", configuration)
        // R8's command line has no flag for the seeds.
        val printSeeds = temporaryDir.resolve("seeds.pro").apply { writeText("-printseeds '${proguardSeedsOutput.get()}'") }
        (rules.files + aaptRules.file + printSeeds).forEach { arguments.addAll(listOf("--pg-conf", it)) }
        outputArtProfile.orNull?.asFile?.delete()
        val profile = inputArtProfile.orNull?.asFile?.takeIf(File::exists)
        if (profile != null && artProfileRewriting.get()) {
            arguments.addAll(listOf("--art-profile", profile, outputArtProfile.file))
        } else {
            profile?.copyTo(outputArtProfile.file)
        }
        writeZip(outputResources.file, compile("R8", arguments))

        // As with AGP's optimized resource shrinking, where R8 reads the manifest for itself.
        val ofAapt = aaptRules.file.readLines().filter { it.startsWith("-") }
        configuration.writeText((configuration.readLines() - ofAapt.toSet() - printSeeds.readText()).joinToString("\n"))
    }
}

val RegularFileProperty.file: File get() = get().asFile
