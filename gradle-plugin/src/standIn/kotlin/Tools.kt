package standin

import org.gradle.api.file.FileSystemLocationProperty
import java.io.File
import java.net.URLClassLoader
import java.time.LocalDateTime
import java.util.concurrent.ConcurrentHashMap
import java.util.zip.CRC32
import java.util.zip.ZipEntry
import java.util.zip.ZipFile
import java.util.zip.ZipOutputStream

/** They last as long as the daemon: a warm tool is several times as fast as a new process. */
private val loaders = ConcurrentHashMap<File, ClassLoader>()

fun loaderOf(jar: File): ClassLoader =
    loaders.computeIfAbsent(jar) { URLClassLoader(arrayOf(it.toURI().toURL()), ClassLoader.getPlatformClassLoader()) }

/** Runs a command that has to succeed, and returns its output. */
fun execute(vararg command: Any): String {
    val process = ProcessBuilder(command.map(Any::toString)).redirectErrorStream(true).start()
    val output = process.inputStream.reader().readText()
    check(process.waitFor() == 0) { "${command.joinToString(" ")}\n$output" }
    return output
}

val FileSystemLocationProperty<*>.file: File get() = asFile.get()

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
