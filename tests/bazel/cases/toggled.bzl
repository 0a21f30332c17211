"""Dexhone's android_binary, with the attributes that a test has written into toggles.bzl."""

load("@dexhone//:android.bzl", _android_binary = "android_binary")
load(":toggles.bzl", "toggles")

def android_binary(name, **attrs):
    _android_binary(name = name, **(attrs | toggles(name)))
