"""The configurations of an app's libraries, one for each ABI."""

_OPTION = "//command_line_option:dynamic_mode"

android_split_transition = transition(
    implementation = lambda _settings, _attrs: {"arm64-v8a": {_OPTION: "off"}, "x86_64": {_OPTION: "fully"}},
    inputs = [],
    outputs = [_OPTION],
)
