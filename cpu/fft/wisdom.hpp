#pragma once

#include <filesystem>
#include <string>

#include "cpu/fft/fftw_library.hpp"

namespace fairspeed::fft {

/// FFTW's measured plans for one problem on this kind of CPU, in the user's cache folder. A file that is
/// missing, damaged or cannot be written only costs the time to measure again.
class Wisdom {
 public:
  /// Gives FFTW what the file holds. `problem` is a part of the file's name.
  Wisdom(const FftwLibrary& fftw, const std::string& problem);

  /// Replaces the file in one step, so that runs side by side each see a whole one.
  void save() const;

 private:
  const FftwLibrary& fftw_;
  std::filesystem::path file_;  ///< Empty where the user has no cache folder.
};

}  // namespace fairspeed::fft
