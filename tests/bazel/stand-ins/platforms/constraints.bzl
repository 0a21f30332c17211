"""One constraint and its values."""

def constraint(name, values):
    native.constraint_setting(name = name, visibility = ["//visibility:public"])
    for value in values.split(" "):
        native.constraint_value(name = value, constraint_setting = name, visibility = ["//visibility:public"])
