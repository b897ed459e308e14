#!/bin/sh
# Installs Octet on Linux or macOS. Any arguments go to `octet install`.
# The archive comes from the release's address, or else from the folder of this script.
set -eu

version='@VERSION@'
url=${OCTET_RELEASE_URL:-'@URL@'}

fail() {
  echo "install.sh: $1. Nothing was installed." >&2
  exit 1
}

platform() {
  case $(uname -m) in
    x86_64 | amd64) cpu=x86_64 ;;
    arm64 | aarch64) cpu=aarch64 ;;
    *) fail "there is no archive for the processor $(uname -m)" ;;
  esac
  case $(uname -s) in
    Linux) echo "$cpu-unknown-linux-gnu" ;;
    Darwin) echo "$cpu-apple-darwin" ;;
    *) fail "there is no archive for $(uname -s). On Windows, use install.ps1" ;;
  esac
}

fetch() {
  if [ -n "$url" ]; then
    curl --fail --silent --show-error --location --output "$work/$1" "$url/$1" || fail "cannot download $url/$1"
  else
    cp "$(dirname "$0")/$1" "$work/$1" || fail "$1 has to lie beside this script"
  fi
}

# macOS has only shasum.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi
}

# Called on the last line, so that a download which is cut short runs nothing.
main() {
  name=octet-$version-$(platform)
  work=$(mktemp -d "${TMPDIR:-/tmp}/octet.XXXXXX")
  trap 'rm -rf "$work"' EXIT

  fetch "$name.tar.gz"
  fetch "$name.tar.gz.sha256"
  expected=$(cut -c 1-64 "$work/$name.tar.gz.sha256")
  actual=$(sha256 <"$work/$name.tar.gz" | cut -c 1-64)
  if [ -z "$actual" ] || [ "$actual" != "$expected" ]; then
    fail "the checksum of $name.tar.gz is wrong"
  fi

  tar -xzf "$work/$name.tar.gz" -C "$work"
  "$work/$name/octet" install "$@"
}

main "$@"
