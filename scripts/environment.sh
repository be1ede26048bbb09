# shellcheck shell=bash
# Sourced by every script: where things are, and the environment's tools on PATH.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
FAIRSPEED_BUILD_DIR=$(realpath -m "${FAIRSPEED_BUILD_DIR:-$root/build}")
FAIRSPEED_ENV=$(realpath -m "${FAIRSPEED_ENV:-$FAIRSPEED_BUILD_DIR/env}")
export FAIRSPEED_BUILD_DIR FAIRSPEED_ENV
# Where scripts/setup-cuda puts a toolkit from conda-forge. The build trees inside this one share it.
export fairspeed_toolkit=${fairspeed_toolkit:-$FAIRSPEED_BUILD_DIR/cuda}
export PATH=$FAIRSPEED_ENV/bin:$PATH

say() { printf 'fairspeed: %s\n' "$*" >&2; }

die() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

# at_least VERSION LEAST. An empty version is less than any.
at_least() { [[ -n $1 ]] && printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >&2
  return 1
}

# Prints the comment at the head of the calling script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# Holds a lock on a folder until the script ends, so that scripts started together take turns.
lock() {
  mkdir -p "$1"
  exec 9<"$1"
  flock --nonblock 9 || { say "waiting for another script that is using $1" && flock 9; }
}

# One job for each core, or for each 2 GiB of free memory if that is fewer: CUB and Eigen files need that much.
job_count() {
  local kib limit jobs
  kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then kib=$((limit / 1024)); fi
  jobs=$(env -u OMP_NUM_THREADS nproc)
  if ((kib >> 21 < jobs)); then jobs=$((kib >> 21)); fi
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs > 0 ? jobs : 1))}"
}

# A test may itself use every core, so a few at a time fill any machine.
test_job_count() {
  local jobs
  jobs=$(job_count)
  echo $((jobs < 4 ? jobs : 4))
}
