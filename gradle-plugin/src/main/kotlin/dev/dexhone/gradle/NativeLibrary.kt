package dev.dexhone.gradle

import java.io.File
import java.io.IOException
import java.nio.file.Files
import java.nio.file.StandardCopyOption
import java.security.MessageDigest
import java.util.HexFormat
import java.util.concurrent.ConcurrentHashMap

/** The builds of the JNI library that the plugin's jar carries, each under its Rust target's name. */
internal object NativeLibrary {
    private val files = ConcurrentHashMap<File, File>()

    /** This machine's library. A daemon reads and hashes it once, where each worker would do so anew. */
    fun unpackInto(cache: File): File =
        files[cache]?.takeIf(File::exists)
            ?: fileIn(cache, read(System.getProperty("os.name"), System.getProperty("os.arch"))).also { files[cache] = it }

    fun load(file: File) {
        try {
            System.load(file.absolutePath)
        } catch (error: UnsatisfiedLinkError) {
            throw DexhoneException("Dexhone's library does not load on this machine: ${error.message}. $CURE")
        }
    }

    fun read(
        os: String,
        arch: String,
    ): ByteArray {
        val cpu = mapOf("amd64" to "x86_64", "arm64" to "aarch64").getOrDefault(arch, arch)
        val path =
            when {
                os == "Linux" -> "$cpu-unknown-linux-gnu/libdexhone_jni.so"
                os.startsWith("Mac") -> "$cpu-apple-darwin/libdexhone_jni.dylib"
                os.startsWith("Windows") -> "$cpu-pc-windows-msvc/dexhone_jni.dll"
                else -> throw DexhoneException("Dexhone does not run on $os. Build with -Pdexhone.enabled=false")
            }
        val stream = javaClass.getResourceAsStream("/dev/dexhone/native/$path")
        return stream?.use { it.readBytes() }
            ?: throw DexhoneException("This build of Dexhone's plugin has no library for $os on $arch ($path). $CURE")
    }

    /** A crash of the machine can leave an earlier copy cut short. */
    fun fileIn(
        cache: File,
        bytes: ByteArray,
    ): File {
        val hash = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))
        val file = cache.resolve(hash).resolve(System.mapLibraryName("dexhone_jni"))
        if (file.length() != bytes.size.toLong()) unpack(bytes, file)
        return file
    }

    /** Other builds may be doing the same. */
    private fun unpack(
        bytes: ByteArray,
        file: File,
    ) {
        val staged = Files.createTempFile(Files.createDirectories(file.parentFile.toPath()), null, null)
        try {
            Files.move(Files.write(staged, bytes), file.toPath(), StandardCopyOption.ATOMIC_MOVE)
        } catch (error: IOException) {
            // Windows does not replace a library that one of them has loaded.
            if (file.length() != bytes.size.toLong()) throw error
        } finally {
            Files.deleteIfExists(staged)
        }
    }
}

private const val CURE = "Build the plugin from source here, or pass -Pdexhone.enabled=false"
