package standin

import org.gradle.api.DefaultTask
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.provider.Property
import org.gradle.api.tasks.Input
import org.gradle.api.tasks.InputFile
import org.gradle.api.tasks.InputFiles
import org.gradle.api.tasks.Internal
import org.gradle.api.tasks.Optional
import org.gradle.api.tasks.OutputFile
import org.gradle.api.tasks.TaskAction
import java.io.File
import java.time.LocalDateTime
import java.util.zip.CRC32
import java.util.zip.ZipEntry
import java.util.zip.ZipFile
import java.util.zip.ZipOutputStream

/** Where Debian's `android-framework-res` puts the attributes that aapt2 links against. */
private const val FRAMEWORK = "/usr/share/android-framework-res/framework-res.apk"

abstract class LinkTask : DefaultTask() {
    @get:InputFile abstract val manifest: RegularFileProperty

    @get:Input abstract val namespace: Property<String>

    @get:Input abstract val minSdk: Property<Int>

    @get:Input abstract val targetSdk: Property<Int>

    @get:OutputFile abstract val apk: RegularFileProperty

    @get:OutputFile abstract val rules: RegularFileProperty

    @TaskAction
    fun run() {
        val merged = temporaryDir.resolve("AndroidManifest.xml")
        merged.writeText(manifest.file.readText().replace("<manifest ", """<manifest package="${namespace.get()}" """))
        val versions = arrayOf("--min-sdk-version", "${minSdk.get()}", "--target-sdk-version", "${targetSdk.get()}")
        execute("aapt2", "link", "-I", FRAMEWORK, "--manifest", merged, *versions, "--proguard", rules.file, "-o", apk.file)
    }
}

/** Writes an unsigned APK, or a zip with a bundle's dex and metadata. The profile stays text. */
abstract class PackageTask : DefaultTask() {
    @get:InputFiles abstract val dex: ConfigurableFileCollection

    @get:InputFiles abstract val archives: ConfigurableFileCollection

    @get:Input abstract val storesDex: Property<Boolean>

    @get:[Input Optional]
    abstract val dexDirectory: Property<String>

    @get:[InputFile Optional]
    abstract val mapping: RegularFileProperty

    @get:[InputFile Optional]
    abstract val metadata: RegularFileProperty

    @get:[InputFiles Optional]
    abstract val profile: RegularFileProperty

    @get:OutputFile abstract val archive: RegularFileProperty

    @TaskAction
    fun run() {
        // AGP's order, and its new names.
        val code =
            dex.asFileTree.sortedWith(compareBy({ it.name != "classes.dex" }, File::getPath)).mapIndexed { index, file ->
                val name = if (index == 0) "classes.dex" else "classes${index + 1}.dex"
                Entry(dexDirectory.getOrElse("") + name, file.readBytes(), storesDex.get())
            }
        val resources = archives.flatMap(::readZip).filterNot { it.name.endsWith(".class") || it.name == "META-INF/MANIFEST.MF" }
        val companions =
            mapOf("proguard.map" to mapping, "build.json" to metadata, "baseline-prof.txt" to profile)
                .filterValues { it.isPresent && it.file.exists() }
                .map { (name, source) -> Entry("BUNDLE-METADATA/$name", source.file.readBytes()) }
        writeZip(archive.file, resources + code + companions)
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

private fun execute(vararg command: Any) {
    val process = ProcessBuilder(command.map(Any::toString)).redirectErrorStream(true).start()
    val output = process.inputStream.reader().readText()
    check(process.waitFor() == 0) { "${command.joinToString(" ")}\n$output" }
}

class Entry(
    val name: String,
    val bytes: ByteArray,
    val isStored: Boolean = false,
)

fun readZip(file: File): List<Entry> =
    ZipFile(file).use { zip ->
        val files = zip.entries().toList().filterNot { it.isDirectory }
        files.map { Entry(it.name, zip.getInputStream(it).readBytes(), it.method == ZipEntry.STORED) }
    }

fun writeZip(
    file: File,
    entries: List<Entry>,
) = ZipOutputStream(file.outputStream()).use { zip ->
    for (entry in entries) {
        val header = ZipEntry(entry.name).apply { timeLocal = LocalDateTime.of(1981, 1, 1, 0, 0) }
        if (entry.isStored) {
            header.method = ZipEntry.STORED
            header.size = entry.bytes.size.toLong()
            header.crc = CRC32().apply { update(entry.bytes) }.value
        }
        zip.putNextEntry(header)
        zip.write(entry.bytes)
    }
}
