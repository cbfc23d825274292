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

// rotations.cpp
void rot(const Problem& p);
void rotm(const Problem& p);
void rotg(const Problem& p);
void rotmg(const Problem& p);

// matrix_vector.cpp
void gemv(const Problem& p);
void gbmv(const Problem& p);
void symv(const Problem& p);
void hemv(const Problem& p);
void sbmv(const Problem& p);
void spmv(const Problem& p);
void trmv(const Problem& p);
void trsv(const Problem& p);
void tbmv(const Problem& p);
void tbsv(const Problem& p);
void tpmv(const Problem& p);
void tpsv(const Problem& p);
void ger(const Problem& p);
void gerc(const Problem& p);
void syr(const Problem& p);
void her(const Problem& p);
void spr(const Problem& p);
void syr2(const Problem& p);
void her2(const Problem& p);
void spr2(const Problem& p);

// matrices.cpp
void gemm(const Problem& p);
void symm(const Problem& p);
void hemm(const Problem& p);
void syrk(const Problem& p);
void herk(const Problem& p);
void syr2k(const Problem& p);
void her2k(const Problem& p);
void syrkx(const Problem& p);
void herkx(const Problem& p);
void trmm(const Problem& p);
void trsm(const Problem& p);
void geam(const Problem& p);
void dgmm(const Problem& p);
void tpttr(const Problem& p);
void trttp(const Problem& p);

// factorisations.cpp
void getrf(const Problem& p);
void getrs(const Problem& p);
void getri(const Problem& p);
void matinv(const Problem& p);
void geqrf(const Problem& p);
void gels(const Problem& p);

}  // namespace shim::host
