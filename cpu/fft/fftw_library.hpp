#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "common/core/shared_library.hpp"

namespace fairspeed::fft {

/// One of FFTW's libraries, of which each precision has two. FAIRSPEED_FFTW may name the main one for single
/// precision; the others are then sought beside it.
class FftwLibrary {
 public:
  enum class Part { main, threads };

  /// Throws Skipped.
  FftwLibrary(bool is_double, Part part)
      : prefix_(is_double ? "fftw_" : "fftwf_"), library_(open(is_double, part)) {}

  /// `name` lacks the precision's prefix.
  template <class Signature>
  Signature* get(const char* name) const {
    return library_.get<Signature>((prefix_ + name).c_str());
  }

 private:
  static SharedLibrary open(bool is_double, Part part) {
    const std::string suffix =
        std::string(is_double ? "_DOUBLE" : "") + (part == Part::threads ? "_THREADS" : "");
    const std::string name = std::string(is_double ? "libfftw3" : "libfftw3f") +
                             (part == Part::threads ? "_threads" : "") + ".so.3";
    const char* chosen = std::getenv("FAIRSPEED_FFTW");
    return {"FAIRSPEED_FFTW" + suffix,
            {std::filesystem::path(chosen != nullptr ? chosen : "").replace_filename(name).string()},
            "install conda-forge's fftw, or Debian's libfftw3-single3 and libfftw3-double3"};
  }

  std::string prefix_;
  SharedLibrary library_;
};

}  // namespace fairspeed::fft
