"""The one machine that the tests run on."""

HOST_CONSTRAINTS = ["@platforms//cpu:x86_64", "@platforms//os:linux"]
