@file:JvmName("Coroutines")

import support.Trace.log
import support.Trace.nonZero
import support.Trace.where
import kotlin.coroutines.Continuation
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.resume
import kotlin.coroutines.resumeWithException
import kotlin.coroutines.startCoroutine
import kotlin.coroutines.suspendCoroutine

// State machines jump into the middle of loops and tries, so their graphs are irreducible.

private val pending = ArrayDeque<() -> Unit>()

/** Suspends for an odd value, and fails for a three. */
private suspend fun echo(value: Int): Int {
    if (value % 2 == 0) return value
    return suspendCoroutine { waiting ->
        pending.add {
            if (value == 3) waiting.resumeWithException(IllegalStateException("three")) else waiting.resume(value)
        }
    }
}

private fun drive(vararg bodies: suspend () -> Any?) {
    for (body in bodies) {
        body.startCoroutine(Continuation(EmptyCoroutineContext) { log(it.exceptionOrNull() ?: it.getOrNull()) })
    }
    while (pending.isNotEmpty()) pending.removeFirst()()
}

fun definedBeforeTryAndReadInHandler(x: Int) =
    drive({
        val before = x * 31L
        var stage = "start"
        try {
            echo(x)
            stage = "first"
            nonZero(echo(x + 1) - 2)
            stage = "second"
            echo(x + 2)
        } catch (e: IllegalStateException) {
            log(e)
            "$stage $before ${echo(5)}"
        }
    })

fun nestedLoops(x: Int) =
    drive({
        var a = x.toLong()
        var b = 1L
        var scale = 0.5
        outer@ for (i in 0..3) {
            for (j in i..3) {
                if (j == x) continue@outer
                a = b.also { b = a + echo(i * 4 + j + 4) }
                scale *= echo(j + 5)
            }
        }
        arrayOf<Any>(a, b, scale)
    })

fun suspendsInFinally(x: Int) =
    drive({
        var sum = 0
        for (i in 0..2) {
            try {
                if (i == x) break
                sum += echo(x + i)
            } finally {
                log(echo(sum * 2 + 5))
                where()
            }
        }
        sum
    })

fun interleaved(text: String?) {
    val order = StringBuilder()

    suspend fun spell(word: CharSequence?): Int {
        for (letter in word!!) order.append(letter).append(echo(letter.code))
        return word.length
    }
    drive({ spell(text) }, { spell("ace") + spell(text?.let(::StringBuilder)) })
    log(order)
}

fun generator(x: Int): Long =
    sequence {
        var (a, b) = 0L to x.toLong()
        while (true) {
            yield(a)
            if (a % 3 == 1L) yieldAll(listOf(-a, 100 / (b - 1)))
            a = b.also { b += a }
        }
    }.take(12).fold(0L) { hash, value -> hash * 31 + value }
