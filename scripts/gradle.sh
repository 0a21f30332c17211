# shellcheck shell=bash
# Functions for the scripts that run Gradle, from the repository's root.
# shellcheck source=scripts/common.sh
. scripts/common.sh

GRADLE_VERSION=${GRADLE_VERSION:-8.11.1}

# Gets Gradle, and what the stand-in for the Android Gradle Plugin runs.
get_gradle_tools() {
  install_packages binutils gcc libc6-dev apksigner zipalign aapt android-framework-res dexdump
  command -v npm > /dev/null || install_packages npm
  fetch_tools android.jar bundletool.jar gson.jar jsoup.jar
  # Its one dependency is a JDK.
  install_from_conda "gradle-$GRADLE_VERSION" --no-deps "gradle=$GRADLE_VERSION"
}

# Until this script ends, it and those that it calls share a daemon and the folder $GRADLE_SESSION.
begin_gradle_session() {
  [ -z "${GRADLE_SESSION:-}" ] || return 0
  GRADLE_SESSION=$(mktemp -d)
  export GRADLE_SESSION
  trap 'gradle --stop --quiet; rm -rf "$GRADLE_SESSION"' EXIT
}

# All builds get the same JVM options, or each would start a daemon of its own. The daemon's files
# are not in the session's folder, since it still writes them after --stop has returned.
gradle() {
  local home
  home=$(readlink -m .cache/gradle-home)
  ".cache/gradle-$GRADLE_VERSION/share/gradle-$GRADLE_VERSION/bin/gradle" \
    --gradle-user-home "$home" --console plain \
    "-Dorg.gradle.daemon.registry.base=$home/sessions/$(basename "$GRADLE_SESSION")" \
    "-D$(grep '^org.gradle.jvmargs=' gradle-plugin/gradle.properties)" "$@"
}

# Makes this file the library that plugin_gradle packs. Most of a dev build is debug information.
stage_library() {
  local folder=$GRADLE_SESSION/native/x86_64-unknown-linux-gnu
  mkdir -p "$folder"
  strip --strip-debug -o "$folder/libdexhone_jni.so" "$1"
}

plugin_gradle() {
  gradle --project-dir gradle-plugin "-PnativeLibraries=$GRADLE_SESSION/native" "$@"
}
