#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/data/npy_writer.hpp"
#include "tests/support/temporary_directory.hpp"

namespace fairspeed::test {

/// NumPy files that last as long as this does.
class NpyFiles {
 public:
  template <class T>
  std::filesystem::path write(std::vector<T> values, const Shape& shape) {
    const std::filesystem::path path = folder_ / ("array" + std::to_string(count_++) + ".npy");
    write_npy(path, {.handle = values.data(), .dtype = dtype_of<T>(), .shape = shape});
    return path;
  }

  template <class T>
  std::filesystem::path write(const std::vector<T>& values) {
    return write(values, {std::ssize(values)});
  }

 private:
  TemporaryDirectory folder_;
  int count_ = 0;
};

}  // namespace fairspeed::test
