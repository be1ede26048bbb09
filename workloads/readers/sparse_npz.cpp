// SciPy saves a sparse matrix as an archive of arrays: its format, its shape, its values and their places.
#include "workloads/readers/sparse_npz.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "common/core/error.hpp"
#include "common/core/text.hpp"
#include "workloads/readers/npy.hpp"

namespace fairspeed {
namespace {

class Arrays {
 public:
  explicit Arrays(std::filesystem::path path) : path_(std::move(path)) {}

  std::string format() const {
    std::string text;
    try {
      text = read_unpacked(path_, {"format.npy"}, UnpackedFile::kLimitMib);
    } catch (const InputError& cause) {
      refuse(cause.what());
    }
    // It is three letters after the header's line, as bytes or as UTF-32.
    text.erase(0, text.rfind('\n') + 1);
    std::erase(text, '\0');
    if (text == "csr" || text == "csc" || text == "coo") return text;
    if (text == "bsr" || text == "dia") refuse(fmt::format("holds a {} matrix; save matrix.tocsr()", text));
    refuse("holds no sparse matrix; save one with scipy.sparse.save_npz");
  }

  std::vector<double> values(const std::string& name) const {
    const NpyFile file(path_, name);
    std::vector<double> numbers(file.elements());
    file.read(std::span(numbers), Rounding::allowed);
    return numbers;
  }

  std::vector<Index> integers(const std::string& name, Index count, Index min, Index max) const {
    const std::vector<double> numbers = values(name);
    if (std::ssize(numbers) != count) {
      refuse(fmt::format("'{}' has {} values, but needs {}", name, numbers.size(), count));
    }
    for (const double number : numbers) {
      if (number >= static_cast<double>(min) && number <= static_cast<double>(max) &&
          number == std::trunc(number))
        continue;
      refuse(fmt::format("'{}' must hold whole numbers from {} to {}, not {}", name, min, max, number));
    }
    return {numbers.begin(), numbers.end()};
  }

  /// For each entry, its row in CSR or its column in CSC.
  std::vector<Index> expand_starts(Index lines, Index entries) const {
    const std::vector<Index> starts = integers("indptr", lines + 1, 0, entries);
    if (starts.front() != 0 || starts.back() != entries || !std::ranges::is_sorted(starts)) {
      refuse(fmt::format("'indptr' must rise from 0 to {}, the number of entries", entries));
    }
    std::vector<Index> line_of;
    for (Index line = 0; line < lines; ++line) line_of.resize(starts[line + 1], line);
    return line_of;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(one_line(fmt::format("{}: {}", path_.string(), cause)));
  }

  std::filesystem::path path_;
};

}  // namespace

SparseMatrix read_sparse_npz(const std::filesystem::path& path) {
  const Arrays arrays(path);
  const std::string format = arrays.format();
  const std::vector<Index> shape = arrays.integers("shape", 2, 1, std::numeric_limits<std::int32_t>::max());
  const std::vector<double> values = arrays.values("data");
  const auto places = [&](const char* name_in_coo, const char* compressed_in, Index side) {
    if (format == compressed_in) return arrays.expand_starts(side, std::ssize(values));
    return arrays.integers(format == "coo" ? name_in_coo : "indices", std::ssize(values), 0, side - 1);
  };
  const std::vector<Index> rows = places("row", "csr", shape[0]);
  const std::vector<Index> columns = places("col", "csc", shape[1]);

  SparseMatrix matrix{shape[0], shape[1], {}};
  matrix.entries.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    matrix.entries.push_back(
        {static_cast<std::int32_t>(rows[i]), static_cast<std::int32_t>(columns[i]), values[i]});
  }
  std::ranges::sort(matrix.entries, {},
                    [](const SparseMatrix::Entry& entry) { return std::tuple(entry.row, entry.column); });
  sum_duplicates(matrix.entries, path);
  return matrix;
}

}  // namespace fairspeed
