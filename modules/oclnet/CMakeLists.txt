# Serves both oclnet's own build and an OpenCV tree that lists modules/ in OPENCV_EXTRA_MODULES_PATH.
include(${CMAKE_CURRENT_LIST_DIR}/cmake/embed_files.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/cmake/list_families.cmake)

set(include_dir ${CMAKE_CURRENT_LIST_DIR}/include)
set(source_dir ${CMAKE_CURRENT_LIST_DIR}/src)
set(kernel_dir ${CMAKE_CURRENT_LIST_DIR}/../../kernels)
set(model_dir ${CMAKE_CURRENT_LIST_DIR}/../../models)

# Sets `sources` to the library's, and adds the rules for those that are generated.
macro(oclnet_collect_sources)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/*.cpp)
    file(GLOB_RECURSE media_sources ${source_dir}/media/*.cpp) # a library of their own
    list(REMOVE_ITEM sources ${media_sources})
    set(embedded_kernels ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
    set(embedded_models ${CMAKE_CURRENT_BINARY_DIR}/embedded_models.cpp)
    oclnet_embed_files(${kernel_dir} .cl embeddedKernelFiles ${embedded_kernels})
    oclnet_embed_files(${model_dir} .onnx embeddedModelFiles ${embedded_models})
    oclnet_list_families(${source_dir}/opencl/families ${CMAKE_CURRENT_BINARY_DIR}/families.cpp)
    list(APPEND sources ${embedded_kernels} ${embedded_models} ${CMAKE_CURRENT_BINARY_DIR}/families.cpp)
endmacro()

if(PROJECT_NAME STREQUAL "oclnet")
    include(${CMAKE_CURRENT_LIST_DIR}/cmake/library.cmake)
    if(OCLNET_BUILD_MEDIA)
        include(${CMAKE_CURRENT_LIST_DIR}/cmake/media.cmake)
    endif()
else()
    include(${CMAKE_CURRENT_LIST_DIR}/cmake/opencv_module.cmake)
endif()
