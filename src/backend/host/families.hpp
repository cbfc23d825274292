// The arithmetic of each family. Each function gets a legal problem that is not empty.
#pragma once

#include "backend/host/problem.hpp"

namespace shim::host {

// vectors.cpp
void nrm2(const Problem& p);
void asum(const Problem& p);
void iamax(const Problem& p);
void iamin(const Problem& p);
void dot(const Problem& p);
void scal(const Problem& p);
void axpy(const Problem& p);
void copy(const Problem& p);
void swap(const Problem& p);

// matrices.cpp
void gemv(const Problem& p);
void gemm(const Problem& p);
void geam(const Problem& p);

}  // namespace shim::host
