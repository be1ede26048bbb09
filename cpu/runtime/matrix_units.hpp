#pragma once

namespace fairspeed::cpu {

/// The instructions for products of narrow types that this process may use, beyond its Highway target's.
struct MatrixUnits {
  bool amx = false;  ///< Tiles of bf16 and of 8-bit integers.
  bool avx512_bf16 = false;
  bool avx512_vnni = false;
  bool avx_vnni = false;
};

/// The first call asks Linux for the right to use AMX.
MatrixUnits matrix_units();

/// While one lives, `matrix_units` reports no more than `allowed`, so that tests reach older CPUs' code.
class LimitMatrixUnits {
 public:
  explicit LimitMatrixUnits(const MatrixUnits& allowed);
  LimitMatrixUnits(const LimitMatrixUnits&) = delete;
  LimitMatrixUnits& operator=(const LimitMatrixUnits&) = delete;
  ~LimitMatrixUnits();

 private:
  MatrixUnits before_ = matrix_units();
};

}  // namespace fairspeed::cpu
