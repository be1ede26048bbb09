#include "workloads/raycast/raycast.hpp"

#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include "common/core/text.hpp"
#include "common/core/unpack.hpp"
#include "workloads/raycast/scene.hpp"
#include "workloads/readers/npy.hpp"
#include "workloads/readers/nrrd.hpp"

namespace fairspeed::raycast {
namespace {

/// Within these two, a contender can index a padded copy of the volume with 32 bits, as SIMD gathers need.
constexpr Index kLongestSide = 4096;
constexpr Index kMostVoxels = Index{1} << 30;
/// Past this many steps, f32 no longer places a sample well within its voxel.
constexpr double kLongestDiagonal = 16384;

[[noreturn]] void refuse(const std::filesystem::path& file, const std::string& cause) {
  throw InputError(one_line(file.empty() ? cause : file.string() + ": " + cause));
}

bool is_npy(const std::filesystem::path& file) try {
  const UnpackedFile source(file, {".npy", ".nrrd", ".nhdr"});
  std::string start(6, '\0');
  std::ifstream(source.path(), std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x93NUMPY" || file.extension() == ".npy";
} catch (const InputError& cause) {
  refuse(file, cause.what());
}

/// The file's least value becomes 0, and its greatest 1. If they are equal, all become 1.
void read_volume(const std::filesystem::path& file, std::span<float> volume) {
  std::vector<double> values(volume.size());
  if (is_npy(file)) {
    NpyFile(file).read(std::span(values), Rounding::allowed);
  } else {
    NrrdFile(file).read(values);
  }
  const auto [least, most] = std::ranges::minmax(values);
  // Dividing first keeps the range of the largest doubles finite.
  const double unit = std::max(std::abs(least), std::abs(most));
  std::ranges::transform(values, volume.begin(), [&, low = least / unit, high = most / unit](double value) {
    return high > low ? static_cast<float>((value / unit - low) / (high - low)) : 1.0f;
  });
}

}  // namespace

Presets Raycast::presets() {
  return {.quick = {"n=128 width=160 height=160"}, .standard = {"n=512 width=1024 height=1024"}};
}

void Raycast::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, kLongestSide, "voxels along a side of the volume");
  parameters.integer("width", width, 1, 1 << 14, "pixels across the picture");
  parameters.integer("height", height, 1, 1 << 14, "pixels down the picture");
}

void Raycast::load(const CaseRequest& request) {
  if (request.files.size() != 1) {
    throw InputError(fmt::format("raycast takes one volume, not {} files", request.files.size()));
  }
  file = request.files[0];
  if (is_npy(file)) {
    const NpyFile array(file);
    std::vector<Index> shape = array.shape();
    // A batch of one, or one channel.
    while (shape.size() > 3 && std::ranges::count(shape, 1) > 0) shape.erase(std::ranges::find(shape, 1));
    if (shape.size() != 3) {
      refuse(file, fmt::format("holds a {}-D array, but a volume is 3-D", array.shape().size()));
    }
    if (array.elements() == 0) refuse(file, "holds no voxels");
    std::ranges::reverse_copy(shape, size.begin());
  } else {
    const NrrdFile scan(file);
    size = scan.header().sizes;
    const double closest = std::ranges::min(scan.header().spacing);
    for (int axis = 0; axis < 3; ++axis) spacing[axis] = scan.header().spacing[axis] / closest;
  }
  n = std::ranges::max(size);
  if (n > kLongestSide)
    refuse(file, fmt::format("has a side of {} voxels, but the most is {}", n, kLongestSide));
  if (!(diagonal(*this) <= kLongestDiagonal)) {
    refuse(file, fmt::format("its spacing is too uneven: a ray would take more than {} steps; resample it",
                             kLongestDiagonal));
  }
}

void Raycast::complete() {
  if (file.empty()) size = {n, n, n};
  if (size[0] * size[1] * size[2] > kMostVoxels) {
    refuse(file, fmt::format("n={} makes {} by {} by {} voxels, but the most is 2^30 in all", n, size[0],
                             size[1], size[2]));
  }
}

void Raycast::generate(const Buffers& buffers, const Random& random) const {
  if (file.empty()) {
    draw_phantom(n, random, writable(buffers.volume));
  } else {
    read_volume(file, writable(buffers.volume));
  }
  fill_transfer(*this, writable(buffers.transfer));
  place_camera(*this, {}, writable(buffers.camera));
}

void Raycast::vary(const Buffers& buffers, const Random& random) const {
  // In radians: enough to move every edge in the picture, and too little to change how long the rays are.
  constexpr double kMostTurn = 0.03;
  place_camera(*this, {random.uniform(0, -kMostTurn, kMostTurn), random.uniform(1, -kMostTurn, kMostTurn)},
               writable(buffers.camera));
}

Work Raycast::work() const {
  // Only the picture counts: how much of the volume a contender reads depends on what it can skip.
  const auto rays = static_cast<double>(width * height);
  return {.items = rays, .bytes = rays * kChannels * sizeof(float)};
}

void Raycast::save(const Buffers& after, const std::filesystem::path& folder) const {
  // Without its opacity, a colour is the picture over black.
  std::vector<png_byte> pixels(width * height * 3);
  for (Index i = 0; i < std::ssize(pixels); ++i) {
    const float level = std::clamp(after.image[i / 3 * kChannels + i % 3], 0.0f, 1.0f);
    pixels[i] = static_cast<png_byte>(std::lround(255 * level));
  }
  png_image picture{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(width),
                    .height = static_cast<png_uint_32>(height),
                    .format = PNG_FORMAT_RGB};
  const std::filesystem::path path = folder / "image.png";
  // libpng removes a file that it cannot finish, which must not be the earlier picture.
  const std::filesystem::path draft = folder / ".image.png.tmp";
  if (png_image_write_to_file(&picture, draft.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    refuse(path, fmt::format("cannot be written: {}", picture.message));
  }
  std::error_code error;
  std::filesystem::rename(draft, path, error);
  if (error) refuse(path, "cannot be written: " + error.message());
}

FAIRSPEED_WORKLOAD(Raycast);

}  // namespace fairspeed::raycast
