#include "common/judge/ladder.hpp"

#include <algorithm>

#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

Rung rung(double factor, const Measurement& a, const Measurement& b) {
  return {factor, a.sliced || b.sliced, a.ran_once || b.ran_once};
}

std::optional<Rung> over(const Measurement* slow, const Measurement* fast) {
  if (slow == nullptr || fast == nullptr) return std::nullopt;
  return rung(median(slow->seconds) / median(fast->seconds), *slow, *fast);
}

Rows comparable_in_tier(Rows rows, Tier tier) {
  std::erase_if(rows, [&](const Measurement* row) { return row->tier != tier || !is_comparable(*row); });
  return rows;
}

/// With the threads of `best` where a sweep has them, so that the tuning rung holds no change of cores.
const Measurement* threaded_row(const Rows& cpu, const Measurement& best) {
  if (best.tier == Tier::threaded) return &best;
  Rows rows = comparable_in_tier(cpu, Tier::threaded);
  if (rows.empty()) return nullptr;
  const auto preference = [&](const Measurement* row) {
    return std::pair{row->threads == best.threads, row->threads};
  };
  const int threads = std::ranges::max(rows, {}, preference)->threads;
  std::erase_if(rows, [&](const Measurement* row) { return row->threads != threads; });
  return best_row(rows);
}

void add_cpu_rungs(Ladder& ladder, const Rows& cpu, const Measurement* naive) {
  const Measurement* best = best_row(cpu);
  ladder.cpu_gain = over(naive, best);
  // Where the naive row wins, cores and tuning would be a loss and an equal, imaginary gain.
  if (best == nullptr || best == naive) return;
  const Measurement* threaded = threaded_row(cpu, *best);
  ladder.cores = over(naive, threaded);
  ladder.tuning = over(threaded, best);
  if (threaded != nullptr) ladder.threads = threaded->threads;
}

void add_speedups(Ladder& ladder, const CaseRows& group) {
  for (const std::string& transfer : transfer_modes({&group, 1}, ladder.device)) {
    const Speedup* speedup = group.speedup(ladder.device, transfer);
    if (speedup == nullptr) continue;
    if (transfer == kResident) {
      ladder.resident = *speedup;
    } else {
      ladder.included.push_back(*speedup);
    }
  }
  if (!ladder.resident || ladder.included.empty()) return;
  ladder.copies = over(best_row(group.side(ladder.device, ladder.included.front().transfer)),
                       best_row(group.side(ladder.device, kResident)));
}

double first_call_seconds(const Measurement* row) {
  return row->setup_seconds + row->constant_upload_seconds + median(row->seconds);
}

const Measurement* best_first_call(Rows rows) {
  std::erase_if(rows, [](const Measurement* row) { return !is_comparable(*row); });
  return rows.empty() ? nullptr : std::ranges::min(rows, {}, first_call_seconds);
}

void add_first_call(Ladder& ladder, const CaseRows& group) {
  const Speedup* pageable = group.speedup(ladder.device, kPageable);
  const Measurement* cpu = best_first_call(group.cpu_side());
  const Measurement* gpu = best_first_call(group.side(ladder.device, kPageable));
  if (pageable == nullptr || cpu == nullptr || gpu == nullptr) return;
  ladder.first_call = rung(first_call_seconds(cpu) / first_call_seconds(gpu), *cpu, *gpu);
  ladder.first_call_cpu = cpu->contender;
  ladder.first_call_gpu = gpu->contender;
  ladder.first_call->qualified = pageable->qualified && cpu->verified && gpu->verified;
}

}  // namespace

Ladder ladder_of(const CaseRows& group, std::string_view device) {
  Ladder ladder{.workload = group.workload, .params = group.params, .device = std::string(device)};
  const Rows cpu = group.cpu_side();
  const Measurement* naive = best_row(comparable_in_tier(cpu, Tier::naive));
  add_cpu_rungs(ladder, cpu, naive);
  if (device.empty()) return ladder;
  ladder.naive = over(naive, best_row(group.side(device, kResident)));
  add_speedups(ladder, group);
  if (ladder.naive && ladder.resident) ladder.naive->qualified = ladder.resident->qualified;
  add_first_call(ladder, group);
  return ladder;
}

std::vector<Ladder> ladders(const Results& results) {
  std::vector<Ladder> found;
  for (const CaseRows& group : group_by_case(results)) {
    const auto devices = gpu_devices({&group, 1});
    if (devices.empty()) found.push_back(ladder_of(group, ""));
    for (const std::string& device : devices) found.push_back(ladder_of(group, device));
  }
  return found;
}

}  // namespace fairspeed
