// RULE(name, severity, id, explanation, wrong example, right example). An id never changes.
// clang-format off

RULE(null_handle, error, "null-handle",
     "A routine was given NULL as its handle. Usually cublasCreate was never called, or failed and its status was not checked.",
     "cublasHandle_t h = NULL;\ncublasSscal(h, n, &two, x, 1);",
     "cublasHandle_t h;\nif (cublasCreate(&h) != CUBLAS_STATUS_SUCCESS) return 1;\ncublasSscal(h, n, &two, x, 1);")

RULE(null_argument, error, "null-argument",
     "alpha, beta or a result is NULL. The rule also covers an array of a grouped call that cannot be read on the host. cuBLAS refuses some of these calls and crashes in others. Only geam accepts a NULL scalar, which it treats as zero.",
     "cublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, 0, C, ldc);",
     "const float zero = 0;\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);")

RULE(invalid_enum, error, "invalid-enum",
     "A flag, a mode or an algorithm is not valid for the routine. The handle-based routines take enums, and only the legacy ones take letters. gemv does not check its flag.",
     "cublasSgemv(h, 'N', m, n, &one, A, lda, x, 1, &zero, y, 1);",
     "cublasSgemv(h, CUBLAS_OP_N, m, n, &one, A, lda, x, 1, &zero, y, 1);")

RULE(negative_size, error, "negative-size",
     "A size or a count is negative, often because it overflowed an int. Level 1 routines and gemv then do nothing, and report success.",
     "cublasSscal(h, (int)3000000000, &two, x, 1);",
     "cublasSscal_64(h, 3000000000, &two, x, 1);")

RULE(leading_dimension, error, "leading-dimension",
     "A leading dimension is too small for its matrix. It is the distance between columns, so it is at least 1 and at least the number of rows as stored, before any transpose. A band matrix needs a row for each diagonal. Row-major data is the usual cause: cuBLAS sees it as its transpose.",
     "/* Row-major: A is m x k, B is k x n, C is m x n. */\ncublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, A, k, B, n, &zero, C, n);",
     "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, B, n, A, k, &zero, C, n);")

RULE(invalid_increment, error, "invalid-increment",
     "A vector's increment is not valid for the routine. It must not be zero in a level 2 routine, and must be positive in a transfer. Level 1 routines and dgmm accept any increment.",
     "cublasSetVector(n, sizeof(float), host, 0, x, 0);",
     "cublasSetVector(n, sizeof(float), host, 1, x, 1);")

RULE(element_size, error, "element-size",
     "The element size of a transfer or an allocation is not positive.",
     "cublasSetVector(n, 0, host, 1, x, 1);",
     "cublasSetVector(n, sizeof(float), host, 1, x, 1);")

RULE(unsupported_types, error, "unsupported-types",
     "cuBLAS does not support this combination of data types. Each version supports different combinations, so this is reported only after cuBLAS has refused the call.",
     "cublasGemmEx(h, ta, tb, m, n, k, &one, A, CUDA_R_32F, lda, B, CUDA_R_32F, ldb,\n             &zero, C, CUDA_R_16F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);",
     "cublasGemmEx(h, ta, tb, m, n, k, &one, A, CUDA_R_32F, lda, B, CUDA_R_32F, ldb,\n             &zero, C, CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);")

RULE(in_place_layout, error, "in-place-layout",
     "An in-place call has different layouts for its input and output. geam works in place only if the input that is also C is not transposed and has C's leading dimension. cublasLtMatmul needs equal layouts for C and D.",
     "cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, A, n, &zero, NULL, n, A, n);",
     "cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, n, n, &one, A, n, &zero, NULL, n, C, n);")

RULE(null_operand, error, "null-operand",
     "A vector or a matrix that the call reads or writes is NULL. NULL is allowed for an operand that is not read, because a size or a scalar is zero.",
     "float *y = NULL;\ncublasScopy(h, n, x, 1, y, 1);",
     "float *y;\ncudaMalloc((void **)&y, n * sizeof *y);\ncublasScopy(h, n, x, 1, y, 1);")

RULE(host_operand, error, "host-operand",
     "An operand is in host memory that the GPU cannot reach. A batch's array of pointers counts as an operand. The kernel would fault, which makes the whole CUDA context unusable. Device, managed and pinned memory are all fine.",
     "float *x = malloc(n * sizeof *x);\ncublasSscal(h, n, &two, x, 1);",
     "float *x;\ncudaMalloc((void **)&x, n * sizeof *x);\ncublasSetVector(n, sizeof *x, host, 1, x, 1);\ncublasSscal(h, n, &two, x, 1);")

RULE(device_operand, error, "device-operand",
     "An argument that cuBLAS uses on the CPU is in device memory. info is a host int for getrs, geqrf and gels, although it is a device array for getrf, getri and matinv.",
     "cublasSgeqrfBatched(h, m, n, As, lda, taus, device_info, batches);",
     "int info;\ncublasSgeqrfBatched(h, m, n, As, lda, taus, &info, batches);")

RULE(dangling_operand, error, "dangling-operand",
     "An operand or a scalar points to memory that does not exist. It was freed, or never allocated, or the pointer has left its allocation.",
     "cudaFree(x);\ncublasSaxpy(h, n, &one, x, 1, y, 1);",
     "cublasSaxpy(h, n, &one, x, 1, y, 1);\ncudaFree(x);")

RULE(unreachable_device, error, "unreachable-device",
     "An operand is on another GPU, and there is no peer access to it.",
     "cudaSetDevice(1);\ncudaMalloc((void **)&x, bytes);\ncudaSetDevice(0);\ncublasSscal(h, n, &two, x, 1);",
     "cudaSetDevice(0);\ncudaDeviceEnablePeerAccess(1, 0);\ncublasSscal(h, n, &two, x, 1);")

RULE(misaligned_operand, error, "misaligned-operand",
     "An operand's address is not a multiple of its element size. The kernel would fault. Usually an offset was added in bytes instead of elements. Two cases need an alignment of 16 bytes: a cuDoubleComplex scalar on the host in some routines, and the matrices of a batch of floats that runs on tensor cores.",
     "cublasDscal(h, n, &two, (double *)((char *)x + 4), 1);",
     "cublasDscal(h, n, &two, x + 4, 1);")

RULE(operand_out_of_bounds, error, "operand-out-of-bounds",
     "An operand runs past an end of its allocation. A matrix ends at ld * (cols - 1) + rows elements, and a vector at 1 + (n - 1) * |inc|. The shim knows the bounds of PyTorch's tensors. In other memory pools, it misses a buffer overrun that stays inside the pool.",
     "cudaMalloc((void **)&C, m * k * sizeof *C);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, m);",
     "cudaMalloc((void **)&C, m * n * sizeof *C);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, m);")

RULE(transfer_direction, error, "transfer-direction",
     "The device side of a transfer is in host memory. The source always comes first: Set copies host to device, and Get copies device to host.",
     "cublasGetMatrix(m, n, sizeof(float), host, m, device, m);",
     "cublasGetMatrix(m, n, sizeof(float), device, m, host, m);")

RULE(operand_overlap, error, "operand-overlap",
     "An output shares an element with another operand. The result then depends on the order in which the GPU works. geam, dgmm, trmm, cublasLtMatmul and level 1 routines may work in place if both operands have the same address and layout.",
     "cublasSgemm(h, ta, tb, n, n, n, &one, A, n, B, n, &zero, A, n);",
     "cublasSgemm(h, ta, tb, n, n, n, &one, A, n, B, n, &zero, C, n);")

RULE(batch_overlap, error, "batch-overlap",
     "Two batches of an output share an element. Strides count elements, and are usually ld * cols. Only inputs may have a stride of 0.",
     "cublasSgemmStridedBatched(h, ta, tb, m, n, k, &one, A, m, m * k, B, k, k * n,\n                          &zero, C, m, m, batches);",
     "cublasSgemmStridedBatched(h, ta, tb, m, n, k, &one, A, m, m * k, B, k, k * n,\n                          &zero, C, m, m * n, batches);")

RULE(pointer_mode, error, "pointer-mode",
     "alpha, beta or a result is not where the pointer mode says it is. Host mode is the default, and there a device pointer crashes the process, except as the result of a dot. In device mode a host pointer faults the kernel, and grouped GEMMs are not supported. --pointer-mode auto sets the mode for each call.",
     "cublasSdot(h, n, x, 1, y, 1, device_result);",
     "cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);\ncublasSdot(h, n, x, 1, y, 1, device_result);")

RULE(scalar_type, warning, "scalar-type",
     "alpha or beta seems to have the wrong type. A scalar that is passed as void * has an implausible value in the type that the call expects, and a plausible value in another type. The expected type follows the compute type, not the matrices. The rule also reports a float that is passed to a routine for doubles, which Fortran allows if the routine has no interface block.",
     "float one = 1, zero = 0;\ncublasGemmEx(h, ..., &one, ..., &zero, ..., CUBLAS_COMPUTE_16F, algo);",
     "float one = 1, zero = 0;\ncublasGemmEx(h, ..., &one, ..., &zero, ..., CUBLAS_COMPUTE_32F, algo);")

RULE(unknown_handle, error, "unknown-handle",
     "The handle did not come from cublasCreate. Often it is uninitialised, or its address was passed, or a binding cut it to 32 bits.",
     "cublasHandle_t h;\ncublasSscal(h, n, &two, x, 1);",
     "cublasHandle_t h;\ncublasCreate(&h);\ncublasSscal(h, n, &two, x, 1);")

RULE(destroyed_handle, error, "destroyed-handle",
     "The handle is used, or destroyed again, after it was destroyed.",
     "cublasDestroy(h);\ncublasSscal(h, n, &two, x, 1);",
     "cublasSscal(h, n, &two, x, 1);\ncublasDestroy(h);")

RULE(handle_context, error, "handle-context",
     "A handle is used outside its CUDA context. It belongs to the context that was current when it was created. Either a different context is current now, or the handle's context has been destroyed, for example by cudaDeviceReset.",
     "cublasCreate(&h);\ncudaSetDevice(1);\ncublasSscal(h, n, &two, x, 1);",
     "cudaSetDevice(1);\ncublasCreate(&h);\ncublasSscal(h, n, &two, x, 1);")

RULE(handle_race, warning, "handle-race",
     "Two threads share a handle and change its settings. This thread set the handle's stream or one of its modes, and another thread changed it before this thread's next call. Handing a handle from one thread to another is fine.",
     "/* In each thread, with one shared handle: */\ncublasSetStream(shared, mine);\ncublasSscal(shared, n, &two, x, 1);",
     "/* In each thread: */\ncublasCreate(&own);\ncublasSetStream(own, mine);\ncublasSscal(own, n, &two, x, 1);")

RULE(handle_churn, warning, "handle-churn",
     "Handles are created and destroyed over and over. One thread created 100 handles within a minute, and destroyed most of them. Each pair of calls takes as long as dozens of small matrix multiplications, and cublasDestroy waits for the GPU.",
     "for (i = 0; i < steps; i++) {\n  cublasCreate(&h);\n  step(h);\n  cublasDestroy(h);\n}",
     "cublasCreate(&h);\nfor (i = 0; i < steps; i++) step(h);\ncublasDestroy(h);")

RULE(handle_leak, warning, "handle-leak",
     "Handles are piling up, because they are not destroyed. One thread created 100 within a minute and destroyed few, or 1,000 are alive. Each one uses GPU memory. A few handles that are never destroyed are fine.",
     "for (i = 0; i < steps; i++) {\n  cublasCreate(&h);\n  step(h);\n}",
     "cublasCreate(&h);\nfor (i = 0; i < steps; i++) step(h);")

RULE(legacy_symbol, error, "legacy-symbol",
     "A handle was passed to a legacy routine, which takes none. In C, cublas_v2.h adds _v2 to the name; ctypes, Fortran and other bindings must add it themselves.",
     "lib.cublasSscal(handle, n, byref(two), x, 1)",
     "lib.cublasSscal_v2(handle, n, byref(two), x, 1)")

RULE(host_result_in_capture, error, "host-result-in-capture",
     "A call returns its result to host memory during graph capture. That makes cuBLAS wait for the stream, which is not allowed while the stream is captured.",
     "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncublasSdot(h, n, x, 1, y, 1, &host_result);",
     "cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);\ncudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncublasSdot(h, n, x, 1, y, 1, device_result);")

RULE(handle_in_capture, error, "handle-in-capture",
     "A handle is created or destroyed during graph capture. cublasCreate allocates memory and cublasDestroy frees it, which is not allowed while a stream is captured into a graph. The capture then fails. The usual cause is a handle that is created on first use.",
     "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncublasCreate(&h);",
     "cublasCreate(&h);\ncudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);")

RULE(skipped_beta, warning, "skipped-beta",
     "gemv and gbmv ignore beta if the matrix is empty. They return at once, so y is not scaled by beta, nor cleared if beta is 0. gemm does scale its output when k is 0.",
     "cublasSgemv(h, CUBLAS_OP_T, m, n, &one, A, lda, x, 1, &zero, y, 1); /* m may be 0 */",
     "if (m == 0) cudaMemset(y, 0, n * sizeof *y);\nelse cublasSgemv(h, CUBLAS_OP_T, m, n, &one, A, lda, x, 1, &zero, y, 1);")

RULE(misaligned_workspace, error, "misaligned-workspace",
     "A workspace is not aligned. cublasSetWorkspace and cublasLtMatmul need an address that is a multiple of 256.",
     "cublasSetWorkspace(h, pool + 100, bytes);",
     "cublasSetWorkspace(h, pool + 256, bytes);")

RULE(discarded_workspace, warning, "discarded-workspace",
     "cublasSetStream discarded the handle's workspace. It was not set again, so cuBLAS uses its own. That can change results and break graph capture.",
     "cublasSetWorkspace(h, workspace, bytes);\ncublasSetStream(h, stream);",
     "cublasSetStream(h, stream);\ncublasSetWorkspace(h, workspace, bytes);")

RULE(earlier_fault, error, "earlier-fault",
     "The call failed because a kernel had faulted. Kernels run later than their launch, so the error is returned by whichever call comes next, and by every call after it.",
     "kernel<<<grid, block>>>(bad_pointer);\ncublasSscal(h, n, &two, x, 1); /* gets the blame */",
     "kernel<<<grid, block>>>(pointer);\nif (cudaDeviceSynchronize() != cudaSuccess) abort(); /* while debugging */\ncublasSscal(h, n, &two, x, 1);")

RULE(create_failed, warning, "create-failed",
     "cublasCreate failed for lack of a driver, a GPU or free memory.",
     "cudaMalloc(&pool, all_free_memory);\ncublasCreate(&h);",
     "cublasCreate(&h);\ncudaMalloc(&pool, most_free_memory);")

RULE(version_mismatch, error, "version-mismatch",
     "A call failed, and libcublas and libcublasLt differ in version. They work only as the pair that NVIDIA ships. A search path that mixes a toolkit with Python's packages is the usual cause.",
     "LD_LIBRARY_PATH=/usr/local/cuda/lib64 python train.py",
     "env -u LD_LIBRARY_PATH python train.py")

RULE(non_finite_result, error, "non-finite-result",
     "The call made a NaN or an infinity out of finite inputs. It overflowed, or divided by zero. Half precision ends at 65504. A singular matrix that a factorisation reports through info does not count. Needs --check deep.",
     "cublasGemmEx(h, ..., C, CUDA_R_16F, ldc, CUBLAS_COMPUTE_32F, algo); /* sums pass 65504 */",
     "cublasGemmEx(h, ..., C, CUDA_R_32F, ldc, CUBLAS_COMPUTE_32F, algo);")

RULE(non_finite_input, warning, "non-finite-input",
     "An input contains a NaN or an infinity that reached the result. The cause is therefore earlier than this call. Often the memory is uninitialised, and scaling it by 0 does not clear a NaN. The rule ignores -inf in a matrix that is only added to the result, such as an attention mask. Needs --check deep.",
     "cudaMalloc((void **)&C, bytes);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &one, C, ldc);",
     "cudaMalloc((void **)&C, bytes);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);")

RULE(wrong_result, error, "wrong-result",
     "A result is further from the true one than rounding can explain. The bound follows the precision that the call asked for. Either something else wrote to an operand during the call, or cuBLAS or the GPU is at fault. Needs --verify.",
     "fill<<<grid, block, 0, other_stream>>>(A);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);",
     "fill<<<grid, block, 0, handles_stream>>>(A);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);")

RULE(reduced_precision, warning, "reduced-precision",
     "FP32 data was multiplied in a lower precision. A math mode, compute type or algorithm let cuBLAS round FP32 inputs to TF32, FP16 or BF16, and the result is clearly less accurate than FP32's. That is faster and often intended, but the mode stays set for any other code that uses the handle. Needs --verify. Without that option, --check deep gives a note for each problem that allows the rounding.",
     "cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH);\ncublasSgemm(h, ...); /* about 3 good digits */",
     "cublasSetMathMode(h, CUBLAS_DEFAULT_MATH);\ncublasSgemm(h, ...); /* about 6 */")

RULE(stream_race, error, "stream-race",
     "A call races with work on another stream. That work is another call, a copy, a memset, a free or a graph. Both access the same elements, at least one of them writes, and nothing synchronises them. The race is found whether or not they overlapped in this run. A handle that was left on the default stream is the usual cause.",
     "cudaMemcpyAsync(x, host, bytes, cudaMemcpyHostToDevice, stream);\ncublasSscal(h, n, &two, x, 1);",
     "cudaMemcpyAsync(x, host, bytes, cudaMemcpyHostToDevice, stream);\ncublasSetStream(h, stream);\ncublasSscal(h, n, &two, x, 1);")

RULE(kernel_race, warning, "kernel-race",
     "A call may race with a kernel on another stream. One of the kernel's arguments points to a buffer that the call uses in full, and nothing synchronises the two. This is reported if the call writes the buffer, if only this kernel could have initialised it, or if the handle was never given a stream. It is only a warning, because the shim cannot see what a kernel does with an argument.",
     "fill<<<blocks, threads, 0, stream>>>(x, n);\ncublasSscal(h, n, &two, x, 1);",
     "fill<<<blocks, threads, 0, stream>>>(x, n);\ncublasSetStream(h, stream);\ncublasSscal(h, n, &two, x, 1);")

RULE(reused_block, warning, "reused-block",
     "Memory was freed and reused while a call could still access it. The call is on another stream, or in a graph that is launched later. A memory pool such as PyTorch's only tracks the stream on which a block was allocated.",
     "with torch.cuda.stream(side):\n    c = a @ b\ndel a",
     "with torch.cuda.stream(side):\n    c = a @ b\na.record_stream(side)\ndel a")

RULE(destroyed_stream, error, "destroyed-stream",
     "The call's stream has been destroyed. A handle keeps the stream that it was last given.",
     "cudaStreamDestroy(stream);\ncublasSscal(h, n, &two, x, 1);",
     "cudaStreamDestroy(stream);\ncublasSetStream(h, NULL);\ncublasSscal(h, n, &two, x, 1);")

RULE(missed_capture, warning, "missed-capture",
     "A call was left out of the graph that its thread was capturing. It was made on a stream outside the capture. The call ran once, immediately, and does not run when the graph is launched. It is reported if the graph is empty, or shares memory with the call.",
     "cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncublasSscal(h, n, &two, x, 1);",
     "cublasSetStream(h, stream);\ncudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);\ncublasSscal(h, n, &two, x, 1);")

RULE(unwritten_input, warning, "unwritten-input",
     "The call reads uninitialised device memory. New memory often contains zeros, so such a program can work for a long time. The default checks report it only if no kernel was launched since the allocation. --check deep also finds it after kernels, and names the element.",
     "cudaMalloc((void **)&C, bytes);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &one, C, ldc);",
     "cudaMalloc((void **)&C, bytes);\ncublasSgemm(h, ta, tb, m, n, k, &one, A, lda, B, ldb, &zero, C, ldc);")

RULE(layout_mismatch, error, "layout-mismatch",
     "cuBLASLt refused a call because its layouts do not fit together. A layout gives a matrix as it is stored, before any transpose. All layouts must have the same batch count and batch mode, and C and D must have the same size and order.",
     "/* A is transposed, and D is m x n. */\ncublasLtMatrixLayoutCreate(&Adesc, type, m, k, m);",
     "cublasLtMatrixLayoutCreate(&Adesc, type, k, m, k);")

RULE(invalid_epilogue, error, "invalid-epilogue",
     "cuBLASLt refused a matrix multiplication because of its epilogue. The epilogue lacks a bias or an auxiliary matrix, has a bias that it does not take, or has steps that do not fit D. EPILOGUE_AUX_LD is a multiple of 128 for ReLU's bits, and of 8 for GELU.",
     "cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);",
     "cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;\ncublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue);\ncublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias);")

RULE(invalid_scaling, error, "invalid-scaling",
     "A matrix multiplication was refused because of its scaling. The cause is a scale, a scale mode, an amax or fast accumulation. Only FP8 and FP4 matrices support these, and every scale mode except the scalar one needs a scale pointer. The shim itself refuses one pair of modes, which aborts cuBLASLt 13.1.",
     "/* A and B are bfloat16. */\ncublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, &scale, sizeof scale);",
     "const float alpha = scale_on_host;")

RULE(invalid_algorithm, error, "invalid-algorithm",
     "cuBLASLt supports the problem, but not with the given algorithm. The algorithm was chosen for another problem, or needs more workspace or alignment than the call has.",
     "/* The heuristic was promised 32 MiB. */\ncublasLtMatmul(lt, op, &one, A, a, B, b, &zero, C, c, C, c, &best.algo, NULL, 0, stream);",
     "cublasLtMatmul(lt, op, &one, A, a, B, b, &zero, C, c, C, c, &best.algo, workspace, 32 << 20, stream);")

RULE(unsupported_problem, warning, "unsupported-problem",
     "The library does not support this problem. cuBLASLt has no algorithm for it, refused a query about an algorithm, or lacks an attribute. The rule also covers a GemmEx that cuBLAS refused although its types are supported. The finding names the requirement that is unmet, or else the smallest change that the library accepts. It is only a warning, because programs try such things on purpose and fall back.",
     "/* FP8, where k is 500. */\ncublasLtMatrixLayoutCreate(&Adesc, CUDA_R_8F_E4M3, 500, m, 500);",
     "/* A and B are padded with zeros. */\ncublasLtMatrixLayoutCreate(&Adesc, CUDA_R_8F_E4M3, 512, m, 512);")

RULE(attribute_size, error, "attribute-size",
     "A cuBLASLt attribute was set or read with the wrong size. The call therefore did nothing. Strides and leading dimensions have 64 bits, counts and enums 32, and FAST_ACCUM 8.",
     "int stride = m * k;\ncublasLtMatrixLayoutSetAttribute(a, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride);",
     "int64_t stride = m * k;\ncublasLtMatrixLayoutSetAttribute(a, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride, sizeof stride);")

RULE(destroyed_descriptor, error, "destroyed-descriptor",
     "A destroyed cuBLASLt descriptor was used, or destroyed again. A matmul descriptor keeps only the address of its emulation descriptor, so the emulation descriptor must not be destroyed first.",
     "Ddesc = Cdesc;\ncublasLtMatrixLayoutDestroy(Cdesc);\ncublasLtMatrixLayoutDestroy(Ddesc);",
     "Ddesc = Cdesc;\ncublasLtMatrixLayoutDestroy(Cdesc);")

RULE(unknown_descriptor, error, "unknown-descriptor",
     "A pointer is not a valid cuBLASLt descriptor. It was never created, or was made by an Init routine and then destroyed.",
     "cublasLtMatrixLayout_t Adesc;\ncublasLtMatrixLayoutSetAttribute(Adesc, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);",
     "cublasLtMatrixLayout_t Adesc;\ncublasLtMatrixLayoutCreate(&Adesc, type, m, k, m);\ncublasLtMatrixLayoutSetAttribute(Adesc, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);")

RULE(descriptor_leak, warning, "descriptor-leak",
     "10,000 of cuBLASLt's descriptors of one kind are alive. Usually a function that runs for each matrix multiplication creates them, and destroys only some.",
     "cublasLtMatmulPreferenceCreate(&preference);\ncublasLtMatmulAlgoGetHeuristic(lt, op, a, b, c, c, preference, 1, &best, &found);",
     "cublasLtMatmulPreferenceCreate(&preference);\ncublasLtMatmulAlgoGetHeuristic(lt, op, a, b, c, c, preference, 1, &best, &found);\ncublasLtMatmulPreferenceDestroy(preference);")

RULE(old_library, warning, "old-library",
     "A library is older than the GPU, and has no machine code for it. It may be cuBLAS, or any other library with CUDA kernels. The driver then compiles the library's PTX, which can take minutes at each start. Calls may then fail with CUBLAS_STATUS_EXECUTION_FAILED, or return wrong results. --upgrade replaces NVIDIA's math libraries, and any other library needs a build for this GPU.",
     "cublas-shim run -- ./built_for_cuda_10",
     "cublas-shim run --upgrade -- ./built_for_cuda_10")

RULE(known_bug, error, "known-bug",
     "The call triggers a bug in this version of cuBLAS on this GPU. The bug gives a wrong result, a bad access or a hang. It is an error if that bug was reproduced on this kind of GPU, a warning if NVIDIA describes its condition exactly, and otherwise a note. The finding names the version that fixes it. `cublas-shim explain ID` describes a bug, and `cublas-shim doctor` lists those of the installed version.",
     "/* cuBLAS 13.1.0 on an H100 leaves the last of the 4225 terms out of each sum. */\ncublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_T, 256, 256, 4225, &one, A, CUDA_R_16BF, 256, ...);",
     "/* cuBLAS 13.8.0 has the fix. Until then, this makes it choose another algorithm. */\ncublasSetWorkspace(h, workspace, 16 << 10);\ncublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_T, 256, 256, 4225, &one, A, CUDA_R_16BF, 256, ...);")

RULE(no_kernel_image, error, "no-kernel-image",
     "A kernel has neither machine code nor PTX for this GPU. It belongs to the program, or to one of its libraries. Its launch failed with cudaErrorNoKernelImageForDevice (no kernel image is available for execution on the device) or cudaErrorInvalidDeviceFunction. A program that does not check its launches goes on, and computes a wrong answer. Each library is reported once. If only the loading of a kernel was seen to fail, this is a warning, because the program may go on to try other code.",
     "nvcc -gencode arch=compute_75,code=sm_75 solver.cu",
     "nvcc -gencode arch=compute_75,code=sm_75 -gencode arch=compute_75,code=compute_75 solver.cu")

RULE(non_finite_spread, note, "non-finite-spread",
     "The NaN or infinity of an earlier finding has reached this call. One overflow spreads to every later layer, so only its origin is printed, and the closing summary counts the calls that it reached. After 1,000 calls with finite results, the next NaN counts as a new one. Needs --check deep.",
     "cublasSscal(h, n, &huge, x, 1); /* the origin: x overflows */\ncublasSaxpy(h, n, &one, x, 1, y, 1);",
     "cublasSscal(h, n, &modest, x, 1);\ncublasSaxpy(h, n, &one, x, 1, y, 1);")

RULE(saturated_result, warning, "saturated-result",
     "Much of an FP8 result is stuck at the largest value of its type. A result that is too large for FP8 is clamped, to 448 in E4M3 and 57344 in E5M2, so no infinity shows the overflow. A call that asks for the result's amax is not reported, because its program can see the overflow. Needs --check deep.",
     "/* D is FP8, and the sums are in the thousands. */\ncublasLtMatmul(lt, op, &one, A, a, B, b, &zero, C, c, D, d, ...);",
     "cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, &scale, sizeof scale);\ncublasLtMatmul(lt, op, &one, A, a, B, b, &zero, C, c, D, d, ...);")

RULE(narrow_partial_sums, warning, "narrow-partial-sums",
     "A split-K algorithm rounds its partial sums to 16 bits. The call asks to compute in FP32, but the algorithm's reduction scheme keeps each part of a sum in the output's type. Elements in which the parts cancel lose most of their digits. It is only a note if there are few parts, or if cuBLAS would choose such an algorithm by itself. Needs --check deep.",
     "uint32_t scheme = CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE;\ncublasLtMatmulAlgoConfigSetAttribute(&algo, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, &scheme, sizeof scheme);",
     "uint32_t scheme = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;\ncublasLtMatmulAlgoConfigSetAttribute(&algo, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, &scheme, sizeof scheme);")

RULE(wrapped_pointer, warning, "wrapped-pointer",
     "The offsets in a batch's pointer array overflowed 32 bits. The pointers advance through one allocation, and then jump back by exactly 2^32 bytes or elements. Needs --check deep.",
     "for (int i = 0; i < batches; i++) pointers[i] = A + i * m * k;",
     "for (int i = 0; i < batches; i++) pointers[i] = A + (size_t)i * m * k;")

RULE(changed_source, warning, "changed-source",
     "A pointer array's pinned source changed while it was being copied. An asynchronous copy reads pinned memory when the stream reaches it, not when it is queued. So the batch may get the pointers that were meant for a later call. It is found whether or not the copy was late in this run. Needs --check deep.",
     "cudaMemcpyAsync(Aarray, pinned, bytes, cudaMemcpyHostToDevice, stream);\nfill_with_next_pointers(pinned);",
     "cudaMemcpyAsync(Aarray, pinned, bytes, cudaMemcpyHostToDevice, stream);\ncudaStreamSynchronize(stream);\nfill_with_next_pointers(pinned);")

RULE(implausible_layout, warning, "implausible-layout",
     "An operand is legal, but does not match how it was uploaded. There are three cases. Its batches overlap, although the buffer has exactly the size of separate matrices. Its leading dimension differs from the pitch of the upload. Or the uploaded numbers seem to be of a type half as large. Needs --check deep.",
     "cudaMemcpy2D(A, pitch, host, m * sizeof(float), m * sizeof(float), n, cudaMemcpyHostToDevice);\ncublasSgemv(h, CUBLAS_OP_N, m, n, &one, A, m, x, 1, &zero, y, 1);",
     "cudaMemcpy2D(A, pitch, host, m * sizeof(float), m * sizeof(float), n, cudaMemcpyHostToDevice);\ncublasSgemv(h, CUBLAS_OP_N, m, n, &one, A, pitch / sizeof(float), x, 1, &zero, y, 1);")

RULE(unread_info, warning, "unread-info",
     "A matrix was singular, and the program never read info. The batched factorisations return success for a singular matrix, and report it only in an array on the device. The inverse or the solution for that matrix is meaningless. It is reported when the process exits. Needs --check deep.",
     "cublasSmatinvBatched(h, n, Aarray, n, inverses, n, info, batches);",
     "cublasSmatinvBatched(h, n, Aarray, n, inverses, n, info, batches);\ncudaMemcpy(host_info, info, batches * sizeof(int), cudaMemcpyDeviceToHost); /* and test each */")

RULE(index_from_zero, warning, "index-from-zero",
     "The result of amax or amin was used as if it counted from 0. It counts from 1, as in Fortran. The program's first copy from the vector after the call fetched only the element after the one that was found. Needs --check deep.",
     "cublasIsamax(h, n, x, 1, &index);\ncudaMemcpy(&largest, x + index, sizeof largest, cudaMemcpyDeviceToHost);",
     "cublasIsamax(h, n, x, 1, &index);\ncudaMemcpy(&largest, x + index - 1, sizeof largest, cudaMemcpyDeviceToHost);")
