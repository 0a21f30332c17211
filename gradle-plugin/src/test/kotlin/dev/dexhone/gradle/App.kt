package dev.dexhone.gradle

import groovy.json.JsonSlurper
import org.gradle.testkit.runner.BuildResult
import org.gradle.testkit.runner.GradleRunner
import java.io.File
import java.nio.file.Files
import java.util.Properties

/** A copy of `src/test/app` outside the checkout, which gets the plugin from a Maven repository. */
class App(
    private val buildCache: File = temporaryDirectory(),
) {
    val directory = temporaryDirectory().resolve("my app")

    init {
        File("src/test/app").copyRecursively(directory)
        file("settings.gradle").appendText("buildCache.local.directory = '$buildCache'\n")
        val properties = Properties().apply { File("gradle.properties").reader().use(::load) }
        properties["pluginVersion"] = System.getProperty("pluginVersion")
        properties["org.gradle.caching"] = "true"
        properties["org.gradle.configuration-cache"] = "true"
        properties["org.gradle.warning.mode"] = "fail"
        // Other tests share the machine.
        properties["org.gradle.workers.max"] = "1"
        file("gradle.properties").writer().use { properties.store(it, null) }
    }

    fun file(path: String) = directory.resolve(path)

    /** Puts `script` at the end of the build file, in place of what was put there before. */
    fun configure(script: String) = apply { file("build.gradle").writeText(File("src/test/app/build.gradle").readText() + script) }

    /** Adds these folders of the app to the build. */
    fun include(vararg modules: String) = apply { modules.forEach { file("settings.gradle").appendText("include '$it'\n") } }

    fun build(vararg arguments: String): BuildResult = runner(arguments).build()

    fun fail(vararg arguments: String): String = runner(arguments).buildAndFail().output

    /** Builds the bundle of `freeRelease`, and returns the options that the core got. */
    fun options(vararg arguments: String) =
        build("bundleFreeRelease", "--info", *arguments).output.lines().single { it.startsWith("Dexhone's options") }

    fun apk(
        variant: String,
        module: String = ".",
    ) = file("$module/build/intermediates/work/$variant/unsigned.apk")

    fun bundle(variant: String) = file("build/outputs/bundle/$variant/app.aab")

    fun bundled(name: String) = entriesOf(bundle("freeRelease"))[name]

    /** The file of this name in the bundle's metadata. */
    fun metadata(name: String) =
        entriesOf(bundle("freeRelease"))
            .entries
            .find { it.key.endsWith("/$name") }
            ?.value
            ?.decodeToString()

    fun dex(module: String = "base") = bundled("$module/dex/classes.dex")!!

    fun passesRun(variant: String): List<Any?> {
        val report = JsonSlurper().parse(file("build/reports/dexhone/$variant.json")) as Map<*, *>
        return (report["passes"] as List<*>).map { (it as Map<*, *>)["name"] }
    }

    private fun runner(arguments: Array<out String>) =
        GradleRunner
            .create()
            .withProjectDir(directory)
            .withArguments("--offline", "--init-script", File("src/standIn/init.gradle").absolutePath, *arguments)

    companion object {
        const val TASK = ":dexhoneFreeRelease"
        const val OFF = "-Pdexhone.enabled=false"
        const val OUTPUT = "served\n385\n1418\n7f010001\n"
    }
}

/** Makes the stand-in play this version of AGP. */
fun agp(version: String) = "-PstandIn.version=$version"

private val scratch: File by lazy {
    Files.createTempDirectory("dexhone").toFile().also { Runtime.getRuntime().addShutdownHook(Thread(it::deleteRecursively)) }
}

fun temporaryDirectory(): File = Files.createTempDirectory(scratch.toPath(), null).toFile()
