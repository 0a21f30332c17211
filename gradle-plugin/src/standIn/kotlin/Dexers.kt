package standin

import groovy.json.JsonOutput
import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.provider.SetProperty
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
import java.security.MessageDigest
import java.util.HexFormat

/** Runs the real D8 or R8. */
abstract class DexerTask : DefaultTask() {
    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val classes: ConfigurableFileCollection

    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val referencedClasses: ConfigurableFileCollection

    @get:Internal abstract val compiler: RegularFileProperty

    @get:Internal abstract val androidJar: RegularFileProperty

    @get:Input abstract val minSdk: Property<Int>

    @get:Input abstract val debuggable: Property<Boolean>

    @get:OutputDirectory abstract val outputDex: DirectoryProperty

    @get:[OutputFile Optional]
    abstract val metadata: RegularFileProperty

    /** Returns the archive that the tool wrote. */
    protected fun compile(
        tool: String,
        arguments: List<Any>,
    ): File {
        val output = temporaryDir.resolve("output.zip")
        // This android.jar lacks java.*.
        val libraries = listOf("--lib", androidJar.file.resolveSibling("java-base.jar"), "--lib", androidJar.file)
        val referenced = referencedClasses.flatMap { listOf("--classpath", it) }
        val mode = listOf(if (debuggable.get()) "--debug" else "--release", "--min-api", minSdk.get(), "--map-diagnostics", "info", "none")
        call(tool, libraries + referenced + mode + arguments + listOf("--output", output) + classes)
        return output
    }

    protected fun call(
        tool: String,
        arguments: List<Any>,
    ) {
        val main = loaderOf(compiler.file).loadClass("com.android.tools.r8.$tool").getMethod("main", Array<String>::class.java)
        main.invoke(null, arguments.map(Any::toString).toTypedArray())
    }

    /** Puts the dex of `archive` into `directory`, and returns what the metadata says of it. This R8 is older than r8.json. */
    protected fun unpack(
        archive: File,
        directory: File,
    ): Map<String, Any> {
        val dex = readZip(archive).filter { it.name.endsWith(".dex") }
        directory.mkdirs()
        dex.forEach { directory.resolve(it.name).writeBytes(it.bytes) }
        val checksums = dex.map { sha256(it.bytes) }
        return mapOf("dexFiles" to checksums.map { mapOf("checksum" to it, "startup" to false) })
    }

    protected fun writeMetadata(content: Map<String, Any>) = metadata.orNull?.asFile?.writeText(JsonOutput.toJson(content))

    protected fun deleteOutputs() = outputs.files.asFileTree.forEach(File::delete)
}

abstract class D8Task : DexerTask() {
    /** The subdirectory that gets the dex. */
    @get:[Input Optional]
    abstract val bucket: Property<String>

    @TaskAction
    fun run() {
        deleteOutputs()
        if (!classes.isEmpty) writeMetadata(unpack(compile("D8", emptyList()), outputDex.file.resolve(bucket.getOrElse(""))))
    }
}

/** Its cache key has absolute paths, so a copy of a build runs it again, and gets rules with other comments. */
@CacheableTask
abstract class R8Task : DexerTask() {
    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val rules: ConfigurableFileCollection

    @get:[InputFile Optional PathSensitive(ABSOLUTE)]
    abstract val aaptRules: RegularFileProperty

    /** If there is one, the classes are tests: all stay, and they call the app by the names in it. */
    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val testedMappingFile: ConfigurableFileCollection

    @get:[InputFiles PathSensitive(ABSOLUTE)]
    abstract val featureClassJars: ConfigurableFileCollection

    @get:Input abstract val artProfileRewriting: Property<Boolean>

    /** Only the plugin looks at it, and at [gradualShrinkingPackages]. */
    @get:Input abstract val partialShrinkingEnabled: Property<Boolean>

    @get:Input abstract val gradualShrinkingPackages: SetProperty<String>

    @get:[InputFiles Optional PathSensitive(ABSOLUTE)]
    abstract val inputArtProfile: RegularFileProperty

    /** Set if this task also shrinks resources. */
    @get:[InputFile Optional PathSensitive(ABSOLUTE)]
    abstract val resourceSymbols: RegularFileProperty

    /** Without it, the reports are beside this task's mapping. */
    @get:Internal abstract val reportFolder: DirectoryProperty

    @get:[OutputFile Optional]
    abstract val outputArtProfile: RegularFileProperty

    @get:OutputFile abstract val mappingFile: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val mappingPartitionFile: RegularFileProperty

    @get:OutputFile abstract val outputResources: RegularFileProperty

    @get:[OutputDirectory Optional]
    abstract val featureDexDir: DirectoryProperty

    @get:[OutputDirectory Optional]
    abstract val featureJavaResourceOutputDir: DirectoryProperty

    @get:[OutputFile Optional]
    abstract val resourceLog: RegularFileProperty

    @get:OutputFile val proguardConfigurationOutput get() = report("configuration.txt")

    @get:OutputFile val proguardSeedsOutput get() = report("seeds.txt")

    @get:OutputFile val proguardUsageOutput get() = report("usage.txt")

    @get:OutputFile val missingKeepRulesOutput get() = report("missing_rules.txt")

    fun report(name: String): Provider<File> =
        reportFolder.asFile.orElse(mappingFile.locationOnly.map { it.asFile.parentFile }).map { it.resolve(name) }

    @TaskAction
    fun run() {
        deleteOutputs()
        val configuration = proguardConfigurationOutput.get()
        val ownRules = temporaryDir.resolve("own.pro").apply { writeText(ownRules().joinToString("\n")) }
        val allRules = (rules.files + listOfNotNull(aaptRules.orNull?.asFile) + ownRules).flatMap { listOf("--pg-conf", it) }
        val features = featureClassJars.associateWith { temporaryDir.resolve(it.name) }
        val splits = features.flatMap { (jar, output) -> listOf("--feature", jar, output) }
        val outputs = listOf("--pg-map-output", mappingFile.file, "--pg-conf-output", configuration)
        val base =
            runCatching { compile("R8", allRules + splits + profileArguments() + outputs) }
                .onFailure { missingKeepRulesOutput.get().writeText("# AGP lists the classes that R8 missed here.\n") }
                .getOrThrow()
        writeModules(base, features.values)
        mappingPartitionFile.orNull?.let { call("retrace.Partition", listOf("--output", it.asFile, mappingFile.file)) }
        resourceLog.orNull?.asFile?.writeText(resourceUsage(resourceSymbols.file, outputDex.asFileTree))

        // As with AGP's optimized resource shrinking, where R8 reads the manifest for itself.
        val hidden = listOfNotNull(aaptRules.orNull?.asFile, ownRules).flatMap(File::readLines).filter { it.startsWith("-") }
        configuration.writeText((configuration.readLines() - hidden.toSet()).joinToString("\n"))
    }

    /** R8's command line has no flags for these, and reads no Java resources of a feature. */
    private fun ownRules(): List<String> {
        val forTests =
            testedMappingFile.flatMap {
                listOf("-applymapping '$it'", "-keep class * { *; }", "-dontshrink", "-dontoptimize", "-dontobfuscate")
            }
        val services = featureClassJars.flatMap(::readZip).filter { it.name.startsWith("META-INF/services/") }
        val forFeatures = services.map { "-keep class ${it.bytes.decodeToString().trim()} { <init>(); }" }
        return forTests + forFeatures + "-printseeds '${proguardSeedsOutput.get()}'" + "-printusage '${proguardUsageOutput.get()}'"
    }

    private fun profileArguments(): List<Any> {
        val profile = inputArtProfile.orNull?.asFile?.takeIf(File::exists) ?: return emptyList()
        if (artProfileRewriting.get()) return listOf("--art-profile", profile, outputArtProfile.file)
        profile.copyTo(outputArtProfile.file)
        return emptyList()
    }

    private fun writeModules(
        base: File,
        features: Collection<File>,
    ) {
        fun javaResources(archive: File) = readZip(archive).filterNot { it.name.endsWith(".dex") || it.name.endsWith(".class") }
        writeZip(outputResources.file, javaResources(base))
        featureClassJars.forEach { writeZip(featureJavaResourceOutputDir.file.resolve(it.name), javaResources(it)) }
        val splits = features.map { unpack(it, featureDexDir.file.resolve(it.nameWithoutExtension)) }
        writeMetadata(unpack(base, outputDex.file) + ("featureSplits" to mapOf("featureSplits" to splits)))
    }
}

/** It compiles no library, and lists the checksums of the dex that it would shrink one for. */
abstract class L8Task : DefaultTask() {
    @get:InputFiles abstract val dexFiles: ConfigurableFileCollection

    @get:[InputFile Optional]
    abstract val inputMappingFile: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val outputMappingFile: RegularFileProperty

    @get:OutputFile abstract val traced: RegularFileProperty

    @TaskAction
    fun run() {
        traced.file.writeText(dexFiles.asFileTree.joinToString("\n") { sha256(it.readBytes()) })
        outputMappingFile.orNull?.asFile?.writeText(inputMappingFile.file.readText() + "j$.time.Clock -> j$.time.a:\n")
    }
}

private fun sha256(bytes: ByteArray) = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))
