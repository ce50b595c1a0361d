find_package(GTest REQUIRED)

add_executable(perf_oclnet harness.cpp image_perf.cpp)
target_link_libraries(perf_oclnet PRIVATE oclnet::oclnet GTest::gtest)

# These start processes through a POSIX shell.
if(UNIX)
    target_sources(perf_oclnet PRIVATE net_perf.cpp pipeline_perf.cpp tasks_perf.cpp ../test/support/data_path.cpp)
    target_include_directories(perf_oclnet PRIVATE ../test)
    find_package(OpenCV REQUIRED COMPONENTS imgcodecs)
    target_link_libraries(perf_oclnet PRIVATE opencv_imgcodecs)
    target_compile_definitions(perf_oclnet PRIVATE OCLNET_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared")
    # OpenCV's package makes a target of every module that it was built with, installed or not.
    find_file(OPENCV_DNN_HEADER opencv2/dnn.hpp PATHS ${OpenCV_INCLUDE_DIRS} NO_DEFAULT_PATH)
    if(TARGET opencv_dnn AND OPENCV_DNN_HEADER)
        target_link_libraries(perf_oclnet PRIVATE opencv_dnn)
        target_compile_definitions(perf_oclnet PRIVATE OCLNET_WITH_DNN)
    endif()

    add_executable(perf_mat_calls mat_calls.cpp)
    target_link_libraries(perf_mat_calls PRIVATE oclnet::oclnet opencv_imgcodecs)
endif()
