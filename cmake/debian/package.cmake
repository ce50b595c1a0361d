# The target `package`, or cpack, makes one .deb of all that cmake --install gives.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/add_copyright.cmake)
set(CPACK_PACKAGE_CONTACT "The oclnet project" CACHE STRING "The .deb's maintainer, as Name <address>")
set(CPACK_PACKAGE_DESCRIPTION "\
oclnet is an OpenCV module that runs ONNX, Darknet, Caffe, waifu2x and
DeepSense models on video frames, on any OpenCL device. This package has the
libraries, their headers, CMake and pkg-config files, and the oclnet command.")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The headers include OpenCV's, and only libopencv-dev has its CMake and pkg-config files.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopencv-dev (>= ${opencv_series})")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
if(library_type STREQUAL "STATIC_LIBRARY")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ocl-icd-opencl-dev | opencl-dev, libyaml-cpp-dev, zlib1g-dev")
    if(OCLNET_BUILD_MEDIA)
        string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libavdevice-dev, libavfilter-dev, libavformat-dev, libswscale-dev, "
                                                   "libvips-dev, pkgconf | pkg-config")
    endif()
else()
    # What Debian asks of a package with a shared library.
    set(control ${PROJECT_BINARY_DIR}/package)
    get_target_property(soversion oclnet SOVERSION)
    math(EXPR next_minor "${PROJECT_VERSION_MINOR} + 1")
    set(next ${PROJECT_VERSION_MAJOR}.${next_minor})
    set(versions "${soversion} oclnet (>= ${PROJECT_VERSION}), oclnet (<< ${next})")
    file(WRITE ${control}/shlibs "liboclnet ${versions}\n")
    if(OCLNET_BUILD_MEDIA)
        file(APPEND ${control}/shlibs "liboclnet_media ${versions}\n")
    endif()
    file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
    set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
endif()

include(CPack)
