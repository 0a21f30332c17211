# shellcheck shell=bash
# Functions for the scripts beside this file, which run from the repository's root.

die() {
  echo "$0: $*" >&2
  exit 1
}

# Installs those of the named Debian packages that are missing, and never removes one.
install_packages() {
  local package missing=() as_root=()
  command -v apt-get > /dev/null || die "this script is for Debian 12; docs/testing.md lists what the tests need"
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" != 0 ]; then
    command -v sudo > /dev/null || die "ask root to run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get -q update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -q -y --no-install-recommends --no-remove install "${missing[@]}"
}

# install_from_conda NAME PACKAGE=VERSION...: makes .cache/NAME hold these packages of conda-forge.
install_from_conda() {
  local prefix
  prefix=$(readlink -m ".cache/$1")
  shift
  [ "$*" != "$(cat "$prefix/packages.txt" 2> /dev/null)" ] || return 0
  command -v micromamba > /dev/null ||
    die "micromamba is not on the PATH. Install it: it gets $* from conda-forge"
  rm -rf "$prefix"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$prefix" "$@"
  echo "$*" > "$prefix/packages.txt"
}

# Gets R8 unless R8_JAR names one, and the files of scripts/tools.tsv whose names start so, into .cache/.
fetch_tools() {
  install_packages ca-certificates python3-venv openjdk-17-jdk-headless maven
  [ -x .cache/venv/bin/pip ] || /usr/bin/python3 -m venv .cache/venv
  [ -n "${R8_JAR:-}" ] || set -- "$@" r8.jar
  .cache/venv/bin/python scripts/fetch.py scripts/tools.tsv .cache "$@"
  [ -f .cache/java-base.jar ] || extract_java_base
}

# The modules that the tests compile against. R8 reads all of its library for each run, and a whole JDK
# takes longer than a test program.
extract_java_base() {
  local jdk=/usr/lib/jvm/java-17-openjdk-amd64 classes module parts=()
  classes=$(mktemp -d)
  "$jdk/bin/jimage" extract --dir "$classes" \
    --include 'regex:/(java.base|java.logging|java.sql|jdk.unsupported)/.+/.+,regex:/java.xml/(javax|org)/.+' \
    "$jdk/lib/modules"
  for module in "$classes"/*; do parts+=(-C "$module" .); done
  "$jdk/bin/jar" --create --no-manifest --no-compress --file "$classes/all.jar" "${parts[@]}"
  mv "$classes/all.jar" .cache/java-base.jar
  rm -r "$classes"
}

# Succeeds if the Rust on the path is as new as Cargo.toml asks, and has both of its linters.
has_recent_rust() {
  local needed found
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  found=$(rustc --version 2> /dev/null | cut -d ' ' -f 2) &&
    printf '%s\n' "$needed" "$found" | sort --check=quiet --version-sort &&
    cargo clippy --version &> /dev/null && cargo fmt --version &> /dev/null
}

# An older toolchain of the user's must not hide the one that scripts/setup installed.
prefer_recent_rust() {
  has_recent_rust || PATH=/usr/bin:$PATH
}
