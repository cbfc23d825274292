// As Python: knows nothing of CUDA, and loads a module. Usage: interpreter MODULE local|global
#include <string_view>

#include "client.hpp"

int main(int count, char** words) {
  if (count != 3) fail("the command line");
  const int scope = std::string_view(words[2]) == "global" ? RTLD_GLOBAL : RTLD_LOCAL;
  void* module = dlopen(words[1], RTLD_NOW | scope);
  if (module == nullptr) fail(dlerror());
  reinterpret_cast<void (*)()>(find(module, "run_framework"))();
}
