package dev.dexhone.gradle

import groovy.json.JsonOutput
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertSame
import org.junit.Assert.assertThrows
import org.junit.Test
import java.util.concurrent.CancellationException

private val library = NativeLibrary.unpackInto(temporaryDirectory())

/** The JNI calls, in this process. */
class CoreTest {
    // Characters outside the basic plane are where JNI's UTF-8 differs from Rust's.
    private val name = "caf\u00e9 \ud83d\ude00"
    private val output = temporaryDirectory().resolve("out")

    private fun optimize(
        vararg options: Pair<String, Any>,
        isCancelled: Boolean = false,
        log: (String) -> Unit = {},
    ): String {
        NativeLibrary.load(library)
        val all = mapOf("inputs" to listOf(checkout.resolve("samples/hello.dex").path), "output" to output.path) + options
        val host =
            object : Core.Host {
                override fun log(
                    level: Int,
                    message: String,
                ) = log("$level $message")

                override fun isCancelled() = isCancelled
            }
        return Core.optimize(JsonOutput.toJson(all), 2, host)
    }

    @Test
    fun `a run returns its gain, and logs its warnings`() {
        val messages = mutableListOf<String>()
        val gain = optimize("min-api" to 35, log = messages::add)
        val (before, after) = listOf(checkout.resolve("samples/hello.dex"), output.resolve("classes.dex")).map { it.length() }
        assertContains(gain, "dex $before -> $after bytes (-")
        assertContains(messages.single(), "2 ${checkout.path}", "--min-api 35")
    }

    @Test
    fun `a library that is cut short is unpacked again`() {
        val cache = temporaryDirectory()
        NativeLibrary.fileIn(cache, "whole".toByteArray()).writeText("who")
        assertEquals("whole", NativeLibrary.fileIn(cache, "whole".toByteArray()).readText())
    }

    @Test
    fun `errors become exceptions with their text`() {
        assertContains(assertThrows(DexhoneException::class.java) { optimize("lib" to listOf(name)) }.message!!, name)
        assertContains(assertThrows(DexhoneException::class.java) { optimize("gaol" to "size") }.message!!, "mean `goal`")
    }

    @Test
    fun `a cancelled run writes nothing`() {
        assertThrows(CancellationException::class.java) { optimize(isCancelled = true) }
        assertFalse(output.exists())
    }

    @Test
    fun `a worker's errors keep their text`() {
        val options = JsonOutput.toJson(mapOf("inputs" to listOf("$name 100%+"), "output" to output.path))
        val error =
            WorkerProcess(temporaryDirectory(), listOf(library.path, "2")).use { worker ->
                assertThrows(DexhoneException::class.java) { worker.optimize(options) { _, _ -> } }
            }
        assertContains(error.message!!, "$name 100%+")
    }

    @Test
    fun `a worker that ends without an outcome is an error, with the JVM's words`() {
        val error =
            WorkerProcess(temporaryDirectory(), listOf(library.path, "no number")).use { worker ->
                assertThrows(DexhoneException::class.java) { worker.optimize("{}") { _, _ -> } }
            }
        assertContains(error.message!!, "ended with status 1", "NumberFormatException")
    }

    @Test
    fun `what the host throws comes back as it is`() {
        val thrown = IllegalStateException()
        assertSame(thrown, assertThrows(IllegalStateException::class.java) { optimize("min-api" to 35) { throw thrown } })
    }
}
