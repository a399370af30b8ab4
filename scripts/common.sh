# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the project's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

preset=${PERFDIFF_PRESET:-default}

# ccache fails where it cannot write, and pip and perfdiff would keep nothing.
caches=${XDG_CACHE_HOME:-${HOME:-}/.cache}
if ! mkdir -p "$caches" 2>/dev/null || [[ ! -w $caches ]]; then
  export XDG_CACHE_HOME=$PWD/.cache
  export CCACHE_DIR=${CCACHE_DIR:-$XDG_CACHE_HOME/ccache}
fi

build_packages=(
  ccache cmake g++ mold ninja-build
  libboost-dev libboost-program-options-dev libfmt-dev libonnx-dev libpfm4-dev libprotobuf-dev
  libsimdjson-dev libsqlite3-dev nlohmann-json3-dev zlib1g-dev
  git libgmock-dev libgtest-dev python3
)
if [[ $preset != minimal ]]; then
  build_packages+=(
    libzstd-dev llvm-19-dev
    fonts-dejavu-core libegl-dev libfontconfig-dev libfreetype-dev libgl-dev libglfw3-dev
    libimgui-dev libopengl-dev libstb-dev pkgconf
  )
fi

packing_packages=(dpkg-dev file)

# What the tests run or read, and no build needs.
# shellcheck disable=SC2034
test_packages=(
  "${packing_packages[@]}" bash-completion chromium cmark-gfm fish jq libgl1-mesa-dri
  libonnx-testdata locales man-db openssh-client openssh-server python3-jsonschema python3-venv
  python3-yaml sqlite3 xdotool xvfb zsh
)

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these, or their equivalents, must be installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing, and there is no sudo. As root, run:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

build_folder() {
  if [[ $preset == default || $preset == ci ]]; then echo build; else echo "build-$preset"; fi
}

configure() {
  install_missing "${build_packages[@]}"
  cmake --preset "$preset" --log-level=WARNING
}
