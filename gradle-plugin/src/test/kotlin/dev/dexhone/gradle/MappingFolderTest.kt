package dev.dexhone.gradle

import org.gradle.testkit.runner.TaskOutcome
import org.gradle.testkit.runner.TaskOutcome.FROM_CACHE
import org.gradle.testkit.runner.TaskOutcome.SUCCESS
import org.gradle.testkit.runner.TaskOutcome.UP_TO_DATE
import org.junit.Assert.assertEquals
import org.junit.Assert.assertNotEquals
import org.junit.Test
import java.io.File

private const val SHRINK = "android.buildTypes.release.shrinkResources = true"
private val files = setOf("configuration.txt", "mapping.txt", "resources.txt", "seeds.txt", "usage.txt")

/** What `build/outputs/mapping/VARIANT` holds after a build. */
class MappingFolderTest {
    private val app = App().configure(SHRINK)
    private val rules = app.file("proguard-rules.pro").readText()
    private val folder = app.file("build/outputs/mapping/freeRelease")

    /** Returns what became of R8's task and of Dexhone's. */
    private fun build(
        expected: Set<String>,
        vararg arguments: String,
    ): List<TaskOutcome?> {
        val result = app.build("bundleFreeRelease", *arguments)
        assertEquals(expected, folder.list()!!.toSet())
        assertEquals(app.metadata("proguard.map"), text("mapping.txt"))
        return listOf(":minifyFreeReleaseWithR8", App.TASK).map { result.task(it)?.outcome }
    }

    private fun text(name: String) = folder.resolve(name).readText()

    private fun contents() = folder.listFiles()!!.associate { it.name to sha256(it.readBytes()) }

    @Test
    fun `it has this build's files after a switch, and both tasks come from the cache`() {
        val all = files + "mapping.prt"
        val version = agp("9.0")
        assertEquals(listOf(SUCCESS, null), build(all, version, App.OFF))
        val off = contents()
        // Only the outputs' paths differ for R8.
        assertEquals(listOf(FROM_CACHE, SUCCESS), build(all, version))
        val on = contents()
        assertEquals(setOf("mapping.prt", "mapping.txt"), all.filter { on[it] != off[it] }.toSet())
        assertEquals(listOf(UP_TO_DATE, UP_TO_DATE), build(all, version))
        assertEquals(listOf(FROM_CACHE, null), build(all, version, App.OFF))
        assertEquals(off, contents())
        assertEquals(listOf(FROM_CACHE, FROM_CACHE), build(all, version))
        assertEquals(on, contents())

        app.file("proguard-rules.pro").appendText("-keep class app.Rates\n")
        app.configure("")
        build(all - "resources.txt", version)
        assertContains(text("configuration.txt"), "-keep class app.Rates")
        assertContains(text("seeds.txt"), "app.Rates")

        app.file("proguard-rules.pro").writeText(rules)
        app.configure(SHRINK)
        assertEquals(listOf(FROM_CACHE, FROM_CACHE), build(all, version))
        assertEquals(on, contents())

        app.configure("android.buildTypes.release.minifyEnabled = false").build("bundleFreeRelease", version)
        assertEquals(emptyList<String>(), folder.list()!!.toList())
    }

    @Test
    fun `missing_rules is there when R8 has failed, and only then`() {
        app.file("proguard-rules.pro").appendText("-kep class app.Rates\n")
        app.fail("bundleFreeRelease")
        assertEquals(listOf("missing_rules.txt"), folder.list()!!.toList())
        app.file("proguard-rules.pro").writeText(rules)
        build(files)
    }

    @Test
    fun `a resource shrinker after Dexhone finds what the code uses, and its log stays`() {
        build(files, agp("8.3"))
        assertEquals(listOf(UP_TO_DATE, UP_TO_DATE), build(files, agp("8.3")))
        assertEquals("raw/unused unused\nraw/used used\n", text("resources.txt"))
        assertEquals(listOf("used\n", ""), listOf("used", "unused").map { app.bundled("base/res/raw/$it.txt")!!.text() })
    }

    @Test
    fun `the partitioned mapping retraces as the text does`() {
        // Sums overflows on the square of 46341.
        val main = app.file("src/main/java/app/Main.java")
        val overflow = "try { Sums.ofSquares(50000); } catch (ArithmeticException e) { e.printStackTrace(System.out); }"
        main.writeText(main.readText().replace("// R8", "$overflow // R8"))
        build(files + "mapping.prt", agp("9.1"), "packageFreeRelease")
        val trace = app.file("trace.txt").apply { writeText(runOnArt(app.apk("freeRelease"))) }

        fun retrace(vararg mapping: Any) = java("-cp", r8, "com.android.tools.r8.retrace.Retrace", *mapping, trace)
        val frames = retrace(folder.resolve("mapping.txt"))
        assertContains(frames, "at app.Sums.ofSquares(Sums.java:7)", "at app.Main.main(Main.java:9)")
        assertEquals(frames, retrace("--partition-map", folder.resolve("mapping.prt")))
        assertNotEquals(
            frames,
            retrace("--partition-map", app.file("build/intermediates/mapping/freeRelease/minifyFreeReleaseWithR8/mapping.prt")),
        )
    }
}

private val r8: File = checkout.resolve(System.getenv("R8_JAR") ?: ".cache/r8.jar")
