package dev.dexhone.gradle

import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import java.io.File
import java.security.MessageDigest
import java.util.HexFormat
import java.util.zip.ZipFile

val checkout: File = File("..").canonicalFile
val artHome = checkout.resolve(System.getenv("ART_HOME").orEmpty().ifEmpty { ".cache/art-host" })

/** Runs a command that has to succeed, and returns its standard output. */
fun execute(vararg command: Any): String {
    val errors = temporaryDirectory().resolve("errors")
    val process = ProcessBuilder(listOf("timeout", "120") + command.map(Any::toString)).redirectError(errors).start()
    val output = process.inputStream.reader().readText()
    val status = process.waitFor()
    assertEquals("${command.joinToString(" ")}\n$output${errors.readText()}", 0, status)
    return output
}

fun java(vararg arguments: Any) = execute("java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", *arguments)

fun bundletool(vararg arguments: Any) = java("-jar", checkout.resolve(".cache/bundletool.jar"), *arguments)

fun runOnArt(
    vararg apks: File,
    mainClass: String = "app.Main",
) = execute(artHome.resolve("bin/dalvikvm"), "-cp", apks.joinToString(":"), mainClass)

fun entriesOf(archive: File): Map<String, ByteArray> =
    ZipFile(archive).use { zip -> zip.entries().toList().associate { it.name to zip.getInputStream(it).readBytes() } }

fun ByteArray.text() = toString(Charsets.ISO_8859_1)

fun sha256(bytes: ByteArray): String = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes))

fun assertContains(
    text: String,
    vararg parts: String,
) = parts.forEach { assertTrue("no `$it` in:\n$text", it in text) }
