package dev.dexhone.gradle

import java.io.File
import java.io.IOException
import java.util.Optional
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import kotlin.concurrent.thread

/** How long a cancelled worker gets to remove what it has begun to write. */
private const val GRACE_SECONDS = 5L

/**
 * A [Worker] at work. A JVM loads a library for one class loader only, and a crash in it must not end the
 * daemon. Gradle's own worker process would do, but takes most of a second to start.
 */
internal class WorkerProcess(
    directory: File,
    arguments: List<String>,
) : AutoCloseable {
    private val process = ProcessBuilder(command() + arguments).directory(directory).redirectErrorStream(true).start()

    /** Waiting for these can be interrupted, as reading cannot. An empty one is the last. */
    private val lines = LinkedBlockingQueue<Optional<String>>()

    init {
        thread(isDaemon = true) {
            runCatching { process.inputReader().forEachLine { lines.put(Optional.of(it)) } }
            lines.put(Optional.empty())
        }
    }

    /** As [Core.optimize]. Interrupting the thread cancels it. */
    fun optimize(
        options: String,
        log: (level: Int, message: String) -> Unit,
    ): String {
        try {
            process.outputStream.write("$options\n".toByteArray())
            process.outputStream.flush()
        } catch (_: IOException) {
            // It has not started, and its output says why.
        }
        val ofJvm = StringBuilder()
        for (line in generateSequence { lines.take().orElse(null) }) {
            val message = Message.decode(line)
            when (message?.kind) {
                null -> ofJvm.appendLine(line)
                Message.DONE -> return message.text
                Message.FAILED -> throw DexhoneException(message.text)
                else -> log(message.kind, message.text)
            }
        }
        throw DexhoneException(
            "Dexhone's process ended with status ${process.waitFor()}. If the machine had memory left, that is a fault of " +
                "Dexhone's: please report it, and build with -Pdexhone.enabled=false\n$ofJvm",
        )
    }

    override fun close() {
        try {
            runCatching(process.outputStream::close)
            process.waitFor(GRACE_SECONDS, TimeUnit.SECONDS)
        } finally {
            process.destroyForcibly()
        }
    }
}

private fun command(): List<String> {
    val jars = listOf(Worker::class.java, Unit::class.java).map { it.protectionDomain.codeSource.location }
    val classPath = jars.joinToString(File.pathSeparator) { File(it.toURI()).path }
    val options = listOf("-Xmx128m", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED")
    return listOf(File(System.getProperty("java.home"), "bin/java").path) + options + listOf("-cp", classPath, Worker::class.java.name)
}
