find_package(GTest REQUIRED)

add_executable(perf_oclnet harness.cpp image_perf.cpp)
target_link_libraries(perf_oclnet PRIVATE oclnet_internal GTest::gtest)
