"""A target that is loaded, and never built."""

def sh_binary(name, **_attrs):
    native.filegroup(name = name)
