// Buffers as a kernel sees them: typed, and read-only where their role says so.
#pragma once

#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/core/buffer.hpp"

namespace fairspeed {

/// A typed view in the memory of the device that runs the code. `data()` is aligned to 256 bytes, except in
/// a slice that starts part-way. There is no padding: nothing may be read past the last element.
/// Indexing and iteration are for host memory only. `T` is `void` where a parameter chooses the dtype.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(const View& view) : view_(view), data_(static_cast<T*>(view.pointer())) {}

  T* data() const { return data_; }
  Index size() const { return view_.shape.elements(); }
  const Shape& shape() const { return view_.shape; }
  const View& view() const { return view_; }

  auto& operator[](Index i) const { return data_[i]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }
  auto span() const { return std::span<T>(data_, static_cast<std::size_t>(size())); }

  /// The same buffer with its element type named; throws if the buffer holds another.
  template <class U>
  auto as() const {
    if (view_.dtype != dtype_of<U>()) throw std::logic_error("a buffer was read as the wrong dtype");
    return Array<std::conditional_t<std::is_const_v<T>, const U, U>>(view_);
  }

 private:
  View view_;
  T* data_ = nullptr;
};

template <class T>
using Constant = Array<const T>;
template <class T>
using Input = Array<const T>;
template <class T>
using Output = Array<T>;
template <class T>
using InOut = Array<T>;

/// Write access to any buffer, for a workload's `generate` alone.
template <class T>
auto writable(const Array<T>& array) {
  return Array<std::remove_const_t<T>>(array.view()).span();
}

/// What a workload's `buffers()` declares its buffers on. The harness calls that one function both to learn
/// the buffers and to bind them to memory, so it must declare the same ones, in order, on every call.
class Layout {
 public:
  explicit Layout(std::vector<BufferSpec>& specs) : specs_(&specs) {}
  explicit Layout(Views views) : views_(views) {}

  template <class T>
  Constant<T> constant(std::string_view name, const Shape& shape, DType dtype = dtype_of<T>()) {
    return Constant<T>(next(name, dtype, Role::constant, shape));
  }
  template <class T>
  Input<T> input(std::string_view name, const Shape& shape, DType dtype = dtype_of<T>()) {
    return Input<T>(next(name, dtype, Role::input, shape));
  }
  template <class T>
  Output<T> output(std::string_view name, const Shape& shape, DType dtype = dtype_of<T>()) {
    return Output<T>(next(name, dtype, Role::output, shape));
  }
  template <class T>
  InOut<T> inout(std::string_view name, const Shape& shape, DType dtype = dtype_of<T>()) {
    return InOut<T>(next(name, dtype, Role::inout, shape));
  }
  /// An output of which only the leading rows are produced; see `BufferSpec::counted_by`.
  template <class T>
  Output<T> counted_output(std::string_view name, const Shape& capacity, std::string_view counted_by) {
    return Output<T>(next(name, dtype_of<T>(), Role::output, capacity, counted_by));
  }

 private:
  View next(std::string_view name, DType dtype, Role role, const Shape& shape,
            std::string_view counted_by = {}) {
    if (specs_ == nullptr) return views_[bound_++];
    specs_->push_back({std::string(name), dtype, role, shape, std::string(counted_by)});
    return {.dtype = dtype, .shape = shape};
  }

  std::vector<BufferSpec>* specs_ = nullptr;
  Views views_;
  std::size_t bound_ = 0;
};

}  // namespace fairspeed
