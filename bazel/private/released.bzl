"""The command's archives. A checkout has none: scripts/release/assemble.py lists them in a release's copy of this file."""

visibility("//...")

# By Rust target, a dict of `url` and `sha256`.
ARCHIVES = {}
