// Scaled dot-product attention, softmax(Q K' / sqrt(dim)) V for each head, in bf16 with sums in f32.
#pragma once

#include <filesystem>
#include <vector>

#include "common/core/typed_workload.hpp"
#include "workloads/attention/heads.hpp"

namespace fairspeed::attention {

struct Attention {
  static constexpr About about{.name = "attention",
                               .summary = "Scaled dot-product attention in bf16",
                               .unit = "FLOP/s",
                               .rate_of = RateOf::flops,
                               .arithmetic = "bf16",
                               .input_help = "three .npy files, Q, K and V, each heads by rows by dim"};

  Index heads = 16;
  Index queries = 4096;
  Index keys = 4096;
  Index dim = 128;
  Index causal = 0;
  std::vector<std::filesystem::path> files;  ///< Empty when the inputs are generated.

  static constexpr auto sliced_by = &Attention::heads;
  static constexpr auto split_by = &Attention::heads;

  /// No scaled score is past ±2^18, and no element past ±2^50.
  struct Buffers {
    Input<BFloat16> q;
    Input<BFloat16> k;
    Input<BFloat16> v;
    Output<BFloat16> out;
  };

  Buffers buffers(Layout& layout) const {
    return {.q = layout.input<BFloat16>("q", {heads, queries, dim}),
            .k = layout.input<BFloat16>("k", {heads, keys, dim}),
            .v = layout.input<BFloat16>("v", {heads, keys, dim}),
            .out = layout.output<BFloat16>("out", {heads, queries, dim})};
  }

  Heads bind(const Buffers& buffers) const {
    return {heads,
            queries,
            keys,
            dim,
            causal != 0,
            buffers.q.data(),
            buffers.k.data(),
            buffers.v.data(),
            buffers.out.data()};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  void complete();
  void generate(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::attention
