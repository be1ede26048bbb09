#include "common/judge/handicaps.hpp"

#include <array>

#include "common/core/text.hpp"

namespace fairspeed {
namespace {

// Shorter work may not repay the waking of threads.
constexpr double kLongestSerialSeconds = 0.005;
constexpr double kLeastBusyShare = 0.25;
// Leaving a few cores to the system costs little.
constexpr double kLeastAllowedShare = 0.75;

/// A row that carries one of these might have been faster, so they count on any tuned or library row.
constexpr std::array<std::string_view, 3> kHoldingBack{"debug-build", "held-back", "old-blas-kernel"};
/// These count on a side's best row.
constexpr std::array<std::string_view, 2> kSpoiling{"busy-threads", "weak-check"};

void no_tuned_contender(const Side& side, Findings& found) {
  const auto tuned = [&](const Measurement* row) {
    return is_tuned_or_library(*row) && (can_set_speedup(*row) || row == side.best);
  };
  if (std::ranges::any_of(side.rows, tuned)) return;
  found.add("no-tuned-contender", "no tuned or library contender was timed in full on the {}", side.name);
}

void partial_timing(const Side& side, Findings& found) {
  if (!side.best->sliced && !side.best->ran_once) return;
  found.add("partial-timing", "{} {}, and the {} has no row that was timed in full", side.best->contender,
            side.best->sliced ? "was timed on a slice" : "ran only once", side.name);
}

void unchecked_best(const Side& side, Findings& found) {
  if (!side.best->verified) found.add(not_verified(*side.best));
}

void failed_rival(const Side& side, Findings& found) {
  for (const Measurement* row : side.rows) {
    if (is_failure(row->status) && row->tier != Tier::naive && in_case_arithmetic(*row))
      found.add(failure_of(*row, side));
  }
}

void carried_warnings(const Side& side, Findings& found) {
  found.add(row_faults(*side.best));
  for (const Measurement* row : side.rows) {
    const bool rival = row == side.best || (is_tuned_or_library(*row) && is_comparable(*row));
    for (const Warning& warning : row->warnings) {
      const bool holds_back = rival && std::ranges::count(kHoldingBack, warning.code) > 0;
      if (holds_back || (row == side.best && std::ranges::count(kSpoiling, warning.code) > 0))
        found.add(*row, warning);
    }
  }
}

/// By an affinity mask, a quota or `--threads`. A contender that has only one thread is `idle_cores`'
/// business.
void withheld_cores(const Comparison& comparison, Findings& found) {
  const CpuInfo& cpu = comparison.machine.cpu;
  const int threads = comparison.cpu.most_threads();
  const int allowed =
      threads == 1 && comparison.provenance.experiment.threads.empty() ? cpu.cores_usable : threads;
  const int present = std::max(cpu.cores_in_socket, cpu.cores_usable);
  const double cores = static_cast<double>(present) / std::max(cpu.smt, 1);
  if (allowed < kLeastAllowedShare * cores || (allowed == 1 && present > 1))
    found.add(fewer_threads(threads, cpu));
}

void idle_cores(const Comparison& comparison, Findings& found) {
  const Measurement& best = *comparison.cpu.best;
  if (!best.busy_cores || comparison.speedup.ratio <= 1 || median(best.seconds) <= kLongestSerialSeconds)
    return;
  const int cores = comparison.machine.cpu.cores_usable;
  const double free = cores - best.host_load.value_or(HostLoad{}).other_cores.value_or(0);
  const auto parallel = [&](const Measurement* row) {
    return is_comparable(*row) && (row == &best || is_tuned_or_library(*row)) &&
           row->busy_cores >= kLeastBusyShare * free;
  };
  if (std::ranges::any_of(comparison.cpu.rows, parallel)) return;
  found.add("idle-cores",
            "{} kept {:.1f} of {} CPUs busy, and no parallel tuned or library contender was tried",
            best.contender, *best.busy_cores, cores);
}

void gpu_handicaps(const Comparison& comparison, Findings& found) {
  for (const GpuInfo& gpu : comparison.machine.gpus) {
    if (gpu.device == comparison.speedup.device) found.add(gpu.handicaps);
  }
}

void different_machines(const Comparison& comparison, Findings& found) {
  const auto label = [&](const Side& side) -> std::string {
    if (!side.best->machine.empty()) return side.best->machine;
    return comparison.machine.host.empty() ? "the file's own machine" : comparison.machine.host;
  };
  if (label(comparison.cpu) == label(comparison.gpu)) return;
  found.add("different-machines", "the CPU side was recorded on {} and the GPU side on {}",
            label(comparison.cpu), label(comparison.gpu));
}

}  // namespace

Warning failure_of(const Measurement& row, const Side& side) {
  return {"failed-contender", fmt::format("{} failed ({}), so the best {} time may be missing", row.contender,
                                          to_string(row.status), side.name)};
}

Warning not_verified(const Measurement& row) {
  return {"unverified", fmt::format("the answers of {} were not checked", row.contender)};
}

Warning fewer_threads(int threads, const CpuInfo& cpu) {
  return {"fewer-threads", fmt::format("the CPU side used {} of {} hardware threads", threads,
                                       std::max(cpu.cores_usable, cpu.cores_in_socket))};
}

void too_many_threads(const Side& cpu, const CpuInfo& info, Findings& found) {
  const auto fits = [&](const Measurement* row) {
    return row->contender == cpu.best->contender && has_time(*row) && row->threads <= info.cores_usable;
  };
  if (info.cores_usable == 0 || !cpu.best->machine.empty() || std::ranges::any_of(cpu.rows, fits)) return;
  found.add("too-many-threads", "{} ran {} threads on {} CPUs, which slows it", cpu.best->contender,
            cpu.best->threads, info.cores_usable);
}

std::vector<Warning> row_faults(const Measurement& row) {
  Findings found;
  if (!has_time(row)) return {};
  if (row.remembers) {
    found.add("remembered", "{} is {:.0f} times slower on inputs that it has not seen, so it sets no speedup",
              row.contender,
              row.fresh_seconds.empty() ? 10 : median(row.fresh_seconds) / median(row.seconds));
  }
  if (runs_no_kernel(row)) {
    found.add("not-on-gpu", "{} ran no kernel on the GPU, so it sets no speedup", row.contender);
  } else if (hides_copies(row)) {
    found.add("hidden-copies",
              "{} itself copies {} across the link in a call, so its copies are not excluded", row.contender,
              bytes_text(row.trace->upload_bytes + row.trace->download_bytes));
  }
  return found.take();
}

std::vector<Warning> build_handicaps(const Provenance& provenance) {
  Findings found;
  const std::string& type = provenance.build_type;
  if (!type.empty() && type != "Release" && type != "RelWithDebInfo") {
    found.add("debug-build", "this is a {} build, so its times say little about a Release build", type);
  }
  for (const auto& [language, compiler] : provenance.compilers) {
    if (compiler.flags.find("-fsanitize") == std::string::npos) continue;
    found.add("debug-build", "this build has sanitizers, which slow the CPU side most");
  }
  return found.take();
}

std::vector<Warning> handicaps(const Comparison& comparison) {
  Findings found;
  for (const auto check :
       {no_tuned_contender, partial_timing, unchecked_best, failed_rival, carried_warnings}) {
    check(comparison.cpu, found);
    check(comparison.gpu, found);
  }
  for (const auto check : {withheld_cores, idle_cores, gpu_handicaps, different_machines})
    check(comparison, found);
  too_many_threads(comparison.cpu, comparison.machine.cpu, found);
  found.add(build_handicaps(comparison.provenance));
  return found.take();
}

}  // namespace fairspeed
