package dev.dexhone.gradle

import org.gradle.api.Action
import org.gradle.api.file.ConfigurableFileCollection
import org.gradle.api.file.RegularFileProperty
import org.gradle.api.model.ObjectFactory
import org.gradle.api.provider.Property
import javax.inject.Inject

/** What can be set for all variants, or for those of one build type, flavor or name. */
abstract class DexhoneSettings {
    /** If it is set nowhere, Dexhone runs on the variants that are neither debuggable nor `nonMinified`. */
    abstract val enabled: Property<Boolean>

    /** `size`, `balanced` or `speed`. */
    abstract val goal: Property<String>

    /** Rules that Dexhone obeys beside R8's. Those of all levels add up. */
    abstract val keepRules: ConfigurableFileCollection

    /** The build fails if the optimized dex is larger than this, such as `4.5MB` or `4MiB`. */
    abstract val maxDexSize: Property<String>

    /** The same for the dex once it is compressed. Dexhone runs before packaging, so resources do not count. */
    abstract val maxDexDownloadSize: Property<String>

    /** The JSON report of an earlier build, for [maxGrowth]. */
    abstract val baselineReport: RegularFileProperty

    /** The build fails if the dex has outgrown that build's by more than this, such as `20kB` or `0.5%`. */
    abstract val maxGrowth: Property<String>

    /** The code of instrumented tests that Dexhone does not find by itself. What it uses of the app stays. Those of all levels add up. */
    abstract val testClasses: ConfigurableFileCollection

    internal val exclusions = mutableListOf<String>()

    /** Whether each pass that was named runs. */
    internal val passes = mutableMapOf<String, Boolean>()

    /** Leaves classes or members alone. Each is `[PASS:]CLASS[.MEMBER]`, and those of all levels add up. */
    fun exclude(vararg patterns: String) {
        exclusions.addAll(patterns)
    }

    /** Leaves these passes out. */
    fun disable(vararg names: String) {
        names.associateWithTo(passes) { false }
    }

    /** Runs these passes, though a wider level left them out. */
    fun enable(vararg names: String) {
        names.associateWithTo(passes) { true }
    }
}

/** The `dexhone` block. Build types override its own settings, flavors those, and variants all. */
abstract class DexhoneExtension : DexhoneSettings() {
    @get:Inject
    protected abstract val objects: ObjectFactory

    internal val byBuildType = mutableMapOf<String, DexhoneSettings>()
    internal val byFlavor = mutableMapOf<String, DexhoneSettings>()
    internal val byVariant = mutableMapOf<String, DexhoneSettings>()

    fun buildType(
        name: String,
        action: Action<DexhoneSettings>,
    ) = action.execute(byBuildType.getOrPut(name, ::newSettings))

    fun flavor(
        name: String,
        action: Action<DexhoneSettings>,
    ) = action.execute(byFlavor.getOrPut(name, ::newSettings))

    fun variant(
        name: String,
        action: Action<DexhoneSettings>,
    ) = action.execute(byVariant.getOrPut(name, ::newSettings))

    private fun newSettings(): DexhoneSettings = objects.newInstance(DexhoneSettings::class.java)
}
