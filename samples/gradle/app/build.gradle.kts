plugins {
    id("com.android.application") version "8.9.3"
    id("dev.dexhone") version "0.1.0"
}

android {
    namespace = "com.example.shop"
    compileSdk = 35
    defaultConfig {
        minSdk = 28
        targetSdk = 35
        versionCode = 1
        versionName = "1.0"
    }
    buildTypes {
        getByName("release") {
            isMinifyEnabled = true
            proguardFiles(getDefaultProguardFile("proguard-android-optimize.txt"), "proguard-rules.pro")
            signingConfig = signingConfigs.getByName("debug")
        }
    }
    flavorDimensions += "tier"
    productFlavors {
        create("free") { dimension = "tier" }
        create("paid") { dimension = "tier" }
    }
}

dependencies {
    implementation("com.google.code.gson:gson:2.11.0")
    implementation("org.jsoup:jsoup:1.17.2")
}

// Optional. Without this block, Dexhone runs on freeRelease and paidRelease with the goal `balanced`.
dexhone {
    maxDexSize = "2MB"
    flavor("free") { goal = "size" }
    variant("paidDebug") { enabled = true }
}
