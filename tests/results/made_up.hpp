// Results with invented times, chosen so that the expected factors are round.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>
#include <string>

#include "common/judge/speedups.hpp"
#include "common/results/results.hpp"

namespace fairspeed::test {

/// Eleven samples within 1% of `seconds`, which is their median.
inline std::vector<double> samples_around(double seconds) {
  std::vector<double> samples;
  for (const int step : {3, -5, 0, 4, -1, 2, -4, 5, -2, 1, -3})
    samples.push_back(seconds * (1 + step / 512.0));
  return samples;
}

inline Measurement made_up_row(const std::string& contender, Tier tier, double seconds,
                               std::string_view transfer = kResident) {
  const std::string device = contender.substr(0, contender.find('/'));
  return {.workload = "gemm",
          .params = {{"n", Index{1000}}, {"dtype", "f32"}},
          .contender = contender,
          .device = device,
          .tier = tier,
          .arithmetic = "f32",
          .case_arithmetic = "f32",
          .threads = device == "cpu" && tier != Tier::naive ? 16 : 1,
          .transfer = std::string(transfer),
          .cache = "cold",
          .seconds = samples_around(seconds),
          .process_samples = {11},
          .unit = "FLOP/s",
          .rate_of = RateOf::flops,
          .work = {.items = 1e6, .flops = 1e10, .bytes = 1e7},
          .error = 1e-6,
          .tolerance = 1e-5};
}

inline Machine made_up_machine() {
  return {
      .host = "example",
      .os = "Linux",
      .cpu = {.model = "Example CPU",
              .sockets = 1,
              .sockets_used = 1,
              .cpus = "0-15",
              .cores_online = 16,
              .cores_usable = 16,
              .cores_in_socket = 16,
              .smt = 2,
              .simd = "AVX2",
              .caches = {{1, 32 << 10, 8}, {3, 32 << 20, 1}},
              .memory_bytes = Index{64} << 30},
      .gpus = {{"cuda", 0, "Example GPU", "sm_90", 100, 50 << 20, Index{80} << 30, "13.0"}},
      .link = LinkInfo{5, 16},
      .roofs = {{"cpu", {{"f32", 1e12}, {kBandwidth, 1e11}}}, {"cuda", {{"f32", 2e13}, {kBandwidth, 2e12}}}}};
}

/// One case that draws no warning: naive 1600x = cores 10 * tuning 8 * resident 20x; pinned 5x, pageable 2x.
inline Results fair_results() {
  return {.provenance = {.version = "0.1.0",
                         .command = "fairspeed run gemm",
                         .started = "2026-01-02T03:04:05Z",
                         .seed = 1,
                         .build_type = "Release",
                         .compilers = {{"c++", {"GNU 12.2.0", "-O3"}}},
                         .complete = true},
          .machine = made_up_machine(),
          .measurements = {
              made_up_row("cpu/naive", Tier::naive, 1.6), made_up_row("cpu/threaded", Tier::threaded, 0.16),
              made_up_row("cpu/tuned", Tier::tuned, 0.02), made_up_row("cuda/tuned", Tier::tuned, 0.001),
              made_up_row("cuda/tuned", Tier::tuned, 0.004, kPinned),
              made_up_row("cuda/tuned", Tier::tuned, 0.01, kPageable)}};
}

/// A fixture that starts from `fair_results`, for a test to spoil.
class MadeUp : public testing::Test {
 protected:
  Measurement& row(std::string_view contender, std::string_view transfer = kResident) {
    for (Measurement& found : results.measurements) {
      if (found.contender == contender && found.transfer == transfer) return found;
    }
    throw std::logic_error("no such row");
  }

  Measurement& add(const std::string& contender, Tier tier, double seconds,
                   std::string_view transfer = kResident) {
    return results.measurements.emplace_back(made_up_row(contender, tier, seconds, transfer));
  }

  void add_untimed(const std::string& contender, Status status, const std::string& reason,
                   std::string_view transfer = kResident) {
    Measurement& added = add(contender, Tier::library, 1e-4, transfer);
    added.status = status;
    added.reason = reason;
  }

  /// Another fair case, whose GPU rows are `gain` times as fast as the first's.
  void add_case(const std::string& workload, Index n, double gain) {
    for (Measurement copy : fair_results().measurements) {
      copy.workload = workload;
      copy.params = {{"n", n}};
      if (copy.device != "cpu") copy.seconds = samples_around(copy.seconds[2] / gain);
      results.measurements.push_back(copy);
    }
  }

  /// Removes the rows whose contender's name starts so.
  void remove(std::string_view prefix) {
    std::erase_if(results.measurements,
                  [&](const Measurement& found) { return found.contender.starts_with(prefix); });
  }

  const Results& analysed() {
    analyse(results);
    return results;
  }

  /// The first case's.
  Speedup speedup(std::string_view transfer = kResident) {
    const auto& speedups = analysed().speedups;
    return speedups.at(std::ranges::find(speedups, transfer, &Speedup::transfer) - speedups.begin());
  }

  Results results = fair_results();
};

}  // namespace fairspeed::test
