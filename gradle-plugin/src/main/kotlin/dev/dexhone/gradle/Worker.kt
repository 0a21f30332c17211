package dev.dexhone.gradle

import java.io.File
import java.net.URLDecoder
import java.net.URLEncoder
import java.util.concurrent.CancellationException
import kotlin.concurrent.thread

/**
 * The program that calls the library, in a JVM of its own. It must use nothing of Gradle's.
 *
 * Its arguments are the library, the highest level to log, and the passes that the build names. It reads
 * a line of options, and writes [Message]s. The end of its input cancels it, so it never outlives a daemon.
 */
internal object Worker : Core.Host {
    @Volatile
    private var hasInputEnded = false

    @JvmStatic
    fun main(arguments: Array<String>) {
        val input = System.`in`.bufferedReader()
        val options = input.readLine() ?: return
        val watcher =
            thread(isDaemon = true) {
                input.read()
                hasInputEnded = true
            }
        try {
            NativeLibrary.load(File(arguments[0]))
            requireKnown("pass", arguments.drop(2), Core.passes().lines())
            println(Message(Message.DONE, Core.optimize(options, arguments[1].toInt(), this)).encode())
        } catch (error: DexhoneException) {
            println(Message(Message.FAILED, error.message.orEmpty()).encode())
        } catch (_: CancellationException) {
            // Nobody listens any more.
        }
        // A JVM is slow to end while one of its threads still reads.
        watcher.join()
    }

    override fun log(
        level: Int,
        message: String,
    ) = println(Message(level, message).encode())

    override fun isCancelled() = hasInputEnded
}

/** One line of a [Worker]'s output, which the JVM may write to as well. `kind` is a level of the log, or an outcome. */
internal data class Message(
    val kind: Int,
    val text: String,
) {
    fun encode() = "$MARK$kind ${URLEncoder.encode(text, Charsets.UTF_8)}"

    companion object {
        const val DONE = 0
        const val FAILED = -1
        private const val MARK = "dexhone:"

        /** `null` for a line of the JVM's. */
        fun decode(line: String): Message? {
            if (!line.startsWith(MARK)) return null
            val (kind, text) = line.removePrefix(MARK).split(' ')
            return Message(kind.toInt(), URLDecoder.decode(text, Charsets.UTF_8))
        }
    }
}
