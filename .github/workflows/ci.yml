name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95

      - name: Test on Linux
        if: runner.os == 'Linux'
        # Codex's sandbox and the tests' own isolation need user namespaces.
        run: |
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run
      - name: Test on macOS
        if: runner.os == 'macOS'
        run: |
          brew install tmux fish
          cargo xtask test
      - name: Test on Windows
        if: runner.os == 'Windows'
        run: cargo xtask test
