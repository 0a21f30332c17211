package standin

import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.ListProperty
import org.gradle.api.provider.MapProperty
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.OutputDirectory
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import java.io.File

/** Where Debian's `android-framework-res` puts the attributes that aapt2 links against. */
private const val FRAMEWORK = "/usr/share/android-framework-res/framework-res.apk"

/** Runs the real aapt2, once for an APK and once for a bundle. */
abstract class LinkTask : DefaultTask() {
    @get:InputFile abstract val manifest: RegularFileProperty

    @get:InputFiles abstract val resources: ConfigurableFileCollection

    /** What AGP adds to the `manifest` element. */
    @get:Input abstract val attributes: MapProperty<String, String>

    @get:Input abstract val flags: ListProperty<String>

    @get:OutputFile abstract val binary: RegularFileProperty

    @get:OutputFile abstract val proto: RegularFileProperty

    @get:OutputFile abstract val rules: RegularFileProperty

    @get:OutputFile abstract val symbols: RegularFileProperty

    @get:OutputDirectory abstract val sources: DirectoryProperty

    @TaskAction
    fun run() {
        val merged = temporaryDir.resolve("AndroidManifest.xml")
        val added = attributes.get().entries.joinToString(" ") { (name, value) -> "$name=\"$value\"" }
        merged.writeText(manifest.file.readText().replace("<manifest ", "<manifest $added "))
        val compiled = resources.filter(File::exists).map { temporaryDir.resolve("res.zip").apply { compile(it, this) } }
        val link = (listOf("aapt2", "link", "-I", FRAMEWORK, "--manifest", merged) + flags.get() + compiled).toTypedArray()
        execute(*link, "--proguard", rules.file, "--output-text-symbols", symbols.file, "--java", sources.file, "-o", binary.file)
        execute(*link, "--proto-format", "-o", proto.file)
    }

    /** By a relative path, since a bundle records it. */
    private fun compile(
        directory: File,
        output: File,
    ) = execute("env", "--chdir", directory.parent, "aapt2", "compile", "--dir", directory.name, "-o", output)
}

/** The resource shrinker that is not part of R8. It reads the final dex, and leaves an undeclared log beside the final mapping. */
abstract class ShrinkResourcesTask : DefaultTask() {
    @get:InputFiles abstract val dex: ConfigurableFileCollection

    @get:InputFile abstract val symbols: RegularFileProperty

    @get:InputFile abstract val mapping: RegularFileProperty

    @get:OutputFile abstract val usage: RegularFileProperty

    @TaskAction
    fun run() {
        usage.file.writeText(resourceUsage(symbols.file, dex.asFileTree))
        usage.file.copyTo(mapping.file.resolveSibling("resources.txt"), overwrite = true)
    }
}

/** A line such as `raw/logo used` for each resource. As in AGP, one is used if an instruction has its id as a constant. */
fun resourceUsage(
    symbols: File,
    dex: Iterable<File>,
): String {
    val code = dex.joinToString { execute("dexdump", "-d", it) }
    return symbols.readLines().joinToString("") { line ->
        val (_, type, name, id) = line.split(' ')
        "$type/$name ${if ("#int ${Integer.decode(id)} " in code || "#${id.removePrefix("0x")}" in code) "used" else "unused"}\n"
    }
}

/** Empties the files of the resources that `usage` calls unused. */
fun List<Entry>.shrunkBy(usage: Iterable<File>): List<Entry> {
    val unused = usage.flatMap(File::readLines).filter { it.endsWith(" unused") }.map { "res/${it.substringBefore(' ')}" }
    return map { if (it.name.substringBeforeLast('.') in unused) Entry(it.name, ByteArray(0)) else it }
}
