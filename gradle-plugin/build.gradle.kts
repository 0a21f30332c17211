import org.gradle.api.tasks.testing.logging.TestExceptionFormat
import org.jetbrains.kotlin.gradle.dsl.JvmTarget
import org.jetbrains.kotlin.gradle.dsl.KotlinVersion

// Only the plugin portal serves the plugin that uploads to it, so no other build asks for that.
buildscript {
    if (providers.gradleProperty("portal").isPresent) {
        repositories.gradlePluginPortal()
        dependencies.classpath("com.gradle.plugin-publish:com.gradle.plugin-publish.gradle.plugin:2.2.1")
    }
}

plugins {
    kotlin("jvm") version "2.2.21"
    `java-gradle-plugin`
    `maven-publish`
    signing
}

if (providers.gradleProperty("portal").isPresent) apply(plugin = "com.gradle.plugin-publish")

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
description = "Makes an Android app's dex smaller after R8 or D8"

// A release has the address of the repository whose workflow builds it. Other builds have none.
val home =
    providers
        .environmentVariable("GITHUB_SERVER_URL")
        .zip(providers.environmentVariable("GITHUB_REPOSITORY")) { server, repository -> "$server/$repository" }

gradlePlugin {
    website = home
    vcsUrl = home
    plugins.create("dexhone") {
        id = "dev.dexhone"
        implementationClass = "dev.dexhone.gradle.DexhonePlugin"
        displayName = "Dexhone"
        description = project.description
        tags = listOf("android", "dex", "optimizer", "r8")
    }
}

publishing {
    repositories.maven {
        name = "local"
        url = file(providers.gradleProperty("repository").orNull ?: layout.buildDirectory.dir("repository")).toURI()
    }
    // Maven Central demands these of the plugin's POM, and of its marker's.
    publications.withType<MavenPublication>().configureEach {
        pom {
            name = "Dexhone"
            description = project.description
            url = home
            for (id in listOf("MIT", "Apache-2.0")) {
                licenses {
                    license {
                        name = id
                        url = "https://spdx.org/licenses/$id.html"
                    }
                }
            }
            developers {
                developer {
                    name = providers.environmentVariable("GITHUB_REPOSITORY").map { it.substringBefore('/') }
                    url = home.map { it.substringBeforeLast('/') }
                }
            }
            scm {
                url = home
                connection = home.map { "scm:git:$it.git" }
                developerConnection = connection
            }
        }
    }
}

val signingKey = providers.environmentVariable("SIGNING_KEY").getOrElse("")
signing.isRequired = signingKey.isNotEmpty()
if (signing.isRequired) {
    signing.useInMemoryPgpKeys(signingKey, providers.environmentVariable("SIGNING_PASSWORD").getOrElse(""))
    signing.sign(publishing.publications)
}

java.withSourcesJar()
java.withJavadocJar()

// Javadoc reads no Kotlin, and the plugin's interface is its block, which the manual describes.
tasks.named<Jar>("javadocJar") { from(checkout.file("docs/gradle.md")) }

tasks.jar { metaInf.from(checkout.file("LICENSE-APACHE"), checkout.file("LICENSE-MIT")) }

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
