# shellcheck shell=bash
# Sourced by the scripts that need CUDA: what the driver, the cards and the toolkits of this machine are.

own_toolkit=${fairspeed_toolkit:?}

# The newest CUDA that the driver knows, such as 12.4, and the architecture of each kind of card that fairspeed
# supports, such as 86. Both are empty without a driver. It can be slow to answer, so scripts pass them on.
if [[ ! -v fairspeed_driver ]]; then
  fairspeed_driver=$({ nvidia-smi 2>/dev/null || true; } | sed -En 's/.*CUDA( UMD)? Version *: *([0-9]+\.[0-9]+).*/\2/p' | uniq)
  fairspeed_cards=$({ nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null || true; } |
    awk '/^[0-9]+\.[0-9]$/ && $1 >= 7.5 { sub(/\./, ""); print }' | sort -nu)
  export fairspeed_driver fairspeed_cards
fi

nvcc_version() { "$1" --version 2>/dev/null | sed -En 's/.*release ([0-9]+\.[0-9]+).*/\1/p'; }

# Prints why an nvcc cannot build what this machine runs, or nothing if it can. A driver runs the native code of
# every toolkit up to the last of its own major version.
unfit() {
  local version driver=$fairspeed_driver card known
  version=$(nvcc_version "$1" || true)
  if ! at_least "$version" 12.0; then
    echo "$1 is CUDA ${version:-of no known version}, and fairspeed needs 12.0"
  elif [[ -n $driver ]] && ((${version%.*} > ${driver%.*})); then
    echo "$1 is CUDA $version, and the driver runs only CUDA ${driver%.*}"
  elif [[ $1 != "$own_toolkit"/* ]] && ! "$1" ${CUDAHOSTCXX:+-ccbin "$CUDAHOSTCXX"} -M -x cu /dev/null &>/dev/null; then
    echo "$1 is CUDA $version, which does not accept this g++"
  else
    known=$("$1" --list-gpu-code)
    for card in $fairspeed_cards; do
      grep -qx "sm_$card" <<<"$known" || { echo "$1 is CUDA $version, which has no code for this sm_$card card" && break; }
    done
  fi
}

# Prints each nvcc on this machine, in the order of preference.
every_nvcc() {
  local path
  for path in "$own_toolkit/bin/nvcc" "$(type -P nvcc)" /usr/local/cuda/bin/nvcc /usr/local/cuda-*/bin/nvcc; do
    if [[ -x $path && ($path != "$own_toolkit"/* || -e $own_toolkit/.installed) ]]; then echo "$path"; fi
  done
}

# Prints the first nvcc that is fit, and fails if there is none.
fit_nvcc() {
  local path
  while IFS= read -r path; do
    [[ -n $(unfit "$path") ]] || { echo "$path" && return; }
  done < <(every_nvcc)
  return 1
}

# Names the compilers as CMake takes them, unless the user has.
export_nvcc() {
  local nvcc
  [[ -z ${CUDACXX-} ]] && nvcc=$(fit_nvcc) || return 0
  export CUDACXX=$nvcc
  if [[ $nvcc == "$own_toolkit"/* ]]; then CUDAHOSTCXX=$(echo "$own_toolkit"/bin/*-conda-linux-gnu-g++) && export CUDAHOSTCXX; fi
}
