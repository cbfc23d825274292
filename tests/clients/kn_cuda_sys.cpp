// As Rust's kn-cuda-sys: linked with cuBLAS and cuBLASLt, it plans its products once and runs them.
// With `--gpu`, it also holds a cuBLASLt handle, and runs the plan again as a captured graph.
#include "client.hpp"

namespace {

class Step {
 public:
  explicit Step(int batches)
      : p_(batches), a_(upload(p_.a)), b_(upload(p_.b)), c_(upload(p_.unwritten())) {}

  void run(Handle handle) const {
    if (p_.batches == 1) {
      SUCCEED(cublasSgemm_v2(handle, op_n, op_n, p_.m, p_.n, p_.k, &one, a_, p_.m, b_, p_.k, &zero,
                             c_, p_.m));
    } else {
      SUCCEED(cublasSgemmStridedBatched(handle, op_n, op_n, p_.m, p_.n, p_.k, &one, a_, p_.m,
                                        p_.a_size, b_, p_.k, p_.b_size, &zero, c_, p_.m, p_.c_size,
                                        p_.batches));
    }
  }

  void check(const char* what) const { expect_on_device(c_, p_.c, what); }

 private:
  Product p_;
  float *a_, *b_, *c_;
};

std::vector<Step> make_plan() { return {Step(1), Step(4)}; }

void run_as_graph(Handle handle, void* stream) {
  constexpr int global_capture = 0;  // the strictest: an allocation or a wait anywhere spoils it
  const std::vector<Step> plan = make_plan();
  void* graph = nullptr;
  void* executable = nullptr;
  SUCCEED(cudaStreamBeginCapture(stream, global_capture));
  for (const Step& step : plan) step.run(handle);
  SUCCEED(cudaStreamEndCapture(stream, &graph));
  call_by_name(RTLD_DEFAULT, "cudaGraphInstantiateWithFlags", &executable, graph, 0ULL);
  call_by_name(RTLD_DEFAULT, "cudaGraphLaunch", executable, stream);
  for (const Step& step : plan) step.check("the graph's answer");
}

}  // namespace

int main(int count, char** /*words*/) {
  Handle handle = nullptr;
  void* stream = nullptr;
  SUCCEED(cudaStreamCreate(&stream));
  SUCCEED(cublasCreate_v2(&handle));
  SUCCEED(cublasSetStream_v2(handle, stream));
  for (const Step& step : make_plan()) {
    step.run(handle);
    step.check("a step's answer");
  }
  if (count > 1) {
    Handle lt = nullptr;
    SUCCEED(cublasLtCreate(&lt));
    run_as_graph(handle, stream);
    SUCCEED(cublasLtDestroy(lt));
  }
  SUCCEED(cublasDestroy_v2(handle));
}
