package dev.dexhone.gradle

import java.io.File
import java.nio.file.Files

/** The dex files at any depth, with `classes2.dex` before `classes10.dex`. */
internal fun dexFilesIn(directory: File): List<File> =
    directory
        .walk()
        .filter { it.isFile && it.extension == "dex" }
        .sortedWith(compareBy({ it.parentFile.invariantSeparatorsPath }, { it.name.length }, { it.name }))
        .toList()

/** AGP numbers the files again in the order of their paths as text, so `classes2` becomes `classes002`. */
internal fun padDexNumbers(directory: File) {
    for (file in dexFilesIn(directory).drop(1)) {
        val number = file.name.filter(Char::isDigit).padStart(3, '0')
        Files.move(file.toPath(), directory.resolve("classes$number.dex").toPath())
    }
}
