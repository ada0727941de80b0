#!/bin/sh
# Installs what a step needs and this machine lacks.
#
#   setup.sh build | test | fuzz | lint | emulator    system packages
#   setup.sh python-headers                           for the Python package
#   setup.sh cross FOLDER                             ARM compilers and qemu, and libraries for AArch64
#   setup.sh python VENV REQUIREMENTS                 a virtual environment
set -eu

missing=
need_command() { command -v "$1" >/dev/null || missing="$missing $2"; }
need_package() { dpkg -s "$1" >/dev/null 2>&1 || missing="$missing $1"; }
need_header() { echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1 || missing="$missing $2"; }
need_library() { /sbin/ldconfig -p 2>/dev/null | grep -q "$1" || missing="$missing $2"; }
need_python_headers() {
  "${PYTHON:-python3}" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null ||
    missing="$missing python3-dev"
}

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

# Into a folder, with package lists of its own, so that the system gains no second architecture.
unpack_arm_packages() {
  [ -e "$1/unpacked" ] && return 0
  mkdir -p "$1/lists/partial"
  folder=$(cd "$1" && pwd)
  shift
  apt="apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none
    -o Dir::State::Lists=$folder/lists -o Dir::Cache=$folder/lists -o Dir::State::status=/dev/null"
  $apt update || true
  (cd "$folder" && $apt download "$@" && for file in *.deb; do dpkg -x "$file" .; done)
  rm -r "$folder/lists" "$folder"/*.deb
  touch "$folder/unpacked"
}

case ${1:-} in
  build)
    need_command "${CC:-cc}" gcc
    need_header stdio.h libc6-dev
    need_command cmake cmake
    need_header zlib.h zlib1g-dev
    need_header jansson.h libjansson-dev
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
    need_command clang clang
    need_command pkg-config pkg-config
    need_python_headers
    install_missing
    ;;
  python-headers)
    need_python_headers
    install_missing
    ;;
  fuzz)
    [ -e "$(clang -print-runtime-dir)/libclang_rt.fuzzer-$(uname -m).a" ] || missing=" libclang-rt-dev"
    need_command tcc tcc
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
      need_package $package
    done
    install_missing
    ;;
  cross)
    need_command aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
    need_package libc6-dev-arm64-cross
    need_command qemu-aarch64 qemu-user
    need_command arm-none-eabi-gcc gcc-arm-none-eabi
    need_package libnewlib-arm-none-eabi
    install_missing
    unpack_arm_packages "$2" libcmocka0 libcmocka-dev libjansson4 libjansson-dev \
      liblapack3 libblas3 libgfortran5
    ;;
  python) install_python "$2" "$3" ;;
  *)
    echo "usage: $0 build | test | fuzz | lint | emulator | python-headers" >&2
    echo "       $0 cross FOLDER | python VENV REQUIREMENTS" >&2
    exit 2
    ;;
esac
