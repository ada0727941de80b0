#!/bin/sh
# Installs what a step needs and this machine lacks.
#
#   setup.sh build | test | lint | emulator    system packages
#   setup.sh python VENV REQUIREMENTS          a virtual environment
set -eu

missing=
need_command() { command -v "$1" >/dev/null || missing="$missing $2"; }
need_header() { echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1 || missing="$missing $2"; }
need_library() { /sbin/ldconfig -p 2>/dev/null | grep -q "$1" || missing="$missing $2"; }

install_missing() {
  [ -n "$missing" ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install these with your package manager (they are Debian's names):$missing" >&2
    exit 1
  fi
  echo "Installing$missing"
  if [ "$(id -u)" = 0 ]; then as_root=env; else as_root="sudo env"; fi
  # An unrelated source that is down should not stop the installation.
  $as_root apt-get update -qq || true
  # shellcheck disable=SC2086 # a list of words
  $as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

# A copy of the requirements marks them as installed.
install_python() {
  venv=$1 requirements=$2 python=${PYTHON:-python3}
  marker=$venv/installed-$(echo "$requirements" | tr / -)
  cmp -s "$requirements" "$marker" && return 0
  "$python" -c 'import ensurepip' 2>/dev/null || missing=" python3-venv"
  install_missing
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "JAX needs Python 3.11 or newer: name one with PYTHON=..." >&2
    exit 1
  fi
  echo "Installing $requirements into $venv"
  [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
  cp "$requirements" "$marker"
}

case ${1:-} in
  build)
    need_command "${CC:-cc}" gcc
    need_header stdio.h libc6-dev
    need_command cmake cmake
    install_missing
    # Only programs with eigenvalues, QR or SVD need LAPACK, so the build goes on without it.
    missing=
    need_library libopenblas.so.0 libopenblas0
    (install_missing) || echo "Building without LAPACK: see docs/custom-calls.md" >&2
    ;;
  test)
    need_header cmocka.h libcmocka-dev
    need_command as binutils
    need_library libopenblas.so.0 libopenblas0
    need_command "${CXX:-c++}" g++
    install_missing
    ;;
  lint)
    need_command clang-format-14 clang-format-14
    need_command clang-tidy-14 clang-tidy-14
    install_missing
    ;;
  emulator)
    for package in bochs bochs-term bochsbios vgabios isolinux syslinux-common xorriso cpio \
      busybox-static; do
      dpkg -s $package >/dev/null 2>&1 || missing="$missing $package"
    done
    install_missing
    ;;
  python) install_python "$2" "$3" ;;
  *)
    echo "usage: $0 build | test | lint | emulator | python VENV REQUIREMENTS" >&2
    exit 2
    ;;
esac
