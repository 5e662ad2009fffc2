# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and installs what is missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# need PACKAGE...: installs those Debian or Ubuntu packages that are absent.
need() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_python PACKAGE...: installs those from PyPI into the build folder.
PATH=$PWD/build/tools/bin:$PATH
need_python() {
  need python3-venv
  [ -x build/tools/bin/pip ] || python3 -m venv build/tools
  build/tools/bin/pip install -q "$@"
  hash -r
}

cmake_is_recent() {
  local version
  version=$(cmake --version 2>/dev/null | sed -n '1s/.* //p') || return 1
  [ "$(printf '3.25\n%s\n' "$version" | sort -V | head -n1)" = 3.25 ]
}

need g++ cmake ninja-build libboost-dev libcli11-dev libeigen3-dev libtomlplusplus-dev \
  pkg-config zlib1g-dev libzip-dev libpugixml-dev libhdf5-dev libcairo2-dev fonts-dejavu-core \
  libarchive-dev liblzf-dev libmatio-dev rapidjson-dev libmagic-dev libutf8proc-dev

# Ubuntu 22.04's CMake is too old, so Kitware's own build goes into the build folder.
cmake_is_recent || need_python 'cmake>=3.25,<4'

if nvidia-smi -L >/dev/null 2>&1 && ! command -v "${CUDACXX:-nvcc}" >/dev/null &&
  [ ! -x /usr/local/cuda/bin/nvcc ]; then
  echo "There is an NVIDIA GPU but no nvcc, so this build will use the CPU alone." >&2
  echo "For the GPU, install NVIDIA's CUDA toolkit and run this again." >&2
fi

# build PRESET FOLDER [TARGET...]
build() {
  cmake --preset "$1" -B "$2" --log-level=WARNING
  ninja -C "$2" -j "$(nproc)" "${@:3}"
}
