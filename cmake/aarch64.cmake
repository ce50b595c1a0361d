# A toolchain file: builds for 64-bit Arm with Debian's cross compiler, and runs the tests under qemu.
# ARM_ROOT is a folder with the target's packages unpacked in it. `scripts/platforms arm` makes one.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ARM_ROOT)

set(CMAKE_FIND_ROOT_PATH ${ARM_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
    set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

# Installing would have linked BLAS and LAPACK into the usual folder.
set(libraries ${ARM_ROOT}/usr/lib/aarch64-linux-gnu)
set(search_path ${ARM_ROOT}/lib/aarch64-linux-gnu:${libraries}:${libraries}/blas:${libraries}/lapack:${ARM_ROOT}/usr/lib)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${search_path})
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${ARM_ROOT} -E LD_LIBRARY_PATH=${search_path})
