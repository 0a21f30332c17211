# shellcheck shell=sh
# Shared by the wrappers in bin/, which set $root. ART_LOG=w (or i, v) shows more of ART's log.
[ -r /proc/self/maps ] || { echo "ART needs /proc to be mounted" >&2; exit 2; }
export LD_LIBRARY_PATH="${root:?}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export ANDROID_ROOT="$root" ANDROID_ART_ROOT="$root" ANDROID_RUNTIME_ROOT="$root"
export ANDROID_I18N_ROOT="$root" ANDROID_TZDATA_ROOT="$root" ANDROID_DATA="$root"
export ANDROID_LOG_TAGS="*:${ART_LOG:-e}"

# start PROGRAM ARGUMENTS...: becomes that program, on the interpreter and without a boot image.
start() {
  program=$1
  shift
  exec "$root/libexec/$program" "-Xbootclasspath:$root/framework/core.jar:$root/framework/core-icu4j.jar" \
    -Ximage: -Xnoimage-dex2oat -Xnorelocate -Xusejit:false "$@"
}
