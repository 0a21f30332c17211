package dev.dexhone.gradle

import org.gradle.api.tasks.TaskProvider

/** Its message says what is wrong and what to do. The native library throws it by name. */
class DexhoneException(
    message: String,
) : RuntimeException(message)

/** Refuses the first of `names` that is not `known`. `kind` is a noun such as "flavor". */
internal fun requireKnown(
    kind: String,
    names: Collection<String>,
    known: Collection<String>,
) {
    val name = names.firstOrNull { it !in known } ?: return
    val choices = if (known.isEmpty()) "There are none" else "Choose from ${known.joinToString()}"
    throw DexhoneException("The dexhone block names the $kind `$name`, which does not exist. $choices")
}

/** If `configure` refuses the variant, this task fails when it runs, and other variants still build. */
internal fun DexhoneTask.refusing(configure: () -> Unit) = refusalOf(configure)?.let(refusal::set)

internal fun TaskProvider<DexhoneTask>.refusing(connect: () -> Unit) =
    refusalOf(connect)?.let { message -> configure { it.refusal.set(message) } }

private fun refusalOf(action: () -> Unit): String? =
    try {
        action()
        null
    } catch (refusal: DexhoneException) {
        refusal.message
    }
