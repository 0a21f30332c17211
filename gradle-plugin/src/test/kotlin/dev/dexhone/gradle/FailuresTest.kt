package dev.dexhone.gradle

import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertThrows
import org.junit.Assert.assertTrue
import org.junit.Test

class FailuresTest {
    private val app = App()

    @Test
    fun `bad input fails the build with the core's message, and the daemon lives on`() {
        app.configure(
            """
            dexhone.keepRules.from('extra.pro')
            tasks.register('daemon') { doLast { println "pid ${'$'}{ProcessHandle.current().pid()}." } }
            """,
        )
        app.file("extra.pro").writeText("# A comment\n-keep clas app.Main\n")
        val failure = app.fail("daemon", "dexhoneFreeRelease")
        assertContains(failure, "extra.pro:2:")
        assertFalse(app.file("build/outputs/mapping/freeRelease/mapping.txt").exists())

        app.file("extra.pro").writeText("-dontoptimize")
        val success = app.build("daemon", "dexhoneFreeRelease").output
        assertContains(success, Regex("""pid \d+\.""").find(failure)!!.value, "extra.pro:1: -dontoptimize")
    }

    @Test
    fun `a variant that is over its own budget fails, and leaves its report`() {
        app.file("old.json").writeText("""{"bytes": {"after": {"raw": 100}}}""")
        app.configure(
            """
            dexhone { maxDexSize = '1MB'; variant('freeRelease') { maxDexSize = '0.5kB' } }
            dexhone.variant('freeDebug') { enabled = true; maxDexDownloadSize = '300' }
            dexhone.variant('paidDebug') { enabled = true; baselineReport = file('old.json'); maxGrowth = '10%' }
            """,
        )
        val output = app.fail("dexhoneFreeRelease", "dexhonePaidRelease", "dexhoneFreeDebug", "dexhonePaidDebug", "--continue")
        assertContains(output, "the 300 of --max-download-size", "the 110 that --max-growth allows")
        assertContains(output, "dexhoneFreeRelease FAILED", "more than the 500 of", "freeRelease.html shows")
        assertContains(output, "Dexhone: dex ", "my%20app/build/reports/dexhone/paidRelease.html")
        assertContains(app.file("build/reports/dexhone/freeRelease.html").readText(), "<html")
        assertFalse(app.file("build/outputs/mapping/freeRelease/mapping.txt").exists())
    }

    @Test
    fun `a misspelt pass or goal gets the core's list`() {
        app.configure(
            """
            dexhone.variant('freeDebug') { enabled = true; enable 'dead-cod' }
            dexhone.variant('paidDebug') { enabled = true; goal = 'tiny' }
            """,
        )
        val output = app.fail("dexhoneFreeDebug", "dexhonePaidDebug", "--continue")
        assertContains(output, "names the pass `dead-cod`", "dead-code, ", "`tiny`. Choose from `size`, `balanced`, `speed`")
    }

    @Test
    fun `a misspelt variant, flavor or build type gets the real ones`() {
        assertContains(app.configure("dexhone.variant('freeRelase') {}").fail(), "freeDebug, freeRelease, paidDebug, paidRelease")
        assertContains(app.configure("dexhone.flavor('release') {}").fail(), "the flavor `release`", "Choose from free, paid")
        assertContains(app.configure("dexhone.buildType('Debug') {}").fail(), "the build type `Debug`", "Choose from debug, release")
    }

    @Test
    fun `a variant that Dexhone cannot serve fails alone, and is not packaged`() {
        fun assertRefused(
            message: String,
            vararg arguments: String,
        ) {
            val output = app.fail("packageFreeDebug", "packageFreeRelease", "bundleFreeRelease", "--continue", *arguments)
            assertContains(output, "${App.TASK} FAILED", "Task :packageFreeDebug", message)
            assertEquals(output, 1, Regex("Task .* FAILED").findAll(output).count())
            assertTrue(app.apk("freeDebug").delete())
            assertFalse(app.apk("freeRelease").exists() || app.bundle("freeRelease").exists())
        }
        assertRefused("does not work with the Android Gradle Plugin 8.2", agp("8.2"))
        // The plugin looks for these in `onVariants`, after evaluation, and when its task is configured.
        for (artifact in listOf("DEX", "R8_ART_PROFILE", "AAPT_PROGUARD_FILE")) {
            assertRefused("needs the artifact $artifact, which the Android Gradle Plugin 8.11 lacks", "-PstandIn.without=$artifact")
        }
        app.configure("android.defaultConfig.minSdk = 19")
        assertRefused("freeRelease: its minSdk is 19")
    }

    @Test
    fun `a plugin that is applied or switched wrongly says so`() {
        assertContains(app.fail("-Pdexhone.enabled=no"), "dexhone.enabled is `no`")
        app.file("build.gradle").writeText("plugins { id 'dev.dexhone' version \"\$pluginVersion\" }")
        assertContains(app.fail(), "does not apply com.android.application")
        app.file("settings.gradle").appendText("include 'child'")
        app.file("build.gradle").writeText("plugins { id 'dev.dexhone' version \"\$pluginVersion\" apply false }")
        app.file("child").mkdir()
        app.file("child/build.gradle").writeText("plugins { id 'com.android.application' version '8.11.1'; id 'dev.dexhone' }")
        assertContains(app.fail(), "cannot see the classes of the Android Gradle Plugin")
    }

    @Test
    fun `a platform without a library is named`() {
        val message = assertThrows(DexhoneException::class.java) { NativeLibrary.read("Linux", "s390x") }.message!!
        assertContains(message, "no library for Linux on s390x", "-Pdexhone.enabled=false")
    }

    @Test
    fun `a cancelled build stops the work`() {
        // ART's class library takes seconds to optimize. The token is the one that Ctrl-C cancels.
        app.file("large").mkdir()
        app.file("large/classes.dex").writeBytes(entriesOf(artHome.resolve("framework/core.jar")).getValue("classes.dex"))
        app.configure(
            """
            def token = gradle.services.get(org.gradle.initialization.BuildCancellationToken)
            tasks.register('large', dev.dexhone.gradle.DexhoneTask) {
                dexIn.add(layout.projectDirectory.dir('large'))
                minSdk = 29
                dexOut = file('out/dex')
                jsonReport = file('out/report.json')
                htmlReport = file('out/report.html')
                libraryCache = file('libraries')
                logging.addStandardOutputListener({ text ->
                    if (text.contains("Dexhone's options")) Thread.start { token.cancel() }
                } as StandardOutputListener)
            }
            """,
        )
        val arguments = arrayOf("large", "--info", "--no-configuration-cache", "--warning-mode=none")
        val cancelled = assertThrows(IllegalStateException::class.java) { app.fail(*arguments) }
        assertContains(cancelled.message!!, "Dexhone's options", "Build cancelled while executing task ':large'")
        assertEquals(
            emptyList<Any>(),
            app
                .file("out")
                .walk()
                .filter { it.isFile }
                .toList(),
        )
    }
}
