#include "common/data/save.hpp"

#include <fmt/format.h>

#include "common/core/error.hpp"
#include "common/data/npy_writer.hpp"

namespace fairspeed {

void save_inputs(const std::filesystem::path& folder, const std::vector<BufferSpec>& specs, Views original) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const char* ending = specs[i].role == Role::inout ? ".before.npy" : ".npy";
    // An answer left by an earlier run must not be taken for the answer to these inputs.
    if (is_written(specs[i].role)) std::filesystem::remove(folder / (specs[i].name + ".npy"), error);
    if (is_read(specs[i].role)) write_npy(folder / (specs[i].name + ending), original[i]);
  }
}

void save_outputs(const std::filesystem::path& folder, const std::vector<BufferSpec>& specs, Views answer) {
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (is_written(specs[i].role)) write_npy(folder / (specs[i].name + ".npy"), answer[i]);
  }
}

}  // namespace fairspeed
