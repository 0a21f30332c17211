package standin

import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.RegularFile
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.MapProperty
import org.gradle.api.provider.Property
import org.gradle.api.provider.Provider
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import java.io.File

/** Writes an unsigned APK, or a module for bundletool. */
abstract class PackageTask : DefaultTask() {
    @get:InputFiles abstract val dex: ConfigurableFileCollection

    @get:InputFiles abstract val linkedResources: ConfigurableFileCollection

    @get:InputFiles abstract val resourceUsage: ConfigurableFileCollection

    @get:InputFiles abstract val javaResources: ConfigurableFileCollection

    @get:Input abstract val storesDex: Property<Boolean>

    @get:Input abstract val forBundle: Property<Boolean>

    @get:OutputFile abstract val archive: RegularFileProperty

    @TaskAction
    fun run() {
        // AGP's order, and its new names.
        val code =
            dex.asFileTree.sortedWith(compareBy({ it.name != "classes.dex" }, File::getPath)).mapIndexed { index, file ->
                Entry(if (index == 0) "classes.dex" else "classes${index + 1}.dex", file.readBytes(), storesDex.get())
            }
        val linked = linkedResources.flatMap(::readZip).shrunkBy(resourceUsage)
        val (manifest, resources) = linked.partition { it.name == "AndroidManifest.xml" }
        val java = javaResources.flatMap(::readZip).filterNot { it.name.endsWith(".class") || it.name == "META-INF/MANIFEST.MF" }
        writeZip(archive.file, manifest.under("manifest") + resources + java.under("root") + code.under("dex"))
    }

    private fun List<Entry>.under(folder: String) = if (forBundle.get()) map { Entry("$folder/${it.name}", it.bytes) } else this
}

/** Runs the real bundletool. */
abstract class BundleTask : DefaultTask() {
    @get:InputFiles abstract val modules: ConfigurableFileCollection

    @get:Internal abstract val metadata: MapProperty<String, RegularFile>

    @get:Internal abstract val bundletool: RegularFileProperty

    @get:OutputFile abstract val bundle: RegularFileProperty

    /** Puts the file under `BUNDLE-METADATA`, if it comes to exist. */
    fun addMetadata(
        path: String,
        file: Provider<RegularFile>,
    ) {
        if (!file.isPresent) return
        metadata.put(path, file)
        inputs.files(file)
    }

    @TaskAction
    fun run() {
        val files = metadata.get().filterValues { it.asFile.exists() }.map { (path, file) -> "--metadata-file=$path:$file" }
        val arguments = listOf("build-bundle", "--overwrite", "--modules=${modules.joinToString(",")}", "--output=${bundle.file}") + files

        // Its `main` would end the daemon.
        fun load(name: String) = loaderOf(bundletool.file).loadClass("com.android.tools.build.bundletool.$name")
        val parser = load("flags.FlagParser")
        val parse = parser.getMethod("parse", Array<String>::class.java)
        val flags = parse.invoke(parser.getConstructor().newInstance(), arguments.toTypedArray())
        val command = load("commands.BuildBundleCommand")
        val request = command.getMethod("fromFlags", parse.returnType).invoke(null, flags)
        runCatching { command.getMethod("execute").invoke(request) }.onFailure { throw it.cause ?: it }
    }
}

abstract class SignTask : DefaultTask() {
    @get:InputFile abstract val unsigned: RegularFileProperty

    @get:Internal abstract val keystore: RegularFileProperty

    @get:OutputFile abstract val signed: RegularFileProperty

    @TaskAction
    fun run() {
        val key = keystore.file
        if (!key.exists()) {
            execute("keytool", "-genkeypair", "-keyalg", "RSA", "-dname", "CN=Debug", "-keystore", key, "-storepass", "android")
        }
        execute("zipalign", "-f", 4, unsigned.file, signed.file)
        execute("apksigner", "sign", "--ks", key, "--ks-pass", "pass:android", "--v4-signing-enabled", false, signed.file)
    }
}
