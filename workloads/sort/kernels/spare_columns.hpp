#pragma once

#include <cstdint>

#include "common/core/contender.hpp"
#include "workloads/sort/sort.hpp"

namespace fairspeed::sort {

/// Scratch memory in the shape of the output, for passes that cannot work in place.
template <class Word>
class SpareColumns {
 public:
  SpareColumns(const Sort& problem, const Context& context) : SpareColumns(problem, context, problem.n) {}
  SpareColumns(const Sort& problem, const Context& context, Index length)
      : keys_(context.allocate<Word>(length)) {
    if (problem.has_payload()) payload_ = context.allocate<std::uint32_t>(length);
  }

  Target<Word> columns() const { return {keys_.data(), payload_.data()}; }

 private:
  Scratch<Word> keys_;
  Scratch<std::uint32_t> payload_;
};

}  // namespace fairspeed::sort
