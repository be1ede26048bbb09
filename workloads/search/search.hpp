// Search: where would each query go among sorted keys? Lee et al.'s (ISCA 2010) in-memory index look-up.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "common/core/typed_workload.hpp"
#include "workloads/readers/keys.hpp"

namespace fairspeed::search {

struct Search {
  static constexpr About about{
      .name = "search",
      .summary = "Lower bound of each query in a static tree over sorted keys",
      .unit = "queries/s",
      .input_help = "a 1-D .npy of keys (sorted on loading), and optionally a 1-D .npy of queries",
      .core = true};

  using Elements = KeyTypes;
  using PlainElements = Types<std::uint32_t>;

  Index n = Index{1} << 26;
  Index queries = Index{1} << 24;
  std::string dist = "uniform";
  std::string dtype = "u32";
  std::filesystem::path keys_file;     ///< Empty when the keys are generated.
  std::filesystem::path queries_file;  ///< Empty when the queries are generated.
  bool rounds_queries = false;         ///< The user chose a dtype, which may be narrower than theirs.
  bool has_nan = false;  ///< Among the keys or the queries, for libraries that must be told how to order it.

  static constexpr auto sliced_by = &Search::queries;
  static constexpr auto split_by = &Search::queries;

  DType element() const { return dtype_named(dtype); }

  /// For any dtype but u32, use the keys and queries through `as<Key>()`.
  struct Buffers {
    Constant<std::uint32_t> keys;  ///< Ascending, by `ComesBefore`; duplicates are allowed.
    Input<std::uint32_t> queries;
    Output<std::uint32_t> rank;  ///< How many keys are less than the query: from 0 to n.
  };

  Buffers buffers(Layout& layout) const {
    return {.keys = layout.constant<std::uint32_t>("keys", {n}, element()),
            .queries = layout.input<std::uint32_t>("queries", {queries}, element()),
            .rank = layout.output<std::uint32_t>("rank", {queries})};
  }

  static Presets presets();
  void parameters(Parameters& parameters);
  void load(const CaseRequest& request);
  std::string arithmetic() const { return dtype; }
  void generate(const Buffers& buffers, const Random& random) const;
  void vary(const Buffers& buffers, const Random& random) const;
  Work work() const;
  Check verify(const Buffers& before, const Buffers& after) const;
};

}  // namespace fairspeed::search
