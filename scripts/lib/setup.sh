# What the shell scripts share: where things are, and installing Debian's packages.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath -m "${WEFT_BUILD_DIR:-$root/build}")
export WEFT_BUILD_DIR=$build

# Installs those of the named packages that are missing, or prints the command that does and fails.
install_packages() {
  # Elsewhere packages have other names, and CMake says what it cannot find.
  command -v dpkg-query >/dev/null || return 0

  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  local as_root=()
  if ((EUID != 0)); then
    as_root=(sudo)
    if ! sudo -n true 2>/dev/null && ! { [[ -t 0 ]] && sudo -v 2>/dev/null; }; then
      echo "Weft needs packages that only root can install. Run this, then try again:" >&2
      echo "  sudo sh -c 'apt-get update && apt-get install -y --no-install-recommends ${missing[*]}'" >&2
      return 1
    fi
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}
