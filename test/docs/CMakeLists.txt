# OpenCV's package makes a target of every module that it was built with, installed or not.
find_file(OPENCV_DNN_HEADER opencv2/dnn.hpp PATHS ${OpenCV_INCLUDE_DIRS} NO_DEFAULT_PATH)
add_library(oclnet_dnn_if_present INTERFACE)
if(TARGET opencv_dnn AND OPENCV_DNN_HEADER)
    target_link_libraries(oclnet_dnn_if_present INTERFACE opencv_dnn)
    target_compile_definitions(oclnet_dnn_if_present INTERFACE OCLNET_WITH_DNN)
endif()

add_executable(test_from_dnn from_dnn_test.cpp)
target_link_libraries(test_from_dnn PRIVATE oclnet_test_support oclnet_dnn_if_present opencv_imgcodecs)
add_test(NAME docs.from_dnn COMMAND test_from_dnn --gtest_brief=1)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    message(WARNING "Without Python 3, the manual's code and links are not checked")
    return()
endif()

file(GLOB_RECURSE manual CONFIGURE_DEPENDS
    ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/modules/oclnet/include/*.hpp)
add_custom_command(OUTPUT programs.cpp fragments.cpp
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/extract_code.py programs.cpp fragments.cpp
    DEPENDS extract_code.py pages.py ${PROJECT_SOURCE_DIR}/README.md ${manual}
    COMMENT "Taking the C++ out of the manual"
    VERBATIM)
add_library(oclnet_manual_code OBJECT programs.cpp fragments.cpp)
target_include_directories(oclnet_manual_code PRIVATE ..)
target_link_libraries(oclnet_manual_code PRIVATE oclnet::oclnet oclnet_dnn_if_present)
# An example need not use what it makes, and its main, which is in a namespace here, need not return.
target_compile_options(oclnet_manual_code PRIVATE
    $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0 -Wno-unused -Wno-unused-parameter -Wno-return-type>)

add_test(NAME docs.pages COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/pages_test.py)
if(TARGET oclnet_command)
    set_tests_properties(docs.pages PROPERTIES ENVIRONMENT OCLNET_COMMAND=$<TARGET_FILE:oclnet_command>)
endif()
