#include "workloads/readers/kept_type.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/core/error.hpp"

namespace fairspeed {

DType kept_type(const NpyFile& file, const std::vector<DType>& offered, DType for_integers) {
  const std::string path = file.path().string();
  if (file.kind() == NpyFile::Kind::complex) {
    throw InputError(fmt::format("{}: holds complex numbers, but real ones are needed", path));
  }
  if (file.kind() != NpyFile::Kind::real) return for_integers;
  const std::string stored = fmt::format("float{}", 8 * file.element_bytes());
  const auto own = std::ranges::find(offered, stored, [](DType dtype) { return facts_of(dtype).numpy; });
  if (own != offered.end()) return *own;
  const ElementFacts& usual = facts_of(offered.front());
  throw InputError(fmt::format("{}: holds {}, which this workload does not compute in; to time it in {}, {}",
                               path, stored, usual.numpy,
                               offered.size() > 1 ? fmt::format("use --set dtype={}", usual.name)
                                                  : fmt::format("save array.astype(numpy.{})", usual.numpy)));
}

}  // namespace fairspeed
