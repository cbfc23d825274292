// Replaces dlsym, so that programs which open cuBLAS themselves reach the shim too.
//
// RTLD_NEXT and RTLD_DEFAULT depend on the caller's address, so the hook must leave by a jump,
// which no compiler promises. Sanitizers call it before they are ready; it is built without them.
#include <dlfcn.h>

#include "base/loader.hpp"
#include "shim/lookup.hpp"

namespace {

/// Another preloaded library may hook dlsym as well.
shim::SymbolLookup next_dlsym() {
  static void* known = nullptr;
  void* found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (found == nullptr) {
    found = shim::libc_dlsym()(RTLD_NEXT, "dlsym");
    if (found == nullptr) found = reinterpret_cast<void*>(shim::libc_dlsym());
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<shim::SymbolLookup>(found);
}

/// Not strncmp, which a sanitizer intercepts.
bool is_cublas_name(const char* name) {
  for (const char* prefix = "cublas"; *prefix != '\0'; ++prefix, ++name) {
    if (*name != *prefix) return false;
  }
  return true;
}

}  // namespace

extern "C" [[gnu::used]] shim::SymbolLookup shim_choose_lookup(void* handle, const char* name) {
  if (handle == RTLD_NEXT || name == nullptr || !is_cublas_name(name)) return next_dlsym();
  if (handle != RTLD_DEFAULT) return shim::look_up_in_handle;
  return shim::is_visible_globally(name) ? next_dlsym() : shim::look_up_past_shim;
}

#if defined(__x86_64__)
asm(R"(
    .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    endbr64
    push %rdi
    .cfi_adjust_cfa_offset 8
    push %rsi
    .cfi_adjust_cfa_offset 8
    push %rsi
    .cfi_adjust_cfa_offset 8
    call shim_choose_lookup
    pop %rsi
    .cfi_adjust_cfa_offset -8
    pop %rsi
    .cfi_adjust_cfa_offset -8
    pop %rdi
    .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
    .size dlsym, .-dlsym
)");
#elif defined(__aarch64__)
asm(R"(
    .text
    .globl dlsym
    .type dlsym, %function
dlsym:
    hint 34
    stp x29, x30, [sp, -32]!
    stp x0, x1, [sp, 16]
    bl shim_choose_lookup
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x29, x30, [sp], 32
    br x16
    .size dlsym, .-dlsym
)");
#else
#error "The dlsym hook is written for x86-64 and AArch64 only."
#endif
