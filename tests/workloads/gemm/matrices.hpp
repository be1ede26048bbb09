#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/core/random.hpp"
#include "tests/support/contenders.hpp"
#include "tests/support/npy_files.hpp"

namespace fairspeed::test {

template <class T = float>
std::span<T> matrix(const NamedViews& views, const std::string& name) {
  return Array<T>(views.at(name)).span();
}

class Matrices : public NpyFiles {
 public:
  template <class T>
  std::filesystem::path uniform(const Shape& shape, double low, double high) {
    std::vector<T> values(shape.elements());
    Random(drawn_++).fill_uniform(std::span(values), low, high);
    return write(values, shape);
  }

 private:
  int drawn_ = 0;
};

}  // namespace fairspeed::test
