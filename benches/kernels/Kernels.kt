// Everyday Kotlin, of the kinds that make short-lived objects. Some of them are the library's, or do escape.
package kernels

import kotlin.math.sqrt

data class Vec(
    val x: Double,
    val y: Double,
) {
    operator fun plus(other: Vec) = Vec(x + other.x, y + other.y)

    operator fun minus(other: Vec) = Vec(x - other.x, y - other.y)

    operator fun times(factor: Double) = Vec(x * factor, y * factor)

    fun length() = sqrt(x * x + y * y)
}

/** Value objects with operators. */
fun orbit(steps: Int): Long {
    var position = Vec(1.0, 0.0)
    var velocity = Vec(0.0, 1.0)
    repeat(steps) {
        val pull = Vec(0.0, 0.0) - position
        val distance = pull.length()
        velocity += pull * (0.001 / (distance * distance * distance))
        position += velocity * 0.001
    }
    return ((position - velocity).length() * 1e6).toLong()
}

fun divide(
    a: Int,
    b: Int,
): Pair<Int, Int> = if (b == 0) 0 to a else a / b to a % b

/** Pairs of boxes as results, destructured. */
fun digits(count: Int): Long {
    var sum = 0L
    for (number in 1..count) {
        val (thousands, rest) = divide(number * 7919, 1000)
        val (tens, ones) = divide(rest, number and 15)
        sum += thousands + tens + ones
    }
    return sum
}

fun visit(
    values: IntArray,
    action: (Int) -> Unit,
) {
    for (value in values) action(value)
}

/** Lambdas that change captured variables. */
fun statistics(count: Int): Long {
    val values = IntArray(6) { it * 313 }
    var result = 0L
    for (round in 0 until count / 4) {
        var sum = 0L
        var largest = 0
        visit(values) { sum += it + round }
        visit(values) { if (it xor round > largest) largest = it xor round }
        result += sum + largest
    }
    return result
}

sealed interface Parsed {
    data class Number(
        val value: Int,
        val end: Int,
    ) : Parsed

    data class Failure(
        val position: Int,
    ) : Parsed
}

fun parse(
    text: String,
    start: Int,
): Parsed {
    var end = start
    var value = 0
    while (end < text.length && text[end] in '0'..'9') value = value * 10 + (text[end++] - '0')
    return if (end > start) Parsed.Number(value, end) else Parsed.Failure(start)
}

/** Results as a sealed type, of which the failures are kept. */
fun numbers(count: Int): Long {
    val text = "12 345 6 7890 11 2 33 444 5 66 777 8 90 1 23 x 456"
    val failures = ArrayList<Parsed.Failure>()
    var sum = 0L
    var position = 0
    repeat(count) {
        position =
            when (val parsed = parse(text, position)) {
                is Parsed.Number -> {
                    sum += parsed.value
                    parsed.end + 1
                }

                is Parsed.Failure -> {
                    failures += parsed
                    (parsed.position + 2) % text.length
                }
            }
    }
    return sum + failures.size + (parse("x", count and 1) as Parsed.Failure).position
}

fun overlap(
    a: IntRange,
    b: IntRange,
): IntRange = maxOf(a.first, b.first)..minOf(a.last, b.last)

/** Ranges as values. */
fun windows(count: Int): Long {
    var sum = 0L
    for (start in 0 until count / 2) {
        val visible = overlap(start..start + 9, (start and -8)..(start or 3))
        for (index in visible) sum += index
        if (start in overlap(visible, 0..1000)) sum++
    }
    return sum
}

data class Cursor(
    val line: Int = 0,
    val column: Int = 0,
    val words: Int = 0,
)

fun Cursor.after(char: Char) =
    when (char) {
        '\n' -> copy(line = line + 1, column = 0)
        ' ' -> copy(column = column + 1, words = words + 1)
        else -> copy(column = column + 1)
    }

/** Immutable state, copied at each step. */
fun scan(count: Int): Long {
    val text = "one state\nfor each of the characters\n"
    var cursor = Cursor()
    for (index in 0 until count) cursor = cursor.after(text[index % text.length])
    return cursor.after(' ').run { line * 1_000_000L + words * 100 + column }
}

/** Collections and strings, which the library allocates. */
fun report(count: Int): Long {
    var length = 0L
    repeat(count / 100) { round ->
        val names = (0 until 8).map { it * round }.filter { it % 3 != 1 }.map { "item $it" }
        length += names.joinToString().length
    }
    return length
}
