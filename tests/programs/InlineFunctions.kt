@file:JvmName("InlineFunctions")

import support.Trace.log
import support.Trace.nonZero
import support.Trace.where

// Inlining leaves marker variables, copies, casts and repeated tails, on lines past the file's end.

private sealed interface Shape

private data class Square(
    val side: Int,
    val label: String? = null,
) : Shape

private object Point : Shape

@JvmInline
private value class Metres(
    val length: Long,
) : Shape

private inline fun <T> guarded(
    fallback: () -> T,
    body: () -> T,
): T =
    try {
        body()
    } catch (e: IllegalStateException) {
        log(e)
        fallback()
    } finally {
        where()
    }

private inline fun <reified T> Any?.orElse(other: () -> T): T = this as? T ?: other()

private fun describe(
    a: Int = 1,
    b: Long = a * 2L,
    c: String = "c$b",
    d: Double = b / 3.0,
) = "$a $b $c ${d.toLong()}"

fun nonLocalReturns(
    x: Int,
    array: IntArray?,
): Int {
    array!!.forEachIndexed { index, element ->
        guarded({ return -index }) {
            if (element == x) return@forEachIndexed
            if (index == x) return element
            log(guarded({ 7 }) { nonZero(element) } / nonZero(x - 7))
        }
    }
    return array.sumOf { it * x }
}

fun reifiedCasts(value: Any?): Int =
    value.orElse<String> { "none" }.length + value.orElse<IntArray> { IntArray(5) }.size + value.orElse<Int> { value as Int }

fun collections(x: Int): String =
    (0..(x and 7))
        .map { it * it - x }
        .filter { it % 3 != 0 }
        .groupBy { it and 1 }
        .mapValues { (key, values) -> values.fold(key.toLong()) { sum, value -> sum * 5 + value } }
        .toString()

fun smartCasts(x: Int): Long {
    val shape = listOf(Square(x), Square(x, "named"), Point, Metres(x.toLong()), null)[x and 7]
    return when (shape) {
        is Square -> shape.copy(side = shape.side + 1).let { (side, label) -> side.toLong() + (label?.length ?: -1) }
        is Metres -> shape.length * 100
        Point -> 0
        null -> error("no shape")
    }
}

fun defaultArguments(x: Int): String = describe() + describe(x) + describe(c = "given", a = x) + describe(d = x * 1e9)

fun rangesAtTheEnds(x: Int): Long {
    var sum = 0L
    for (i in x - 2..x) sum += i
    for (i in x downTo x - 5 step 2) sum = sum * 3 + i
    for (i in x.toUInt() until x.toUInt() + 2u) sum += (i / 3u).toLong()
    return if (x in -1..4) -sum else sum
}

fun lockedAndClosed(text: String?): Int =
    synchronized(Point) {
        text?.reader().use { reader ->
            val first = reader?.read() ?: return -2
            runCatching { text!!.toInt() }.getOrElse { 100 / (first + 1) }
        }
    }
