package dev.dexhone.gradle

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test

private val variants = listOf("freeDebug", "freeRelease", "paidDebug", "paidRelease")

class TogglesTest {
    private val app = App()

    /** The digest of each variant's APK. */
    private fun build(
        block: String,
        vararg arguments: String,
    ): Map<String, String> {
        val tasks = variants.map { "package${it.replaceFirstChar(Char::uppercaseChar)}" }
        app.configure("dexhone {\n$block\n}").build(*tasks.toTypedArray(), *arguments)
        return variants.associateWith { sha256(app.apk(it).readBytes()) }
    }

    private fun Map<String, String>.differences(other: Map<String, String>) = keys.filter { this[it] != other[it] }

    @Test
    fun `each level changes just its variants, and overrides those before it`() {
        val off = build("enabled = true", App.OFF)
        assertFalse(app.file("build/reports/dexhone").exists())
        val byDefault = build("")
        assertEquals(listOf("freeRelease", "paidRelease"), byDefault.differences(off))

        // Each line goes before the last, so the order in the file is not what decides.
        var block = ""
        val steps =
            listOf(
                "enabled = false" to listOf(),
                "buildType('debug') { enabled = true }" to listOf("freeDebug", "paidDebug"),
                "flavor('free') { enabled = false }; flavor('paid') { enabled = true }" to listOf("paidDebug", "paidRelease"),
                "variant('freeDebug') { enabled = true }" to listOf("freeDebug", "paidDebug", "paidRelease"),
            )
        for ((line, optimized) in steps) {
            block = "$line\n$block"
            assertEquals(block, optimized, build(block).differences(off))
        }
        assertEquals(App.OUTPUT, runOnArt(app.apk("freeDebug")))

        app.file("extra.pro").writeText("-keep,includecode class ** { *; }")
        assertEquals(listOf("freeRelease"), build("flavor('free') { keepRules.from('extra.pro') }").differences(byDefault))

        val exclusions = "exclude 'outline:app.Main'; variant('paidRelease') { exclude 'app.Sums.ofRounds' }"
        assertEquals(listOf("paidRelease"), build(exclusions).differences(byDefault))

        val passes = app.passesRun("paidRelease").joinToString { "'$it'" }
        assertEquals(listOf("paidRelease"), build("disable $passes; flavor('free') { enable $passes }").differences(byDefault))
        assertTrue(app.passesRun("paidRelease").isEmpty())
    }

    @Test
    fun `the build types on which baseline profiles are recorded are off, unless the block turns them on`() {
        app.configure(
            """
            android.buildTypes { nonMinifiedRelease {}; benchmarkRelease {} }
            dexhone.variant('paidNonMinifiedRelease') { enabled = true }
            """,
        )
        val on = Regex("^dexhone(\\w+)", RegexOption.MULTILINE).findAll(app.build("tasks", "--all").output).map { it.groupValues[1] }
        assertEquals(
            listOf("FreeBenchmarkRelease", "FreeRelease", "PaidBenchmarkRelease", "PaidNonMinifiedRelease", "PaidRelease"),
            on.toList(),
        )
    }

    @Test
    fun `the goal comes from the strongest level, and an earlier dimension is the stronger`() {
        app.configure(
            """
            android.flavorDimensions << 'store'
            android.productFlavors { play { dimension = 'store' } }
            dexhone {
                enabled = true
                goal = 'size'
                flavor('free') { goal = 'balanced' }
                flavor('play') { goal = 'speed' }
            }
            """,
        )
        val log = app.build("dexhoneFreePlayDebug", "dexhonePaidPlayDebug", "--info").output
        val goals = Regex(""""goal":"(\w+)".*/(\w+)\.json""").findAll(log).associate { it.groupValues[2] to it.groupValues[1] }
        assertEquals(mapOf("freePlayDebug" to "balanced", "paidPlayDebug" to "speed"), goals)
    }
}
