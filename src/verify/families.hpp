// The definition of each kind of operation. Each function gets a legal problem that is not empty.
#pragma once

#include "verify/equation.hpp"

namespace shim::verify {

// vectors.cpp
Claim sum_of_sizes(const Problem& p);
Claim extreme(const Problem& p);
Claim dot(const Problem& p);
Claim exchange(const Problem& p);
Claim rotg(const Problem& p);
Claim rotmg(const Problem& p);

// products.cpp
Claim matrix_vector(const Problem& p);
Claim triangular_product(const Problem& p);
Claim vector_update(const Problem& p);
Claim product(const Problem& p);
Claim matrix_update(const Problem& p);
Claim geam(const Problem& p);
Claim dgmm(const Problem& p);
Claim lt_matmul(const Problem& p);

// solves.cpp
Claim triangular_solve(const Problem& p);
Claim getrf(const Problem& p);
Claim getrs(const Problem& p);
Claim inverse(const Problem& p);
Claim geqrf(const Problem& p);
Claim gels(const Problem& p);

}  // namespace shim::verify
