# The .deb and the .tar.gz that `cpack` builds.

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS_PROGRAM dpkg-shlibdeps)
if(DPKG_SHLIBDEPS_PROGRAM)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_CONTACT "The cublas-shim maintainers")
set(CPACK_PACKAGE_DESCRIPTION "\
A drop-in layer over NVIDIA's cuBLAS. It names the mistakes that cuBLAS lets
through, records traces that survive a crash, replays and compares them, and
runs cuBLAS programs on the CPU where there is no GPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is opened on demand, so dpkg-shlibdeps cannot see it. cuBLAS is no dependency: each program
# brings its own.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0")

include(CPack)
