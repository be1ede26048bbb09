#pragma once

#include <filesystem>

#include "workloads/readers/matrix_market.hpp"

namespace fairspeed {

/// Reads a real CSR, CSC or COO matrix as `scipy.sparse.save_npz` writes it. Duplicates are summed, and
/// stored zeros are kept. Throws InputError, naming the file and cause.
SparseMatrix read_sparse_npz(const std::filesystem::path& path);

}  // namespace fairspeed
