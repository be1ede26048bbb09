#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "common/core/numbers.hpp"

namespace fairspeed {

struct SparseMatrix {
  struct Entry {
    std::int32_t row;  ///< From 0, like `column`.
    std::int32_t column;
    double value;
    bool operator==(const Entry&) const = default;
  };

  Index rows = 0;
  Index columns = 0;
  std::vector<Entry> entries;  ///< By row and then column, each place at most once. Values are finite.
};

/// Merges sorted entries that share a place. Throws InputError, naming `file`, if a sum overflows.
void sum_duplicates(std::vector<SparseMatrix::Entry>& entries, const std::filesystem::path& file);

/// Reads a Matrix Market file of real, integer or pattern entries, in coordinate or array form. Symmetric
/// storage is expanded, duplicates are summed, stored zeros are kept, and a pattern's entries are 1.
/// Memory goes with the file's length, whatever it promises. Throws InputError, naming the file and cause.
SparseMatrix read_matrix_market(const std::filesystem::path& path);

}  // namespace fairspeed
