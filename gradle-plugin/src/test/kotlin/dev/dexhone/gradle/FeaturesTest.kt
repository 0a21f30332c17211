package dev.dexhone.gradle

import org.junit.Assert.assertArrayEquals
import org.junit.Assert.assertEquals
import org.junit.Assert.assertFalse
import org.junit.Assert.assertTrue
import org.junit.Test

private const val FEATURES = "android.dynamicFeatures.addAll([':chat', ':maps', ':art'])\n"
private val modules = listOf("base", "chat", "maps")
private const val EXPECTED = "${App.OUTPUT}chat 14\nmaps 30\n"

/** An app with two dynamic features that have code, and one that has none. */
class FeaturesTest {
    private val app = App().include("chat", "maps", "art").configure(FEATURES)

    /** Runs the APKs that bundletool makes of the bundle. */
    private fun runBundle(): String {
        val bundle = "--bundle=${app.bundle("freeRelease")}"
        val directory = temporaryDirectory()
        assertContains(bundletool("validate", bundle), "Feature module: chat", "Feature module: maps", "Feature module: art")
        bundletool("build-apks", bundle, "--output=$directory/apks", "--output-format=DIRECTORY")
        return runOnArt(*modules.map { directory.resolve("apks/splits/$it-master.apk") }.toTypedArray())
    }

    /** Builds and runs the APKs that the modules package themselves. */
    private fun runApks(vararg arguments: String): String {
        app.build("packageFreeRelease", "bundleFreeRelease", *arguments)
        return runOnArt(*listOf(".", "chat", "maps").map { app.apk("freeRelease", it) }.toTypedArray())
    }

    @Test
    fun `the base and its features get smaller, and run together`() {
        assertEquals(EXPECTED, runApks(App.OFF))
        val before = modules.associateWith { app.dex(it).size }

        for (library in listOf("src/main/jniLibs/x86/libbase.so", "maps/src/main/jniLibs/x86/libmaps.so")) {
            app.file(library).apply { parentFile.mkdirs() }.writeText("code")
        }
        val native = "build/intermediates/work/freeRelease/native"
        assertContains(app.options(), "my app/$native", "my app/maps/$native", "feature-chat.jar")
        for (module in listOf("base", "maps")) assertTrue(module, app.dex(module).size < before.getValue(module))
        assertTrue(modules.sumOf { app.dex(it).size } < before.values.sum())
        assertContains(app.dex("maps").text(), "Lmaps/OnlyInManifest;")
        assertContains(app.metadata("r8.json")!!, *modules.map { sha256(app.dex(it)) }.toTypedArray())
        assertContains(app.metadata("baseline-prof.txt")!!, "Lapp/Main;\n")
        assertEquals(EXPECTED, runBundle())

        // Through AGP 8.8, the base's dex is another artifact.
        val dex = modules.associateWith(app::dex)
        assertEquals(EXPECTED, runApks(agp("8.8")))
        modules.forEach { assertArrayEquals(it, dex[it], app.dex(it)) }
    }

    @Test
    fun `without R8 the features stay as they are, and find all of the base`() {
        app.configure(FEATURES + "android.buildTypes.release.minifyEnabled = false")
        runApks(App.OFF)
        val (base, chat) = listOf("base", "chat").map(app::dex)

        assertEquals(EXPECTED, runApks())
        assertTrue(app.dex().size < base.size)
        assertArrayEquals(chat, app.dex("chat"))
    }

    @Test
    fun `the plugin does nothing in a feature's module, and says so`() {
        app.file("chat/build.gradle").appendText("apply plugin: 'dev.dexhone'")
        val output = app.build("packageFreeDebug", ":chat:tasks", "--all").output
        assertContains(output, "dev.dexhone does nothing in project ':chat'")
        assertFalse(output, "dexhoneFree" in output)
    }

    @Test
    fun `L8 traces the dex that ships and adds to Dexhone's mapping, with Gradle's projects isolated`() {
        app.configure(FEATURES + "android.compileOptions.coreLibraryDesugaringEnabled = true")
        assertContains(app.options(agp("9.1"), "-Dorg.gradle.unsafe.isolated-projects=true"), "feature-maps", "features-out")
        val traced = app.file("build/intermediates/work/freeRelease/traced-by-l8.txt").readLines()
        assertEquals(modules.map { sha256(app.dex(it)) }.sorted(), traced.sorted())

        val ours = app.file("build/intermediates/mapping/freeRelease/dexhoneFreeRelease/mapping.txt").readText()
        assertEquals(ours + "j$.time.Clock -> j$.time.a:\n", app.file("build/outputs/mapping/freeRelease/mapping.txt").readText())
    }
}
