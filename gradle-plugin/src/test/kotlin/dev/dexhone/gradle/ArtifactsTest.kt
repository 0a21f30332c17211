package dev.dexhone.gradle

import dev.dexhone.gradle.App.Companion.TASK
import org.gradle.testkit.runner.TaskOutcome
import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertNotEquals
import org.junit.Assert.assertTrue
import org.junit.Test
import java.io.File

/** What the task takes from AGP, and what it hands back. */
class ArtifactsTest {
    @Test
    fun `the app keeps what only aapt and services name, and its mapping, profile and metadata are true`() {
        val app = App()
        app.build("packageFreeRelease", "bundleFreeRelease")
        assertEquals(App.OUTPUT, runOnArt(app.apk("freeRelease")))
        val dex = app.dex().text()
        assertContains(dex, "Lapp/OnlyInManifest;")
        assertContains(app.metadata("r8.json")!!, sha256(app.dex()))

        val mapping = app.metadata("proguard.map")!!
        assertEquals(app.file("build/outputs/mapping/freeRelease/mapping.txt").readText(), mapping)
        assertNotEquals(app.file("build/intermediates/mapping/freeRelease/minifyFreeReleaseWithR8/mapping.txt").readText(), mapping)
        assertContains(dex, """"pg-map-id":"${Regex("pg_map_id: (.*)").find(mapping)!!.groupValues[1]}"""")

        val sums = Regex("app.Sums -> (.*):").find(mapping)!!.groupValues[1].replace('.', '/')
        val profile = app.metadata("baseline-prof.txt")!!
        assertEquals(app.file("build/intermediates/r8_art_profile/freeRelease/dexhoneFreeRelease/file.dat").readText(), profile)
        assertContains(profile, "Lapp/Main;\n", "HSPL$sums;->")

        app.file("src/main/baseline-prof.txt").delete()
        app.build("bundleFreeRelease")
        assertEquals(null, app.metadata("baseline-prof.txt"))
    }

    @Test
    fun `a second build is up to date, and a copy comes from the build cache`() {
        val cache = temporaryDirectory()
        val (app, copy) = List(2) { App(cache).configure("dexhone.keepRules.from('extra.pro')") }
        listOf(app, copy).forEach { it.file("extra.pro").writeText("-keep class app.Extra") }
        assertEquals(TaskOutcome.SUCCESS, app.build("bundleFreeRelease").task(TASK)!!.outcome)

        val second = app.build("bundleFreeRelease")
        assertEquals(TaskOutcome.UP_TO_DATE, second.task(TASK)!!.outcome)
        assertContains(second.output, "Reusing configuration cache")

        assertEquals(TaskOutcome.FROM_CACHE, copy.build("bundleFreeRelease").task(TASK)!!.outcome)
        assertArrayEquals(app.bundle("freeRelease").readBytes(), copy.bundle("freeRelease").readBytes())
        assertTrue(copy.file("build/reports/dexhone/freeRelease.html").exists())

        // R8's own output is the same with this rule, but its configuration is not.
        app.file("proguard-rules.pro").appendText("-keep class app.Absent\n")
        assertEquals(TaskOutcome.SUCCESS, app.build("bundleFreeRelease").task(TASK)!!.outcome)
    }

    @Test
    fun `the seeds are an input, and are passed only with the R8 run that wrote them`() {
        val app = App()
        val seeds = app.file("build/intermediates/mapping/freeRelease/minifyFreeReleaseWithR8/seeds.txt")
        val passed = "\"seeds\":\"${seeds.canonicalPath}\""
        assertContains(app.options(), passed)
        assertContains(seeds.readText(), "app.Main: void main(java.lang.String[])")

        seeds.appendText("\n")
        assertContains(app.options("-x", "minifyFreeReleaseWithR8"), passed)

        val options = app.configure("android.buildTypes.release.minifyEnabled = false").options()
        assertTrue(seeds.exists())
        assertFalse(options, "seeds" in options)
    }

    @Test
    fun `the API levels beside the platform's jar are an input`() {
        val app = App()
        val jar = app.file("sdk/android.jar")
        for (name in listOf("android.jar", "java-base.jar")) File("../.cache/$name").copyTo(jar.resolveSibling(name))
        val sdk = "-PstandIn.androidJar=$jar"
        assertFalse("api-versions" in app.options(sdk, "--no-build-cache"))

        val levels = app.file("sdk/data/api-versions.xml").apply { parentFile.mkdirs() }
        levels.writeText("<api/>")
        assertContains(app.options(sdk), "\"api-versions\":\"$levels\"")
        levels.writeText("<levels/>")
        assertContains(app.fail(TASK, sdk), "api-versions.xml: at line 1: expected <api>")
    }

    @Test
    fun `without R8 no rule closes the world, and the profile and metadata still pass through`() {
        val app = App().configure("android.buildTypes.release.minifyEnabled = false\ndexhone.keepRules.from('proguard-rules.pro')")
        assertContains(app.options("packageFreeRelease"), """"keep-rules":[]""", "profile-out")
        assertEquals(App.OUTPUT, runOnArt(app.apk("freeRelease")))
        assertContains(app.metadata("d8.json")!!, sha256(app.dex()))
        assertContains(app.metadata("baseline-prof.txt")!!, "HSPLapp/Sums;->ofSquares(I)J")
        assertEquals(null, app.metadata("proguard.map"))
    }

    @Test
    fun `R8 that only the optimization block turns on gives its rules, unless it shrinks only some packages`() {
        val script = "android.buildTypes.release.minifyEnabled = false\nandroid.buildTypes.release.optimization.enable = true\n"
        val app = App().configure(script)
        for (version in listOf("9.1", "8.13")) {
            assertContains(app.options(agp(version), "packageFreeRelease"), "configuration.txt", "seeds.txt", "mapping-out")
            assertContains(app.metadata("r8.json")!!, sha256(app.dex()))
            assertEquals(App.OUTPUT, runOnArt(app.apk("freeRelease")))
        }

        val options = app.configure(script + "android.buildTypes.release.optimization.packageScope = ['app.**']").options(agp("9.1"))
        assertContains(options, """"keep-rules":[]""", "mapping-out")
        assertFalse(options, "seeds" in options)
    }

    @Test
    fun `later callbacks still set experimental properties, which turn R8 on and its rewriting of the profile off`() {
        val app =
            App().configure(
                """
                android.buildTypes.release.minifyEnabled = false
                androidComponents.onVariants(androidComponents.selector().all()) {
                    it.experimentalProperties.put('com.android.tools.r8.experimentalPartialShrinkingEnabled', true)
                    it.experimentalProperties.put('android.experimental.art-profile-r8-rewriting', false)
                }
                """,
            )
        val options = app.options()
        assertContains(options, """"keep-rules":[]""")
        assertFalse(options, "profile-in" in options || "seeds" in options)
        assertContains(app.metadata("r8.json")!!, sha256(app.dex()))
        assertEquals(app.file("src/main/baseline-prof.txt").readText(), app.metadata("baseline-prof.txt"))
    }

    @Test
    fun `twelve dex files keep their order when AGP sorts them as text`() {
        val directory = temporaryDirectory()
        val numbers = (1..12).map(Int::toString)
        numbers.forEach { directory.resolve(if (it == "1") "classes.dex" else "classes$it.dex").writeText(it) }
        assertEquals(numbers, dexFilesIn(directory).map { it.readText() })
        padDexNumbers(directory)
        assertEquals(numbers, directory.listFiles()!!.sorted().map { it.readText() })
    }
}
