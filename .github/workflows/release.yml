name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest on offer, so that the program needs no newer glibc than its users have.
          - os: ubuntu-22.04
          - os: ubuntu-22.04-arm
          - os: macos-15
          - os: macos-15-intel
          # So that it runs without the Visual C++ runtime installed.
          - os: windows-2025
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.os }}
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable --no-self-update
      - run: cargo xtask package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*

  install:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup update stable --no-self-update
      - run: cargo xtask try-install

  publish:
    if: github.ref_type == 'tag'
    needs: [package, install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum stage-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes stage-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
