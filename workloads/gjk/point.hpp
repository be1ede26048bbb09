// The verifier's own vectors.
#pragma once

#include <cmath>

namespace fairspeed::gjk {

template <class T>
struct Triple {
  T x, y, z;

  static Triple at(const float* xyz) { return {xyz[0], xyz[1], xyz[2]}; }
  Triple operator+(const Triple& p) const { return {x + p.x, y + p.y, z + p.z}; }
  Triple operator-(const Triple& p) const { return {x - p.x, y - p.y, z - p.z}; }
  Triple operator*(T factor) const { return {x * factor, y * factor, z * factor}; }
  T dot(const Triple& p) const { return x * p.x + y * p.y + z * p.z; }
  Triple cross(const Triple& p) const { return {y * p.z - z * p.y, z * p.x - x * p.z, x * p.y - y * p.x}; }
  T length() const { return std::sqrt(dot(*this)); }
};

using Point = Triple<double>;

}  // namespace fairspeed::gjk
