# What a user gets from this build. scripts/test-packaging has the checks that need the library compiled again.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()

set(shared_library oclnet)
set(shared_media oclnet_media)
if(NOT BUILD_SHARED_LIBS)
    find_package(OpenCL REQUIRED)
    find_package(Threads REQUIRED)
    set(shared_library oclnet_shared)
    oclnet_add_public_library(oclnet_shared SHARED)
    if(OCLNET_BUILD_MEDIA)
        set(shared_media oclnet_media_shared)
        oclnet_add_media_library(oclnet_media_shared oclnet_shared SHARED)
    endif()
endif()

# oclnet_add_install_test(CHECK ARGUMENT) runs a function of check.sh.
function(oclnet_add_install_test check argument)
    add_test(NAME install.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${check} ${argument})
    cmake_path(GET CMAKE_COMMAND PARENT_PATH cmake_dir)
    set(environment "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}" "CMAKE_BIN_DIR=${cmake_dir}"
                    "OPENCV_CMAKE_DIR=${OpenCV_DIR}" "OPENCL_LIBRARY=${OpenCL_LIBRARY}")
    # Installing writes a manifest into the build folder.
    set_tests_properties(install.${check} PROPERTIES
        ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 RESOURCE_LOCK install_manifest)
endfunction()

oclnet_add_install_test(exports $<TARGET_FILE:${shared_library}>)
if(OCLNET_BUILD_MEDIA)
    oclnet_add_install_test(media_exports $<TARGET_FILE:${shared_media}>)
endif()
if(OCLNET_INSTALL)
    oclnet_add_install_test(prefix ${PROJECT_BINARY_DIR})
    oclnet_add_install_test(deb ${PROJECT_BINARY_DIR})
endif()
