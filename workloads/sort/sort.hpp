// Sort: 32-bit keys into ascending order, alone or each with a payload that must follow it stably.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "common/core/typed_workload.hpp"

namespace fairspeed::sort {

/// Keys and, unless that is null, their payloads.
template <class Word>
struct Columns {
  Word* keys = nullptr;
  Word* payload = nullptr;
};
using Source = Columns<const std::uint32_t>;
using Target = Columns<std::uint32_t>;

FAIRSPEED_HOST_DEVICE inline Source as_source(Target columns) { return {columns.keys, columns.payload}; }

struct Sort {
  static constexpr About about{.name = "sort",
                               .summary = "Stable sort of 32-bit keys, alone or with a payload",
                               .unit = "keys/s",
                               .arithmetic = "u32",
                               .input_help = "a 1-D .npy of keys",
                               .core = true};

  /// Contenders may rely on this: a position fits in 31 bits, and a count in 32.
  static constexpr Index kMostKeys = Index{1} << 31;

  Index n = Index{1} << 26;
  std::string payload = "none";
  std::string dist = "uniform";
  std::filesystem::path keys_file;  ///< Empty when the keys are generated.

  bool has_payload() const { return payload != "none"; }

  struct Buffers {
    Input<std::uint32_t> keys;
    Output<std::uint32_t> sorted;
    Input<std::uint32_t> payload;  ///< This and the next have no memory in a case without a payload.
    Output<std::uint32_t> sorted_payload;

    Source input() const { return {keys.data(), payload.data()}; }
    Target output() const { return {sorted.data(), sorted_payload.data()}; }
  };

  Buffers buffers(Layout& layout) const {
    Buffers declared{.keys = layout.input<std::uint32_t>("keys", {n}),
                     .sorted = layout.output<std::uint32_t>("sorted", {n})};
    if (has_payload()) {
      declared.payload = layout.input<std::uint32_t>("payload", {n});
      declared.sorted_payload = layout.output<std::uint32_t>("sorted_payload", {n});
    }
    return declared;
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete() const;
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::sort
