package dev.dexhone.gradle

import org.gradle.testkit.runner.TaskOutcome
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Test
import java.io.File

/** Tests and native code use `Rates.TABLE`, which no rule keeps. */
class InstrumentedTestsTest {
    private val app = App()

    private fun run(test: File) = runOnArt(test, app.apk("freeRelease"), mainClass = "tests.RatesTest")

    @Test
    fun `the app's own tests find what R8 left`() {
        app.configure("android.testBuildType = 'release'").build("packageFreeRelease", "packageFreeReleaseAndroidTest")
        assertEquals("21\n", run(app.apk("freeReleaseAndroidTest")))
    }

    @Test
    fun `so do those of a test module unless it instruments itself, and those that the block names`() {
        app.include("ui-tests").file("src/androidTest").copyRecursively(app.file("ui-tests/src/main"))
        // The module is not asked for, so Gradle would not configure it.
        app.build(":packageFreeRelease", "--configure-on-demand", "--no-configuration-cache")
        assertEquals(TaskOutcome.UP_TO_DATE, app.build("packageFreeRelease").task(App.TASK)!!.outcome)
        val test = app.apk("freeRelease", "ui-tests")
        assertEquals("21\n", run(test))

        app.file("ui-tests/build.gradle").appendText("android.experimentalProperties['android.experimental.self-instrumenting'] = true")
        assertFalse("\"tests\"" in app.options())

        app.file("ui-tests/build/intermediates/work/freeRelease/tests.jar").copyTo(app.file("tests.jar"))
        app.configure("dexhone.flavor('free') { testClasses.from('tests.jar') }").build("packageFreeRelease")
        assertEquals("21\n", run(test))
    }

    @Test
    fun `the table goes if nothing uses it, and stays if a native library names it`() {
        app.file("proguard-rules.pro").appendText("-dontobfuscate\n")
        app.build("bundleFreeRelease")
        assertContains(app.file("build/intermediates/dex/freeRelease/minifyFreeReleaseWithR8/classes.dex").readBytes().text(), "TABLE")
        assertFalse("TABLE" in app.dex().text())

        app.file("src/main/jniLibs/x86/librates.so").apply { parentFile.mkdirs() }.writeText("\u0000app/Rates\u0000TABLE\u0000")
        app.build("bundleFreeRelease")
        assertContains(app.dex().text(), "TABLE")
    }
}
