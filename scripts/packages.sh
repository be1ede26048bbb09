# shellcheck shell=bash
# Sourced by the scripts that install: conda and apt.

# This file lists what set-up installed. It also marks the environment as ours to replace.
stamp=$FAIRSPEED_ENV/.fairspeed-packages
# shellcheck disable=SC2034
use_conda="put micromamba on PATH (see docs/install.md), and run FAIRSPEED_SETUP=conda scripts/setup"

conda_tool() { type -P micromamba || type -P mamba || type -P conda; }

# Sets `route` to conda, apt or none.
choose_route() {
  if [[ -n ${FAIRSPEED_SETUP-} ]]; then
    route=$FAIRSPEED_SETUP
  elif [[ -s $stamp ]]; then
    route=$(cut -d ' ' -f 1 "$stamp")
  elif conda_tool >/dev/null; then
    route=conda
  else
    route=apt
  fi
  [[ $route =~ ^(conda|apt|none)$ ]] || die "FAIRSPEED_SETUP is '$route'; it must be conda, apt or none"
}

# conda_install PREFIX ARGUMENT... installs into an environment, which it starts if need be.
conda_install() {
  local tool
  tool=$(conda_tool) || die "none of micromamba, mamba and conda is on PATH; add one, or set FAIRSPEED_SETUP=apt"
  mkdir -p "$1/conda-meta"
  touch "$1/conda-meta/history"
  "$tool" install --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

apt_has() { dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }

# Prints the version of a package that apt would install, or nothing.
apt_offers() { LC_ALL=C apt-cache policy "$1" 2>/dev/null | sed -En 's/^ *Candidate: ([0-9]+:)?([0-9.]+).*/\2/p'; }

as_root() {
  if ((EUID == 0)); then
    env DEBIAN_FRONTEND=noninteractive "$@"
  else
    have sudo || die "apt needs root and there is no sudo; put micromamba on PATH, which needs neither"
    sudo env DEBIAN_FRONTEND=noninteractive "$@"
  fi
}

apt_install() {
  have apt-get || die "found neither conda nor apt; put micromamba on PATH, or see docs/install.md"
  local package missing=()
  for package; do apt_has "$package" || missing+=("$package"); done
  ((${#missing[@]})) || return 0
  say "installing with apt: ${missing[*]}"
  quietly as_root dpkg --configure --pending
  quietly as_root apt-get update
  quietly as_root apt-get install --yes --no-install-recommends "${missing[@]}"
}
