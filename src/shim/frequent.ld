/* Between two launches a framework drives the shim out of the processor's TLB, so each page that a
   call touches is dear. This gathers what frequent calls use onto a few. It bears on speed alone:
   a pattern may match nothing, as when its function is inlined. */
SECTIONS {
  .text.frequent : ALIGN(4096) {
    /* The exports that frameworks call at every step */
    *(.text.cublasSetStream_v2 .text.cublasSetWorkspace_v2 .text.cublas[GS]etMathMode
      .text.cublas[GS]etPointerMode_v2 .text.cublas[SD]gemm_v2 .text.cublasSgemmStridedBatched
      .text.cublasGemmEx .text.cublasGemmStridedBatchedEx)
    *(.text.cublasLtMatmul .text.cublasLtMatmulAlgoGetHeuristic .text.cublasLtMat*Create
      .text.cublasLtMat*Destroy .text.cublasLtMat*SetAttribute)
    /* The express route */
    *(.text.hot .text.hot.* .text._Z*9invoke_asINS_6StatusEJl* .text._Z*12copy_outputs*
      .text._Z*15read_real_clock* .text._Z*4Lane6search* .text._Z*12DriverDevice7*
      .text._Z*12DriverDevice10is_current*)
    /* A cublasLtMatmul in the pipeline: its descriptors, its checks and its record */
    *(.text._Z*12run_pipeline* .text._Z*10open_route* .text._Z*7Passage* .text._Z*10invoker_of*
      .text._Z*7Library12function_for* .text._Z*7Library7execute*)
    *(.text._Z*10lt_getters* .text._Z*16read_descriptors* .text._Z*11read_layout*
      .text._Z*8LtMatmul7type_of* .text._Z*12derived_type* .text._Z*18are_pages_readable*)
    *(.text._Z*7Checker6before* .text._Z*7Checker9vouch_for* .text._Z*12check_handleE*
      .text._Z*15check_workspace* .text._Z*5Plans1* .text._Z*12scalar_sides* .text._Z*9factor_at*)
    *(.text._Z*9Recording* .text._Z*11read_inputs* .text._Z*18further_attributes*
      .text._Z*6Tracer5beginE* .text._Z*6Tracer3endE* .text._Z*4Lane10begin_call*)
  }
} INSERT BEFORE .text;

SECTIONS {
  .rodata.frequent : ALIGN(4096) {
    *(.rodata._Z*6shapes*set_streamE .rodata._Z*6shapes*set_workspaceE
      .rodata._Z*6shapes*set_math_modeE .rodata._Z*6shapes4gemmE)
    *(.rodata._Z*6shapes9lt_matmulE .rodata._Z*6shapes*lt_heuristicE
      .rodata._Z*6shapes*lt_[mlp]*_createE .rodata._Z*6shapes*lt_[mlp]*_destroyE
      .rodata._Z*6shapes*lt_[mlp]*_setE .rodata._Z*_attribute* .rodata._Z*9questionsE)
  }
} INSERT BEFORE .rodata;
