package dev.dexhone.gradle

import org.gradle.api.Plugin
import org.gradle.api.Project

private const val APPLICATION_PLUGIN = "com.android.application"
private const val SWITCH = "dexhone.enabled"

/** Adds the `dexhone` block, and a [DexhoneTask] for each variant that it leaves on. */
class DexhonePlugin : Plugin<Project> {
    override fun apply(project: Project) {
        val extension = project.extensions.create("dexhone", DexhoneExtension::class.java)
        if (isSwitchedOff(project)) return

        project.pluginManager.withPlugin(APPLICATION_PLUGIN) {
            requireVisibleAgp()
            Application(project, extension).connect()
        }
        project.afterEvaluate {
            if (!project.pluginManager.hasPlugin(APPLICATION_PLUGIN)) {
                throw DexhoneException(
                    "Dexhone optimizes whole apps, and $project does not apply $APPLICATION_PLUGIN. " +
                        "Apply dev.dexhone in the app's module",
                )
            }
        }
    }

    private fun isSwitchedOff(project: Project): Boolean {
        val value = project.providers.gradleProperty(SWITCH).getOrElse("true")
        val isEnabled = value.trim().lowercase().toBooleanStrictOrNull()
        return !(isEnabled ?: throw DexhoneException("The property $SWITCH is `$value`. Set it to true or false"))
    }

    /** This class names none of AGP's, so that it loads without them. */
    private fun requireVisibleAgp() {
        try {
            Class.forName("com.android.build.api.variant.ApplicationAndroidComponentsExtension")
        } catch (_: ClassNotFoundException) {
            throw DexhoneException(
                "Dexhone cannot see the classes of the Android Gradle Plugin. Use 8.3 or later, and " +
                    "wherever dev.dexhone is declared with its version, declare $APPLICATION_PLUGIN too",
            )
        }
    }
}
