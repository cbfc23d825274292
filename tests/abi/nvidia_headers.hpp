// All of NVIDIA's cuBLAS headers at once, of any version.
//
// They go into a namespace inside one that declares every name in our tables. So a name that
// this version lacks is still found there, as an Absent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace fallback {

struct Absent {};

#define ROUTINE(symbol, shape, precision) inline constexpr Absent symbol;
#include "api/routines.inc"
#undef ROUTINE
#define ENUMERATOR(enumeration, name, value) inline constexpr Absent name;
#include "api/enumerators.inc"
#undef ENUMERATOR

namespace nvidia {
#include <library_types.h>
}  // namespace nvidia
}  // namespace fallback

// What the cuBLAS headers include must stay outside.
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace fallback::nvidia {
#include <cublas.h>
// cublasXt.h asks for cublas_v2.h, whose macros would hide the legacy names.
#define CUBLAS_V2_H_
#include <cublasLt.h>
#include <cublasXt.h>
}  // namespace fallback::nvidia
