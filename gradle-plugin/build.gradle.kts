import org.gradle.api.tasks.testing.logging.TestExceptionFormat
import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

plugins {
    kotlin("jvm") version "2.2.21"
    `java-gradle-plugin`
    `maven-publish`
}

val checkout = layout.projectDirectory.dir("..")

group = "dev.dexhone"
version =
    providers
        .fileContents(checkout.file("Cargo.toml"))
        .asText
        .get()
        .lines()
        .first { it.startsWith("version = ") }
        .split('"')[1]

gradlePlugin {
    plugins.create("dexhone") {
        id = "dev.dexhone"
        implementationClass = "dev.dexhone.gradle.DexhonePlugin"
        description = "Makes an Android app's dex smaller after R8 or D8"
    }
}

publishing.repositories.maven {
    name = "local"
    url = uri(layout.buildDirectory.dir("repository"))
}

// The oldest that AGP 8.3 runs on: Java 17, and Gradle 8.4 with Kotlin 1.9, which reads 2.0's classes.
java.targetCompatibility = JavaVersion.VERSION_17
java.sourceCompatibility = JavaVersion.VERSION_17
kotlin.compilerOptions {
    jvmTarget = JvmTarget.JVM_17
    languageVersion = KotlinVersion.KOTLIN_2_0
    apiVersion = KotlinVersion.fromVersion("1.9")
    allWarningsAsErrors = true
    freeCompilerArgs.addAll("-Xjdk-release=17", "-Xsuppress-version-warnings")
}

// Neither is published: what the plugin calls of AGP, and the tests' stand-in for it.
val agpApi = sourceSets.create("agpApi")
val standIn = sourceSets.create("standIn")

dependencies {
    "agpApiCompileOnly"(gradleApi())
    "standInCompileOnly"(gradleApi())
    "standInCompileOnly"(agpApi.output)
    compileOnly(agpApi.output)
    testImplementation("junit:junit:4.13.2")
}

val buildNativeLibrary =
    tasks.register<Exec>("buildNativeLibrary") {
        description = "Builds the JNI library for this machine."
        workingDir(checkout)
        commandLine("cargo", "build", "--locked", "--release", "--package=dexhone-jni", "--target-dir=target")
    }

tasks.processResources {
    // A directory of TARGET/LIBRARY, such as x86_64-unknown-linux-gnu/libdexhone_jni.so.
    val prebuilt = providers.gradleProperty("nativeLibraries").orNull
    val libraries = listOf("libdexhone_jni.so", "libdexhone_jni.dylib", "dexhone_jni.dll")
    if (prebuilt != null) {
        val found = fileTree(prebuilt) { include(libraries.map { "*/$it" }) }
        require(!found.isEmpty) { "$prebuilt has no directory with one of $libraries" }
        from(found) { into("dev/dexhone/native") }
    } else {
        val rustc = providers.exec { commandLine("rustc", "--print=host-tuple") }
        dependsOn(buildNativeLibrary)
        from(checkout.dir("target/release")) {
            include(libraries)
            into(rustc.standardOutput.asText.map { "dev/dexhone/native/${it.trim()}" })
        }
    }
}

tasks.withType<Jar>().configureEach {
    isPreserveFileTimestamps = false
    isReproducibleFileOrder = true
}

val standInJar =
    tasks.register<Jar>("standInJar") {
        description = "Packs the stand-in for AGP, for the tests and the sample's demo."
        from(agpApi.output, standIn.output)
        destinationDirectory = layout.buildDirectory.dir("stand-in")
        archiveFileName = "agp-stand-in.jar"
    }

tasks.test {
    dependsOn("publish", standInJar)
    doNotTrackState("The tests run outside tools.")
    systemProperty("pluginVersion", version)
    systemProperty("demoOutput", providers.gradleProperty("demoOutput").getOrElse(""))
    systemProperty("org.gradle.testkit.dir", gradle.gradleUserHomeDir)
    jvmArgs("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
    testLogging {
        events("passed", "failed")
        exceptionFormat = TestExceptionFormat.FULL
    }
}
