matrix:
  platform: ["rockylinux8", "ubuntu2404", "macos", "macos_arm64", "windows"]
  bazel: ["7.x", "8.x", "9.x"]
tasks:
  verify_targets:
    name: Download the command
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_targets:
      - "@dexhone//:dexhone"
