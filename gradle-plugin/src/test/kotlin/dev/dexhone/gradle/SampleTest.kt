package dev.dexhone.gradle

import org.junit.Assert.assertEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

/** Judges what `samples/gradle/demo` left. That build is in the Kotlin DSL; the other tests' are in Groovy. */
class SampleTest {
    private val output = File(System.getProperty("demoOutput").ifEmpty { error("run scripts/test-gradle, which runs the demo") })
    private val off = output.resolve("off.apk")
    private val on = output.resolve("on.apk")

    @Test
    fun `the APK is smaller, and signed`() {
        assertTrue("${on.length()} against ${off.length()}", on.length() < off.length())
        execute("apksigner", "verify", on)
    }

    @Test
    fun `bundletool accepts the bundle`() =
        assertContains(bundletool("validate", "--bundle=${output.resolve("on.aab")}"), "dex/classes.dex")

    @Test
    fun `the report names the module and its libraries`() =
        assertContains(
            output.resolve("paidRelease.json").readText().substringAfter("\"owners\""),
            """"name": ":app"""",
            """"name": "org.jsoup:jsoup:1.17.2"""",
        )

    @Test
    fun `ART verifies every class`() {
        val findings = execute(artHome.resolve("bin/art-verify"), "--android", on).lines()
        assertEquals(emptyList<String>(), findings.filter { it.startsWith("HARD") || it.startsWith("SOFT") })
    }

    @Test
    fun `the code prints the same on ART`() {
        val (before, after) = listOf(off, on).map { runOnArt(it, mainClass = "com.example.shop.Receipt") }
        assertContains(before, "green tea", "to pay: 3825\n", "not an order")
        assertEquals(before, after)
    }
}
