# Builds the command and the Gradle plugin for each platform, and the samples with the real Android
# Gradle Plugin and rules_android. A tag also gets a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  native:
    strategy:
      matrix:
        include:
          # The oldest images, since a binary needs a C library at least as new as it was built on.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu, library: libdexhone_jni.so, command: dexhone }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, library: libdexhone_jni.so, command: dexhone }
          - { os: macos-15, target: aarch64-apple-darwin, library: libdexhone_jni.dylib, command: dexhone }
          - { os: macos-15-intel, target: x86_64-apple-darwin, library: libdexhone_jni.dylib, command: dexhone }
          - { os: windows-2022, target: x86_64-pc-windows-msvc, library: dexhone_jni.dll, command: dexhone.exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      LIBRARY: ${{ matrix.library }}
      COMMAND: ${{ matrix.command }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - name: Build
        run: |
          # One at a time, so that the command does not get the library's slower allocator settings.
          cargo build --locked --release --target "$TARGET" --package dexhone
          cargo build --locked --release --target "$TARGET" --package dexhone-jni
          "target/$TARGET/release/$COMMAND" optimize samples/hello.dex -o target/hello
      - name: Pack
        run: |
          mkdir -p "dist/libraries/$TARGET"
          cp "target/$TARGET/release/$LIBRARY" "dist/libraries/$TARGET"
          tar -czf "dist/dexhone-$TARGET.tar.gz" LICENSE-* -C "target/$TARGET/release" "$COMMAND"
      - uses: actions/upload-artifact@v4
        with: { name: "native-${{ matrix.target }}", path: dist }

  plugin:
    needs: native
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { pattern: native-*, path: dist, merge-multiple: true }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v4
        with: { gradle-version: 8.11.1 }
      - run: |
          gradle --project-dir gradle-plugin publish "-PnativeLibraries=$PWD/dist/libraries"
          tar -czf dist/dexhone-maven-repository.tar.gz -C gradle-plugin/build/repository .
      - uses: actions/upload-artifact@v4
        with: { name: release, path: dist/*.tar.gz }

  gradle-sample:
    needs: plugin
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, agp: 8.3.2, gradle: "8.4", sdk: 34 }
          - { os: ubuntu-24.04, agp: 8.9.3, gradle: 8.11.1, sdk: 35 }
          - { os: ubuntu-24.04, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
          - { os: macos-15, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
          - { os: windows-2022, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
    runs-on: ${{ matrix.os }}
    env:
      AGP: ${{ matrix.agp }}
      SDK: ${{ matrix.sdk }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v4
        with: { gradle-version: "${{ matrix.gradle }}" }
      - name: Build without Dexhone and with it
        run: |
          mkdir -p ~/.m2/repository
          tar -xzf dist/dexhone-maven-repository.tar.gz -C ~/.m2/repository
          cd samples/gradle
          sed -E -i.old -e "/com.android.application/s/version \".*\"/version \"$AGP\"/" \
            -e "s/(compileSdk|targetSdk) = [0-9]+/\1 = $SDK/" app/build.gradle.kts
          apk=app/build/outputs/apk/paid/release/app-paid-release.apk
          gradle assemblePaidRelease -Pdexhone.enabled=false
          cp "$apk" off.apk
          gradle assemble bundlePaidRelease
          test "$(wc -c < "$apk")" -lt "$(wc -c < off.apk)"
      - name: Verify
        if: runner.os == 'Linux'
        run: |
          tar -xzf dist/dexhone-x86_64-unknown-linux-gnu.tar.gz dexhone
          find samples/gradle/app/build/outputs \( -name '*.apk' -o -name '*.aab' \) -print0 | xargs -0 -n 1 ./dexhone verify

  bazel-sample:
    needs: plugin
    strategy:
      fail-fast: false
      matrix:
        bazel: [7.7.1, 9.0.0]
    runs-on: ubuntu-24.04
    env:
      USE_BAZEL_VERSION: ${{ matrix.bazel }}
      DEXHONE: ${{ github.workspace }}/dexhone
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist }
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: 17 }
      - name: Build without Dexhone and with it
        run: |
          tar -xzf dist/dexhone-x86_64-unknown-linux-gnu.tar.gz dexhone
          cd samples/bazel
          bazelisk build --config=release --@dexhone//:off //app:paid
          off=$(unzip -p bazel-bin/app/paid.apk 'classes*.dex' | wc -c)
          bazelisk build --config=release //app:paid
          test "$(unzip -p bazel-bin/app/paid.apk 'classes*.dex' | wc -c)" -lt "$off"
          "$DEXHONE" verify bazel-bin/app/paid.apk

  draft:
    if: github.ref_type == 'tag'
    needs: [gradle-sample, bazel-sample]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with: { name: release, path: dist }
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
