# shellcheck shell=sh disable=SC2034  # The scripts that include this use its variables.
# Shared by the wrappers in bin/, which set $root. ART_LOG=w (or i, v) shows more of ART's log.
[ -r /proc/self/maps ] || { echo "ART needs /proc to be mounted" >&2; exit 2; }
export LD_LIBRARY_PATH="${root:?}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export ANDROID_ROOT="$root" ANDROID_ART_ROOT="$root" ANDROID_RUNTIME_ROOT="$root"
export ANDROID_I18N_ROOT="$root" ANDROID_TZDATA_ROOT="$root" ANDROID_DATA="$root"
export ANDROID_LOG_TAGS="*:${ART_LOG:-e}"

boot=$root/framework/core.jar:$root/framework/core-icu4j.jar
image=$root/framework/boot.art
locations=-Xbootclasspath-locations:core.jar:core-icu4j.jar
# What Android requires of an x86_64 device. Without SSE4.1, the compiler vectorizes no loop.
features=--instruction-set-features=ssse3,sse4.1,sse4.2,popcnt

add_android_api() {
  boot=$boot:$root/framework/android-api.jar
  locations=$locations:android-api.jar
}

# start PROGRAM ARGUMENTS...: becomes that program. By default it interprets, without a boot image.
start() {
  program=$1
  shift
  exec "$root/libexec/$program" "-Xbootclasspath:$boot" -Ximage: -Xnoimage-dex2oat -Xnorelocate -Xusejit:false "$@"
}
