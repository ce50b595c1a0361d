# The fuzzers: a project of their own, since they need clang and only the part of the library that reads models.
# scripts/fuzz builds and runs them.
cmake_minimum_required(VERSION 3.21)
project(oclnet_fuzz LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES Clang)
    message(FATAL_ERROR "The fuzzers need clang's libFuzzer: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()
set(CMAKE_CXX_STANDARD 17)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS ${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers})

find_package(OpenCV REQUIRED COMPONENTS core)
find_package(nlohmann_json 3 REQUIRED)
find_package(ZLIB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

set(source_dir ${PROJECT_SOURCE_DIR}/../modules/oclnet/src)
set(test_dir ${PROJECT_SOURCE_DIR}/../test)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/base/*.cpp ${source_dir}/graph/*.cpp ${source_dir}/import/*.cpp)
add_library(parsers STATIC
    ${sources} ${test_dir}/import/model_writers.cpp ${test_dir}/import/parsers.cpp ${test_dir}/import/samples.cpp)
target_include_directories(parsers PUBLIC ${source_dir} ${test_dir} PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_precompile_headers(parsers PRIVATE <opencv2/core.hpp> <filesystem> <functional> <optional> <set> <variant>)
target_link_libraries(parsers PUBLIC opencv_core PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE parsers)

foreach(parser onnx darknet caffe waifu2x deepsense saved)
    add_executable(fuzz_${parser} fuzzer.cpp)
    target_compile_definitions(fuzz_${parser} PRIVATE OCLNET_FUZZED_PARSER="${parser}")
    target_link_libraries(fuzz_${parser} PRIVATE parsers -fsanitize=fuzzer)
endforeach()
