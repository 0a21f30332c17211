package dev.dexhone.gradle

/** The functions of the native library, which [NativeLibrary] has to load first. */
internal object Core {
    /** Called only on the thread that called [optimize]. */
    interface Host {
        /** `level` goes from 1, an error, to 5, a trace. */
        fun log(
            level: Int,
            message: String,
        )

        /** Asked many times a second. After a yes, [optimize] throws a `CancellationException`. */
        fun isCancelled(): Boolean
    }

    /** Takes the options as JSON, and returns a line on the bytes saved or throws a [DexhoneException]. */
    @JvmStatic
    external fun optimize(
        options: String,
        maxLevel: Int,
        host: Host,
    ): String

    /** The names of the passes, one a line. */
    @JvmStatic
    external fun passes(): String
}
