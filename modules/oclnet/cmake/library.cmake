# The library in oclnet's own build.
find_package(OpenCL)
oclnet_require(OpenCL_FOUND "OpenCL's loader and headers" ocl-icd-opencl-dev)
find_package(ZLIB)
oclnet_require(ZLIB_FOUND zlib zlib1g-dev)
find_package(Threads REQUIRED)
if(NOT TARGET nlohmann_json::nlohmann_json) # a parent project may bring its own
    find_package(nlohmann_json 3 QUIET)
    oclnet_require(nlohmann_json_FOUND nlohmann-json nlohmann-json3-dev)
endif()
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
oclnet_require(PROTOZERO_INCLUDE_DIR protozero libprotozero-dev)
# By its files, since its CMake package names its target differently from one version to the next.
find_path(YAML_CPP_HEADERS yaml-cpp/yaml.h)
oclnet_require(YAML_CPP_HEADERS yaml-cpp libyaml-cpp-dev)
find_library(YAML_CPP_LIBRARY yaml-cpp REQUIRED)

oclnet_collect_sources()
add_library(oclnet_objects OBJECT ${sources})
target_include_directories(oclnet_objects PUBLIC ${include_dir} ${source_dir} ${kernel_dir})
target_include_directories(oclnet_objects SYSTEM
    PUBLIC ${OCLNET_OPENCV_TREE_INCLUDES} PRIVATE ${PROTOZERO_INCLUDE_DIR} ${YAML_CPP_HEADERS} ${ZLIB_INCLUDE_DIRS})
target_compile_definitions(oclnet_objects PRIVATE CVAPI_EXPORTS)
target_link_libraries(oclnet_objects
    PUBLIC opencv_core opencv_imgproc OpenCL::OpenCL Threads::Threads ${YAML_CPP_LIBRARY} ${ZLIB_LIBRARIES}
    PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(oclnet_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Gives a library its version, and lets it export the public API alone.
function(oclnet_set_binary_interface name)
    # Source code keeps compiling, but a minor version may add a virtual function or a field, which breaks binaries.
    set_target_properties(${name} PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
        target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
        set_target_properties(${name} PROPERTIES LINK_DEPENDS ${exports})
    endif()
endfunction()

# oclnet_add_public_library(NAME [SHARED|STATIC]) makes a library of the objects that shows the public API alone.
function(oclnet_add_public_library name)
    add_library(${name} ${ARGN} $<TARGET_OBJECTS:oclnet_objects>)
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${oclnet_SOURCE_DIR}/modules/oclnet/include>)
    target_include_directories(${name} SYSTEM PUBLIC "$<BUILD_INTERFACE:${OCLNET_OPENCV_TREE_INCLUDES}>")
    target_compile_features(${name} PUBLIC cxx_std_11)
    target_link_libraries(${name}
        PUBLIC opencv_core opencv_imgproc PRIVATE OpenCL::OpenCL Threads::Threads ${YAML_CPP_LIBRARY} ${ZLIB_LIBRARIES})
    oclnet_set_binary_interface(${name})
endfunction()

# What users link.
oclnet_add_public_library(oclnet)
add_library(oclnet::oclnet ALIAS oclnet)

# What the command, the tests and the benchmarks link: the same code with src/ in sight.
add_library(oclnet_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(oclnet_internal PUBLIC oclnet_objects)
