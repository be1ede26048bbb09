// Buffers as the harness sees them: described at run time, on any device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "common/core/element.hpp"
#include "common/core/numbers.hpp"

namespace fairspeed {

/// A `constant` buffer is loaded once and is all that set-up sees. The others are copied on every call
/// when copies are counted.
enum class Role { constant, input, output, inout };

std::string_view to_string(Role role);
constexpr bool is_read(Role role) { return role != Role::output; }
constexpr bool is_uploaded(Role role) { return role == Role::input || role == Role::inout; }
constexpr bool is_written(Role role) { return role == Role::output || role == Role::inout; }

/// Extents of a dense row-major array.
class Shape {
 public:
  static constexpr std::size_t kMaxRank = 4;

  Shape() = default;
  Shape(std::initializer_list<Index> extents) : Shape(std::span(extents.begin(), extents.size())) {}
  /// Throws InputError on a negative extent, too many axes, or more than 2^56 elements.
  explicit Shape(std::span<const Index> extents);

  std::span<const Index> extents() const { return {extents_.data(), rank_}; }
  Index operator[](std::size_t axis) const { return extents_[axis]; }
  Index elements() const { return elements_; }
  bool operator==(const Shape&) const = default;

 private:
  std::array<Index, kMaxRank> extents_{};
  std::size_t rank_ = 0;
  Index elements_ = 0;
};

struct BufferSpec {
  std::string name;
  DType dtype = DType::f32;
  Role role = Role::input;
  Shape shape;
  /// For an output of data-dependent length: the one-element u32 or u64 output that says how many leading
  /// rows were produced. `shape` is then the capacity, and only the produced rows are downloaded.
  std::string counted_by;

  std::size_t bytes() const { return static_cast<std::size_t>(shape.elements()) * size_of(dtype); }
};

/// Part of an allocation on some device. The handle is opaque, since not every API has pointers.
struct View {
  void* handle = nullptr;
  std::size_t offset = 0;  ///< In bytes.
  DType dtype = DType::f32;
  Shape shape;

  std::size_t bytes() const { return static_cast<std::size_t>(shape.elements()) * size_of(dtype); }
  /// Only for devices whose handles are addresses: the CPU and CUDA.
  void* pointer() const { return static_cast<std::byte*>(handle) + offset; }
};

/// One view for each of a case's buffers, in the order of `Case::buffers()`.
using Views = std::span<const View>;

}  // namespace fairspeed
