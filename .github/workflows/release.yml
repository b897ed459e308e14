name: Release

# A tag such as v0.1.0 builds every platform, tries each on its own system, and publishes.
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --no-install-recommends gcc-mingw-w64-x86-64-win32 gcc-aarch64-linux-gnu libc6-dev-arm64-cross
      - run: cargo xtask dist --all
        env:
          OCTET_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
      - name: The tag has to name this version
        run: test -f "target/dist/octet-hooks-${GITHUB_REF_NAME#v}.tgz"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist/

  try:
    needs: build
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Install, check and uninstall
        run: |
          case $RUNNER_OS-$RUNNER_ARCH in
            Windows-*) triple=x86_64-pc-windows-gnu ;;
            macOS-ARM64) triple=aarch64-apple-darwin ;;
            macOS-X64) triple=x86_64-apple-darwin ;;
            Linux-ARM64) triple=aarch64-unknown-linux-gnu ;;
            *) triple=x86_64-unknown-linux-gnu ;;
          esac
          tar -xzf octet-*-"$triple".tar.gz --strip-components=1
          ./octet install --host claude,codex
          ./octet doctor
          ./octet uninstall

  publish:
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish the platforms' packages, and then the launcher that needs them
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in ./octet-hooks-[a-z]*.tgz ./octet-hooks-[0-9]*.tgz; do
            npm publish "$package"
          done
