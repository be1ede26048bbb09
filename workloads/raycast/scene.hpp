// What a case looks at, from where, and in which colours.
#pragma once

#include <span>

#include "workloads/raycast/raycast.hpp"

namespace fairspeed::raycast {

/// The length of the volume's diagonal, in units of its closest spacing.
double diagonal(const Raycast& problem);

/// A thin skin around three rings and a porous core, over faint noise, as a scan would have.
void draw_phantom(Index n, const Random& random, std::span<float> volume);

/// Away from the usual view, in radians.
struct Turn {
  double azimuth = 0;
  double elevation = 0;
};

/// From above a corner, with z up, and with the whole volume just in the picture.
void place_camera(const Raycast& problem, Turn turn, std::span<float> camera);

/// Clear at low values, then from a blue haze to nearly opaque white, whatever the number of voxels.
void fill_transfer(const Raycast& problem, std::span<float> transfer);

}  // namespace fairspeed::raycast
