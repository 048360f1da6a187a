# Builds the packages for a tag such as v0.1.0, and publishes them. Started by hand, it only builds.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: scripts/build-release
        env:
          # `photofinish init --github` names this repository's action.
          PHOTOFINISH_RELEASED_FROM: ${{ github.repository }}
      - name: Try the wheel
        run: scripts/support/try-wheel target/dist/*.whl
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: ls "target/dist/photofinish-${GITHUB_REF_NAME#v}-$(uname -m)-unknown-linux-gnu.tar.gz"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.runner }}
          path: target/dist/photofinish*
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: |
          (cd dist && sha256sum -- photofinish* >SHA256SUMS)
          action/install digest >dist/SOURCE-DIGEST
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  # The index must list this workflow and environment as a trusted publisher.
  wheels:
    needs: release
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: packages
          merge-multiple: true
      - run: mkdir dist && mv packages/*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1
