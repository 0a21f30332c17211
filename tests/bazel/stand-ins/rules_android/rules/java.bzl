"""The Java package of a target."""

java = struct(resolve_package_from_label = lambda _label, custom_package: custom_package)
