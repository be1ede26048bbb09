#include "common/core/element.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/core/error.hpp"

namespace fairspeed {

const ElementFacts& facts_of(DType dtype) { return kElements.at(static_cast<std::size_t>(dtype)); }

DType dtype_named(std::string_view name) {
  const auto* const found = std::ranges::find(kElements, name, &ElementFacts::name);
  if (found == kElements.end()) throw InputError(fmt::format("there is no element type '{}'", name));
  return found->dtype;
}

void skip_element(DType dtype, const std::vector<DType>& taken) {
  std::vector<std::string_view> names;
  for (const DType one : taken) names.push_back(to_string(one));
  throw Skipped(fmt::format("it takes {}, not {}", fmt::join(names, " or "), to_string(dtype)));
}

}  // namespace fairspeed
