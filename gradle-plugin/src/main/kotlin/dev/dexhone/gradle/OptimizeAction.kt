package dev.dexhone.gradle

import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.logging.LogLevel
import org.gradle.api.logging.Logging
import org.gradle.api.provider.Property
import org.gradle.api.provider.SetProperty
import org.gradle.workers.WorkAction
import org.gradle.workers.WorkParameters
import java.io.File

private val logger = Logging.getLogger(OptimizeAction::class.java)

/** Gradle's level for each of the core's, which count from 1. */
private val levels = listOf(LogLevel.ERROR, LogLevel.WARN, LogLevel.INFO, LogLevel.DEBUG, LogLevel.DEBUG)

/** The part of [DexhoneTask] that other tasks may run beside. */
internal abstract class OptimizeAction : WorkAction<OptimizeAction.Parameters> {
    interface Parameters : WorkParameters {
        val options: Property<String>
        val namedPasses: SetProperty<String>
        val dexDirectories: SetProperty<File>
        val htmlReport: RegularFileProperty
        val library: RegularFileProperty

        /** Where a JVM that crashes leaves its log. */
        val directory: DirectoryProperty
    }

    override fun execute() {
        logger.info("Dexhone's options: {}", parameters.options.get())
        val library = parameters.library.get().asFile
        val arguments = listOf(library.path, levels.count(logger::isEnabled).toString()) + parameters.namedPasses.get()
        val gain =
            WorkerProcess(parameters.directory.get().asFile, arguments).use { worker ->
                worker.optimize(parameters.options.get()) { level, message -> logger.log(levels[level - 1], "Dexhone: {}", message) }
            }
        for (directory in parameters.dexDirectories.get()) {
            // AGP expects one of a feature without code too.
            directory.mkdirs()
            padDexNumbers(directory)
        }
        val report = parameters.htmlReport.get().asFile
        logger.lifecycle("Dexhone: {}. See {}", gain, report.toPath().toUri())
    }
}
