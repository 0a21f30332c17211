package dev.dexhone.gradle

import groovy.json.JsonOutput
import org.gradle.api.DefaultTask
import org.gradle.api.artifacts.ArtifactCollection
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.Directory
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.FileSystemLocation
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.MapProperty
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.CacheableTask
import org.gradle.api.tasks.Classpath
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputDirectory
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.OutputDirectory
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.PathSensitive
import org.gradle.api.tasks.PathSensitivity
import org.gradle.api.tasks.TaskAction
import org.gradle.workers.WorkerExecutor
import java.io.File
import javax.inject.Inject

/** One run of Dexhone, on the dex of one variant. */
@CacheableTask
abstract class DexhoneTask : DefaultTask() {
    /** Why Dexhone cannot serve this variant. */
    @get:[Input Optional]
    abstract val refusal: Property<String>

    @get:[InputFiles PathSensitive(PathSensitivity.RELATIVE)]
    abstract val dexIn: ListProperty<Directory>

    /** In place of [dexIn], where AGP has the base's dex in one directory. */
    @get:[InputDirectory Optional PathSensitive(PathSensitivity.RELATIVE)]
    abstract val baseDexIn: DirectoryProperty

    /** It has a directory for each dynamic feature, and so will [featuresOut]. */
    @get:[InputDirectory Optional PathSensitive(PathSensitivity.RELATIVE)]
    abstract val featuresIn: DirectoryProperty

    @get:Classpath
    abstract val bootClasspath: ConfigurableFileCollection

    /** The API levels of the SDK's platform. */
    @get:[InputFiles PathSensitive(PathSensitivity.NONE)]
    val apiVersions: List<File>
        get() = bootClasspath.filter { it.name == "android.jar" }.map { it.resolveSibling("data/api-versions.xml") }

    /** R8's and aapt's rules. Without them, every class and member stays. */
    @get:Internal
    abstract val buildRules: ConfigurableFileCollection

    /** Stands for [buildRules] in the cache key, since their comments have absolute paths. */
    @get:Input
    val buildRulesWithoutComments: List<String>
        get() = buildRules.filter(File::exists).flatMap(File::readLines).filterNot { it.startsWith("#") }

    /** R8's `seeds.txt`, which its task writes along with the rules. */
    @get:Internal
    abstract val seeds: ConfigurableFileCollection

    /** Stands for [seeds] in the cache key, since R8 lists them in another order on each run. */
    @get:Input
    val sortedSeeds: List<String>
        get() = seeds.filter(File::exists).flatMap(File::readLines).sorted()

    @get:[InputFiles PathSensitive(PathSensitivity.NONE)]
    abstract val extraRules: ConfigurableFileCollection

    @get:Classpath
    abstract val javaResources: ConfigurableFileCollection

    @get:[InputFiles PathSensitive(PathSensitivity.RELATIVE)]
    abstract val nativeLibraries: ConfigurableFileCollection

    /** The code of the instrumented tests, with their libraries. */
    @get:Classpath
    abstract val testClasses: ConfigurableFileCollection

    /** The jars of the modules and libraries that the app depends on, by which the report names who owns a class. */
    @get:Internal
    abstract val libraries: Property<ArtifactCollection>

    /** Those jars, and then the app's own classes. */
    @get:Classpath
    abstract val ownedClasses: ConfigurableFileCollection

    @get:Input
    val ownerNames: List<String>
        get() = owners().map { (name, _) -> name }

    @get:[InputFile Optional PathSensitive(PathSensitivity.NONE)]
    abstract val mappingIn: RegularFileProperty

    /** R8's `mapping.prt`. It is not read, since [mappingIn] says the same. */
    @get:Internal
    abstract val partitionedMappingIn: RegularFileProperty

    @get:[InputFile Optional PathSensitive(PathSensitivity.NONE)]
    abstract val metadataIn: RegularFileProperty

    /** It does not exist if the app has no profile, and then [profileOut] will not either. */
    @get:[InputFiles Optional PathSensitive(PathSensitivity.NONE)]
    abstract val profileIn: RegularFileProperty

    /** If so it is only copied, and AGP takes it through the new mapping. */
    @get:[Input Optional]
    abstract val profileHasSourceNames: Property<Boolean>

    @get:Input
    abstract val minSdk: Property<Int>

    @get:[Input Optional]
    abstract val goal: Property<String>

    @get:[Input Optional]
    abstract val maxDexSize: Property<String>

    @get:[Input Optional]
    abstract val maxDexDownloadSize: Property<String>

    @get:[InputFile Optional PathSensitive(PathSensitivity.NONE)]
    abstract val baselineReport: RegularFileProperty

    @get:[Input Optional]
    abstract val maxGrowth: Property<String>

    @get:Input
    abstract val exclusions: ListProperty<String>

    /** Whether each pass that the build names runs. */
    @get:Input
    abstract val passes: MapProperty<String, Boolean>

    @get:OutputDirectory
    abstract val dexOut: DirectoryProperty

    @get:[OutputDirectory Optional]
    abstract val featuresOut: DirectoryProperty

    @get:[OutputFile Optional]
    abstract val mappingOut: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val partitionedMappingOut: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val metadataOut: RegularFileProperty

    @get:[OutputFile Optional]
    abstract val profileOut: RegularFileProperty

    @get:OutputFile
    abstract val jsonReport: RegularFileProperty

    @get:OutputFile
    abstract val htmlReport: RegularFileProperty

    /** Where the native library is unpacked, and the parsed API levels are kept. */
    @get:Internal
    abstract val libraryCache: DirectoryProperty

    @get:Inject
    protected abstract val workers: WorkerExecutor

    @TaskAction
    fun optimize() {
        // The core knows nothing of padded names, or of an output that this run does not make.
        outputs.files.flatMap { it.listFiles()?.asList() ?: listOf(it) }.forEach(File::deleteRecursively)
        refusal.orNull?.let { throw DexhoneException(it) }
        var profile = profileIn.orNull?.asFile?.takeIf(File::exists)
        if (profileHasSourceNames.getOrElse(false)) {
            profile?.copyTo(profileOut.get().asFile)
            profile = null
        }

        workers.noIsolation().submit(OptimizeAction::class.java) {
            it.options.set(JsonOutput.toJson(options(profile)))
            it.namedPasses.set(passes.keySet())
            it.dexDirectories.set(features().map { feature -> featuresOut.get().asFile.resolve(feature.name) } + dexOut.get().asFile)
            it.htmlReport.set(htmlReport)
            it.library.set(NativeLibrary.unpackInto(libraryCache.get().asFile))
            it.directory.set(temporaryDir)
        }
    }

    private fun owners(): List<Pair<String, File>> {
        val names = libraries.orNull?.associate { it.file to it.id.componentIdentifier.displayName }.orEmpty()
        val module = path.substringBeforeLast(':').ifEmpty { ":" }
        return ownedClasses.filter(File::exists).map { (names[it]?.removePrefix("project ") ?: module) to it }
    }

    private fun features(): List<File> =
        featuresIn.orNull
            ?.asFile
            ?.listFiles(File::isDirectory)
            .orEmpty()
            .sorted()

    /** The keys are those of the command's config file. */
    private fun options(profile: File?): Map<String, Any?> {
        // Alone, the extra rules or the tests would pass for all that the app needs.
        val hasRules = !buildRules.isEmpty
        val rules = if (hasRules) buildRules.toList() + extraRules else emptyList()
        val tests = if (hasRules) testClasses.pathsWithContent() else emptyList()
        // A feature may have only resources.
        val features = features().filter { dexFilesIn(it).isNotEmpty() }
        val owners = temporaryDir.resolve("owners.txt")
        owners.writeText(owners().joinToString("") { (name, file) -> "$name=$file\n" })
        return mapOf(
            "inputs" to (dexIn.get() + listOfNotNull(baseDexIn.orNull)).flatMap { dexFilesIn(it.asFile) }.map(File::getPath),
            "feature" to features.map(File::getPath).ifEmpty { null },
            "features-out" to featuresOut.path.takeIf { features.isNotEmpty() },
            "output" to dexOut.path,
            "lib" to bootClasspath.map(File::getPath),
            "api-versions" to apiVersions.firstOrNull(File::isFile)?.path,
            "cache" to libraryCache.path,
            "keep-rules" to rules.map(File::getPath),
            "seeds" to seeds.singleOrNull(File::exists)?.path,
            "resources" to javaResources.pathsWithContent() + nativeLibraries.pathsWithContent(),
            "tests" to tests.ifEmpty { null },
            "mapping-in" to mappingIn.path,
            "mapping-out" to mappingOut.path,
            "partitioned-mapping-out" to partitionedMappingOut.path,
            "metadata-in" to metadataIn.path,
            "metadata-out" to metadataOut.path,
            "profile-in" to profile?.path,
            "profile-out" to profile?.let { profileOut.path },
            "min-api" to minSdk.get(),
            "goal" to goal.orNull,
            "disable" to passes.get().filterValues { runs -> !runs }.keys,
            "exclude" to exclusions.get(),
            "max-dex-size" to maxDexSize.orNull,
            "max-download-size" to maxDexDownloadSize.orNull,
            "baseline-report" to baselineReport.path,
            "max-growth" to maxGrowth.orNull,
            "owners" to owners.path,
            "report" to listOf(jsonReport.path, htmlReport.path),
        ).filterValues { it != null }
    }
}

private val Provider<out FileSystemLocation>.path: String? get() = orNull?.asFile?.path

/** A task that had no sources leaves its output missing or empty. */
private fun Iterable<File>.pathsWithContent(): List<String> = filter { it.walk().any(File::isFile) }.map(File::getPath)
