# Builds a release's files, and with them the samples, under the real Android Gradle Plugin and
# rules_android. A tag also gets a draft release. See docs/releasing.md.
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
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup update stable
      - run: scripts/release/build-native ${{ matrix.target }} built
      - uses: actions/upload-artifact@v7
        with: { name: "native-${{ matrix.target }}", path: built }

  pack:
    needs: native
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { pattern: native-*, path: built, merge-multiple: true }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v6
        with: { gradle-version: 8.11.1, cache-disabled: true }
      - run: scripts/release/build-plugin built dist
        env:
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
          SIGNING_PASSWORD: ${{ secrets.SIGNING_PASSWORD }}
      - run: scripts/release/assemble.py built dist
      - uses: actions/upload-artifact@v7
        with: { name: release, path: dist }

  gradle-sample:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, agp: 8.3.2, gradle: "8.4", sdk: 34 }
          - { os: ubuntu-24.04, agp: 8.9.3, gradle: 8.11.1, sdk: 35 }
          - { os: ubuntu-24.04, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
          - { os: macos-15, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
          - { os: windows-2025, agp: 9.1.0, gradle: 9.3.1, sdk: 35 }
    runs-on: ${{ matrix.os }}
    env:
      AGP: ${{ matrix.agp }}
      SDK: ${{ matrix.sdk }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { name: release, path: dist }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v6
        with: { gradle-version: "${{ matrix.gradle }}", cache-disabled: true }
      - name: Build without Dexhone and with it
        run: |
          mkdir -p ~/.m2/repository
          unzip -q dist/dexhone-*-maven.zip -d ~/.m2/repository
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
          tar -xzf dist/dexhone-*-x86_64-unknown-linux-gnu.tar.gz dexhone
          find samples/gradle/app/build/outputs \( -name '*.apk' -o -name '*.aab' \) -print0 | xargs -0 -n 1 ./dexhone verify

  bazel-sample:
    needs: pack
    strategy:
      fail-fast: false
      matrix:
        bazel: [7.7.1, 9.0.0]
    runs-on: ubuntu-24.04
    env:
      USE_BAZEL_VERSION: ${{ matrix.bazel }}
    steps:
      - uses: actions/download-artifact@v8
        with: { name: release, path: dist }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - name: Build without Dexhone and with it
        run: |
          tar -xzf dist/dexhone-*[0-9].tar.gz
          cd dexhone-*/samples/bazel
          # The release is not public yet. Bazel finds the command here by its name and checksum.
          echo "common --distdir=$GITHUB_WORKSPACE/dist" >> .bazelrc
          bazelisk build --config=release --@dexhone//:off //app:paid
          off=$(unzip -p bazel-bin/app/paid.apk 'classes*.dex' | wc -c)
          bazelisk build --config=release //app:paid
          test "$(unzip -p bazel-bin/app/paid.apk 'classes*.dex' | wc -c)" -lt "$off"
          bazelisk run --config=release @dexhone -- verify "$PWD/bazel-bin/app/paid.apk"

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
      - uses: actions/download-artifact@v8
        with: { name: release, path: dist }
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*

  portal:
    if: vars.PLUGIN_PORTAL == 'true'
    needs: draft
    runs-on: ubuntu-24.04
    # An upload cannot be taken back, so give this environment a reviewer.
    environment: plugin-portal
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: { pattern: native-*, path: built, merge-multiple: true }
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: gradle/actions/setup-gradle@v6
        with: { gradle-version: 8.11.1, cache-disabled: true }
      - run: gradle --project-dir gradle-plugin publishPlugins -Pportal "-PnativeLibraries=$PWD/built"
        env:
          GRADLE_PUBLISH_KEY: ${{ secrets.GRADLE_PUBLISH_KEY }}
          GRADLE_PUBLISH_SECRET: ${{ secrets.GRADLE_PUBLISH_SECRET }}
