pluginManagement {
    repositories {
        google()
        mavenCentral()
        // Where `publishToMavenLocal` puts Dexhone's plugin.
        mavenLocal()
    }
}

dependencyResolutionManagement {
    repositories {
        google()
        mavenCentral()
    }
}

rootProject.name = "shop"
include(":app")
