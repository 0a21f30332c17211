package dev.dexhone.gradle

import org.gradle.api.file.DirectoryProperty
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.logging.LogLevel
import org.gradle.api.logging.Logging
import org.gradle.api.provider.Property
import org.gradle.api.provider.SetProperty
import org.gradle.workers.WorkAction
import org.gradle.workers.WorkParameters

private val logger = Logging.getLogger(OptimizeAction::class.java)

/** Gradle's level for each of the core's, which count from 1. */
private val levels = listOf(LogLevel.ERROR, LogLevel.WARN, LogLevel.INFO, LogLevel.DEBUG, LogLevel.DEBUG)

/** The part of [DexhoneTask] that runs in a process of its own. */
internal abstract class OptimizeAction : WorkAction<OptimizeAction.Parameters> {
    interface Parameters : WorkParameters {
        val options: Property<String>
        val namedPasses: SetProperty<String>
        val dexOut: DirectoryProperty
        val htmlReport: RegularFileProperty
        val library: RegularFileProperty
    }

    override fun execute() {
        NativeLibrary.load(parameters.library.get().asFile)
        requireKnown("pass", parameters.namedPasses.get(), Core.passes().lines())
        logger.info("Dexhone's options: {}", parameters.options.get())
        val gain = Core.optimize(parameters.options.get(), levels.count(logger::isEnabled), GradleHost)
        padDexNumbers(parameters.dexOut.get().asFile)
        val report = parameters.htmlReport.get().asFile
        logger.lifecycle("Dexhone: {}. See {}", gain, report.toPath().toUri())
    }
}

private object GradleHost : Core.Host {
    override fun log(
        level: Int,
        message: String,
    ) = logger.log(levels[level - 1], "Dexhone: {}", message)

    override fun isCancelled() = Thread.currentThread().isInterrupted
}
