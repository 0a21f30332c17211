"""The rules that need nothing of rules_android."""

load("//private:dex_zip.bzl", _dexhone_optimize = "dexhone_optimize")
load("//private:toolchain.bzl", _dexhone_toolchain = "dexhone_toolchain")

dexhone_optimize = _dexhone_optimize
dexhone_toolchain = _dexhone_toolchain
