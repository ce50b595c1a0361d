# Serves both oclnet's own build and an OpenCV tree that lists modules/ in OPENCV_EXTRA_MODULES_PATH.
include(${CMAKE_CURRENT_LIST_DIR}/cmake/embed_files.cmake)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

set(source_dir ${CMAKE_CURRENT_LIST_DIR}/src)
set(kernel_dir ${CMAKE_CURRENT_LIST_DIR}/../../kernels)
set(model_dir ${CMAKE_CURRENT_LIST_DIR}/../../models)
set(embedded_kernels ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.cpp)
set(embedded_models ${CMAKE_CURRENT_BINARY_DIR}/embedded_models.cpp)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/*.cpp)

if(COMMAND ocv_add_module)
    set(the_description "Convolutional networks on any OpenCL device")
    ocv_add_module(oclnet opencv_core opencv_imgproc WRAP python)
    oclnet_embed_files(${kernel_dir} .cl embeddedKernelFiles ${embedded_kernels})
    oclnet_embed_files(${model_dir} .onnx embeddedModelFiles ${embedded_models})
    file(GLOB_RECURSE headers ${CMAKE_CURRENT_LIST_DIR}/include/*.hpp)
    ocv_set_module_sources(HEADERS ${headers} SOURCES ${sources} ${embedded_kernels} ${embedded_models})
    ocv_module_include_directories(${source_dir} ${kernel_dir} ${OpenCL_INCLUDE_DIRS} ${PROTOZERO_INCLUDE_DIR})
    ocv_create_module(${OpenCL_LIBRARIES} Threads::Threads)
    target_include_directories(${the_module} SYSTEM PRIVATE
        $<TARGET_PROPERTY:nlohmann_json::nlohmann_json,INTERFACE_INCLUDE_DIRECTORIES>)
    set_target_properties(${the_module} PROPERTIES CXX_STANDARD 17)
    return()
endif()

oclnet_embed_files(${kernel_dir} .cl embeddedKernelFiles ${embedded_kernels})
oclnet_embed_files(${model_dir} .onnx embeddedModelFiles ${embedded_models})

add_library(oclnet_objects OBJECT ${sources} ${embedded_kernels} ${embedded_models})
target_include_directories(oclnet_objects PUBLIC include ${source_dir} ${kernel_dir})
target_include_directories(oclnet_objects SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(oclnet_objects PRIVATE CVAPI_EXPORTS)
target_link_libraries(oclnet_objects
    PUBLIC opencv_core opencv_imgproc OpenCL::OpenCL Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(oclnet_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# What users link: the public headers and nothing else.
add_library(oclnet $<TARGET_OBJECTS:oclnet_objects>)
add_library(oclnet::oclnet ALIAS oclnet)
target_include_directories(oclnet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>)
target_link_libraries(oclnet PUBLIC opencv_core opencv_imgproc PRIVATE OpenCL::OpenCL Threads::Threads)
set_target_properties(oclnet PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# What the command, the tests and the benchmarks link: the same code with src/ in sight.
add_library(oclnet_internal STATIC)
target_link_libraries(oclnet_internal PUBLIC oclnet_objects)
