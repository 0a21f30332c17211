package standin

import com.android.build.api.artifact.SingleArtifact.OBFUSCATION_MAPPING_FILE
import com.android.build.api.artifact.SingleArtifact.OBFUSCATION_MAPPING_PARTITION_FILE
import com.android.build.gradle.internal.scope.InternalArtifactType.AAPT_PROGUARD_FILE
import com.android.build.gradle.internal.scope.InternalArtifactType.BASE_DEX
import com.android.build.gradle.internal.scope.InternalArtifactType.D8_METADATA
import com.android.build.gradle.internal.scope.InternalArtifactType.FEATURE_DEX
import com.android.build.gradle.internal.scope.InternalArtifactType.FEATURE_SHRUNK_JAVA_RES
import com.android.build.gradle.internal.scope.InternalArtifactType.MERGED_AAPT_PROGUARD_FILE
import com.android.build.gradle.internal.scope.InternalArtifactType.MERGED_ART_PROFILE
import com.android.build.gradle.internal.scope.InternalArtifactType.R8_ART_PROFILE
import com.android.build.gradle.internal.scope.InternalArtifactType.R8_METADATA
import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.FileCollection
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import org.gradle.api.tasks.TaskProvider

/** From the sources of an app's variant to its APK and its bundle. */
class ApplicationTasks(
    variant: Variant,
) : ModuleTasks(variant) {
    private val libraries = project.configurations.getByName("implementation")
    private val isMinified = variant.optimizationCreationConfig.minifiedEnabled
    private val features = android.dynamicFeatures
    private val hasBaseDex = isMinified && features.isNotEmpty() && variant.has("BASE_DEX")
    private val link = link()
    private val dex = project.files(if (hasBaseDex) artifacts.get(BASE_DEX) else artifacts.dex)

    fun register() {
        val profile = project.layout.file(project.provider { project.file("src/main/baseline-prof.txt") })
        listOf(MERGED_ART_PROFILE, R8_ART_PROFILE).forEach { artifacts.produce(it, profile) }
        mergeNativeLibraries()
        val jar = compile("classes", libraries, link)
        publish("classes", jar)
        val classes = project.files(jar)
        if (isMinified) {
            val r8 = minify(classes + libraries)
            pack(project.files(r8.flatMap { it.outputResources }), shrinkResources(r8))
            if (android.testBuildType == variant.buildType) TestTasks(variant, "${suffix}AndroidTest").registerForApp(classes + libraries)
        } else {
            mergeDex(classes)
            features.forEach { listOf("dex", "resources").forEach { kind -> publishNothing("${featureFileName(it)}-$kind") } }
            pack(classes, project.files())
        }
        if (android.compileOptions.isCoreLibraryDesugaringEnabled) desugarLibrary()
        artifacts.bindListeners(OBFUSCATION_MAPPING_FILE)
    }

    private fun publishNothing(kind: String) = project.configurations.consumable("${variant.name}-$kind")

    private fun minify(classes: FileCollection): TaskProvider<R8Task> {
        val r8 =
            dexer<R8Task>("minify${suffix}WithR8", classes) {
                rules.from(variant.type.rules)
                aaptRules.set(artifacts.get(if (features.isEmpty()) AAPT_PROGUARD_FILE else MERGED_AAPT_PROGUARD_FILE))
                artProfileRewriting.set(variant.experiment("android.experimental.art-profile-r8-rewriting") != false)
                partialShrinkingEnabled.set(variant.type.optimization.enable || variant.shrinksByExperiment)
                if (variant.type.optimization.enable) gradualShrinkingPackages.set(variant.type.optimization.packageScope)
                if (variant.isFrom(9, 1)) reportFolder.set(artifacts.mappingFolder)
            }
        if (hasBaseDex) artifacts.produce(BASE_DEX, r8, R8Task::outputDex) else artifacts.produceDex(r8, R8Task::outputDex)
        artifacts.produce(OBFUSCATION_MAPPING_FILE, r8, R8Task::mappingFile)
        publish("mapping", artifacts.get(OBFUSCATION_MAPPING_FILE))
        if (variant.has("OBFUSCATION_MAPPING_PARTITION_FILE")) {
            artifacts.produce(OBFUSCATION_MAPPING_PARTITION_FILE, r8, R8Task::mappingPartitionFile)
        }
        if (variant.has("R8_METADATA")) artifacts.produce(R8_METADATA, r8, R8Task::metadata)
        if (!variant.debuggable) {
            artifacts.use(r8).wiredWithFiles(R8Task::inputArtProfile, R8Task::outputArtProfile).toTransform(R8_ART_PROFILE)
        }
        if (features.isNotEmpty()) minifyFeatures(r8)
        return r8
    }

    /** R8 compiles the features with the base, which hands each its dex and Java resources to pack. */
    private fun minifyFeatures(r8: TaskProvider<R8Task>) {
        val (rules, jars) = listOf("aapt-rules", "classes").map { consume(it, features) }
        val merge = task<MergeFilesTask>("merge${suffix}AaptProguardFiles") { files.from(artifacts.get(AAPT_PROGUARD_FILE), rules) }
        artifacts.produce(MERGED_AAPT_PROGUARD_FILE, merge, MergeFilesTask::merged)
        r8.configure { it.featureClassJars.from(jars) }
        artifacts.produce(FEATURE_DEX, r8, R8Task::featureDexDir)
        artifacts.produce(FEATURE_SHRUNK_JAVA_RES, r8, R8Task::featureJavaResourceOutputDir)
        val (dex, resources) =
            listOf(
                FEATURE_DEX,
                FEATURE_SHRUNK_JAVA_RES,
            ).map { project.objects.directoryProperty().value(artifacts.get(it)) }
        for (name in features.map(::featureFileName)) {
            publish("$name-dex", dex.dir(name))
            publish("$name-resources", resources.file("$name.jar"))
        }
    }

    /** Returns the file that says which resources are used, if there is one. From AGP 8.9, R8 writes it. */
    private fun shrinkResources(r8: TaskProvider<R8Task>): FileCollection {
        if (!variant.type.isShrinkResources && !variant.type.optimization.enable) return project.files()
        if (variant.isFrom(8, 9)) {
            r8.configure {
                it.resourceSymbols.set(link.flatMap(LinkTask::symbols))
                it.resourceLog.fileProvider(it.report("resources.txt"))
            }
            return project.files(r8.flatMap { it.resourceLog })
        }
        val shrink =
            task<ShrinkResourcesTask>("shrink${suffix}Res") {
                dex.from(this@ApplicationTasks.dex)
                symbols.set(link.flatMap(LinkTask::symbols))
                mapping.set(artifacts.get(OBFUSCATION_MAPPING_FILE))
                usage.set(work.resolve("resource-usage.txt"))
            }
        return project.files(shrink)
    }

    /** From AGP 9.1, L8 adds its names to the mapping, after the transformers of other plugins. */
    private fun desugarLibrary() {
        val ofFeatures = consume("own-dex", features)
        val l8 =
            task<L8Task>("l8DexDesugarLib$suffix") {
                dexFiles.from(dex, ofFeatures)
                traced.set(work.resolve("traced-by-l8.txt"))
            }
        if (isMinified && variant.isFrom(9, 1)) {
            artifacts.use(l8).wiredWithFiles(L8Task::inputMappingFile, L8Task::outputMappingFile).toTransform(OBFUSCATION_MAPPING_FILE)
        }
    }

    private fun mergeDex(classes: FileCollection) {
        val mergers =
            if (variant.debuggable) {
                listOf(dexer<D8Task>("mergeExtDex$suffix", libraries), dexer<D8Task>("mergeProjectDex$suffix", classes) { bucket.set("0") })
            } else {
                listOf(dexer<D8Task>("mergeDex$suffix", classes + libraries))
            }
        mergers.forEach { artifacts.produceDex(it, D8Task::outputDex) }
        if (!variant.debuggable && variant.has("D8_METADATA")) artifacts.produce(D8_METADATA, mergers.single(), D8Task::metadata)
    }

    private fun pack(
        resources: FileCollection,
        usage: FileCollection,
    ) {
        val (apk, base) =
            pack("base", link) {
                dex.from(this@ApplicationTasks.dex)
                javaResources.from(resources)
                resourceUsage.from(usage)
            }
        task<SignTask>("assemble$suffix") {
            val parts = variant.flavors.map { it.name } + variant.buildType
            unsigned.set(apk.flatMap { it.archive })
            keystore.set(project.file("build/debug.keystore"))
            signed.set(project.file("build/outputs/apk/${parts.joinToString("/")}/${project.name}-${parts.joinToString("-")}.apk"))
        }
        val featureModules = consume("module", features)
        val bundle =
            task<BundleTask>("package${suffix}Bundle") {
                modules.from(base, featureModules)
                bundletool.set(project.file(project.setting("bundletool")!!))
                bundle.set(project.file("build/outputs/bundle/${variant.name}/${project.name}.aab"))
                addMetadata("com.android.tools.build.obfuscation/proguard.map", artifacts.get(OBFUSCATION_MAPPING_FILE))
                addMetadata("com.android.tools/r8.json", artifacts.get(R8_METADATA))
                addMetadata("com.android.tools/d8.json", artifacts.get(D8_METADATA))
                // The profile stays text.
                val profile = artifacts.get(if (isMinified) R8_ART_PROFILE else MERGED_ART_PROFILE)
                addMetadata("com.android.tools.build.profiles/baseline-prof.txt", profile)
            }
        task<DefaultTask>("bundle$suffix") { dependsOn(bundle) }
    }
}

abstract class MergeFilesTask : DefaultTask() {
    @get:InputFiles abstract val files: ConfigurableFileCollection

    @get:OutputFile abstract val merged: RegularFileProperty

    @TaskAction
    fun run() = merged.file.writeText(files.joinToString("\n") { it.readText() })
}
