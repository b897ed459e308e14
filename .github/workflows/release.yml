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
          OCTET_REPOSITORY_URL: ${{ github.server_url }}/${{ github.repository }}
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
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest, windows-11-arm]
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
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Start it through the npm launcher
        run: |
          package=$(node -p "process.platform + '-' + (process.platform === 'win32' ? 'x64' : process.arch)")
          npm install --prefix launched --offline ./octet-hooks-[0-9]*.tgz ./octet-hooks-"$package"-*.tgz
          node launched/node_modules/octet-hooks/octet.js --version
      # The release that the script downloads from does not exist yet, so it gets a copy without the address.
      - name: Run install.ps1
        if: runner.os == 'Windows'
        run: |
          sed "s|$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME||" install.ps1 > local.ps1
          powershell -ExecutionPolicy Bypass -File local.ps1 --dry-run --host claude

  release:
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

  # npm trusts this file by its name. The job has no stored token, and can be run again by itself.
  npm:
    needs: release
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      # Trusted publishing needs npm 11.5.1, and this Node.js comes with a later one.
      - uses: actions/setup-node@v4
        with:
          node-version: ^24.8.0
      - name: Publish the platforms' packages, and then the launcher that needs them
        run: |
          version=${GITHUB_REF_NAME#v}
          case $version in
            *-*) tag=next ;;
            *) tag=latest ;;
          esac
          for package in ./octet-hooks-[a-z]*.tgz ./octet-hooks-[0-9]*.tgz; do
            name=$(basename "$package" "-$version.tgz")
            if [ "$(npm view "$name@$version" version 2> /dev/null)" = "$version" ]; then
              echo "$name $version is published already."
            elif ! npm publish "$package" --tag "$tag"; then
              echo "::error::$name was not published. Its first version has to be published by hand: see docs/contributing.md."
              exit 1
            fi
          done
