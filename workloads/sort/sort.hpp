// Sort: keys into ascending order, as NumPy has it, alone or each with a payload that must follow it stably.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <type_traits>

#include "common/core/typed_workload.hpp"
#include "workloads/readers/keys.hpp"

namespace fairspeed::sort {

/// Keys and their payloads. An input has no payloads in an argsort, where each is its key's position.
template <class Key>
struct Columns {
  Key* keys = nullptr;
  std::conditional_t<std::is_const_v<Key>, const std::uint32_t, std::uint32_t>* payload = nullptr;

  FAIRSPEED_HOST_DEVICE std::uint32_t payload_at(Index position) const {
    return payload != nullptr ? payload[position] : static_cast<std::uint32_t>(position);
  }
};
template <class Key>
using Source = Columns<const Key>;
template <class Key>
using Target = Columns<Key>;

template <class Key>
FAIRSPEED_HOST_DEVICE Source<Key> as_source(Target<Key> columns) {
  return {columns.keys, columns.payload};
}

struct Sort {
  static constexpr About about{.name = "sort",
                               .summary = "Stable sort of keys, alone or with a payload",
                               .unit = "keys/s",
                               .input_help = "a 1-D .npy of keys",
                               .core = true};

  using Elements = KeyTypes;
  using PlainElements = Types<std::uint32_t>;

  /// Contenders may rely on this: a position fits in 31 bits, and a count in 32.
  static constexpr Index kMostKeys = Index{1} << 31;

  Index n = Index{1} << 26;
  std::string payload = "none";
  std::string dist = "uniform";
  std::string dtype = "u32";
  std::filesystem::path keys_file;  ///< Empty when the keys are generated.
  bool has_nan = false;             ///< For libraries that order NaN in another way.

  DType element() const { return dtype_named(dtype); }
  /// Whether there is a `sorted_payload` to write.
  bool has_payload() const { return payload != "none"; }
  void skip_unless_plain() const {
    if (payload == "index") throw Skipped("it has no argsort");
  }

  struct Buffers {
    Input<std::uint32_t> keys;  ///< For any other dtype, use this and the next through `as<Key>()`.
    Output<std::uint32_t> sorted;
    Input<std::uint32_t> payload;          ///< Has memory only with payload=u32.
    Output<std::uint32_t> sorted_payload;  ///< Has none with payload=none.

    /// `Key` is the element type, or the unsigned integer of its size.
    template <class Key = std::uint32_t>
    Source<Key> input() const {
      return {static_cast<const Key*>(keys.view().pointer()), payload.data()};
    }
    template <class Key = std::uint32_t>
    Target<Key> output() const {
      return {static_cast<Key*>(sorted.view().pointer()), sorted_payload.data()};
    }
  };

  Buffers buffers(Layout& layout) const {
    Buffers declared{.keys = layout.input<std::uint32_t>("keys", {n}, element()),
                     .sorted = layout.output<std::uint32_t>("sorted", {n}, element())};
    if (payload == "u32") declared.payload = layout.input<std::uint32_t>("payload", {n});
    if (has_payload()) declared.sorted_payload = layout.output<std::uint32_t>("sorted_payload", {n});
    return declared;
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete() const;
  std::string arithmetic() const { return dtype; }
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::sort
