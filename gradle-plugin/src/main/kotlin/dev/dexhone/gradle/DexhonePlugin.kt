package dev.dexhone.gradle

import org.gradle.api.Plugin
import org.gradle.api.Project

private const val APPLICATION_PLUGIN = "com.android.application"
private const val FEATURE_PLUGIN = "com.android.dynamic-feature"
private const val SWITCH = "dexhone.enabled"

/** Adds the `dexhone` block, and a [DexhoneTask] for each variant that it leaves on. */
class DexhonePlugin : Plugin<Project> {
    override fun apply(project: Project) {
        val extension = project.extensions.create("dexhone", DexhoneExtension::class.java)
        val isOn = isSwitchedOn(project)
        project.pluginManager.withPlugin(APPLICATION_PLUGIN) {
            if (seesAgp()) {
                Application(project, extension).connect(isOn)
            } else if (isOn) {
                throw DexhoneException(
                    "Dexhone cannot see the classes of the Android Gradle Plugin. Use 8.3 or later, and " +
                        "wherever dev.dexhone is declared with its version, declare $APPLICATION_PLUGIN too",
                )
            }
        }
        if (isOn) project.afterEvaluate(::checkModule)
    }

    private fun checkModule(project: Project) {
        if (project.pluginManager.hasPlugin(FEATURE_PLUGIN)) {
            project.logger.warn("Dexhone: dev.dexhone does nothing in $project. In the app's module it optimizes the features too")
        } else if (!project.pluginManager.hasPlugin(APPLICATION_PLUGIN)) {
            throw DexhoneException(
                "Dexhone optimizes whole apps, and $project does not apply $APPLICATION_PLUGIN. " +
                    "Apply dev.dexhone in the app's module",
            )
        }
    }

    private fun isSwitchedOn(project: Project): Boolean {
        val value = project.providers.gradleProperty(SWITCH).getOrElse("true")
        val isOn = value.trim().lowercase().toBooleanStrictOrNull()
        return isOn ?: throw DexhoneException("The property $SWITCH is `$value`. Set it to true or false")
    }

    /** This class names none of AGP's, so that it loads without them. */
    private fun seesAgp() =
        try {
            Class.forName("com.android.build.api.variant.ApplicationAndroidComponentsExtension")
            true
        } catch (_: ClassNotFoundException) {
            false
        }
}
