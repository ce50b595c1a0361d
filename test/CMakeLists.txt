find_package(GTest REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS imgcodecs videoio)

add_library(oclnet_test_support OBJECT)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
target_sources(oclnet_test_support PRIVATE ${support_sources})
target_include_directories(oclnet_test_support PUBLIC .)
target_link_libraries(oclnet_test_support PUBLIC oclnet_internal GTest::gtest)
# Tests spend their time in the library, so they are compiled for a short build.
target_compile_options(oclnet_test_support PUBLIC $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O1>)
target_compile_definitions(oclnet_test_support PRIVATE OCLNET_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared")

find_library(OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)

# oclnet_add_test(FOLDER [OCLGRIND] [NEEDS_OPENCL] [LIBRARIES ...]) builds the program test_FOLDER from FOLDER/*.cpp.
# With OCLGRIND, its suites named Kernel* also run under that simulator, with race detection.
# With NEEDS_OPENCL, it is skipped where OpenCV was built without OpenCL.
function(oclnet_add_test folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "OCLGRIND;NEEDS_OPENCL" "" LIBRARIES)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(NOT sources)
        return()
    endif()
    add_executable(test_${folder} ${sources})
    target_link_libraries(test_${folder} PRIVATE oclnet_test_support ${arg_LIBRARIES})
    add_test(NAME ${folder} COMMAND test_${folder} --gtest_brief=1 $<$<BOOL:${arg_NEEDS_OPENCL}>:--needs-opencl>)
    set_tests_properties(${folder} PROPERTIES SKIP_RETURN_CODE 77)

    if(arg_OCLGRIND)
        add_test(NAME ${folder}.oclgrind
                 COMMAND test_${folder} --needs-opencl --gtest_brief=1 --gtest_filter=Kernel*:*/Kernel*)
        set(environment OCL_ICD_VENDORS=${OCLGRIND_ICD} OCLNET_TEST_DEVICE=oclgrind OCLGRIND_DATA_RACES=1
                        OCLGRIND_UNIFORM_WRITES=1)
        set_tests_properties(${folder}.oclgrind PROPERTIES
            ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
            FAIL_REGULAR_EXPRESSION "data race;exceeds static array;Invalid (read|write|memory);divergence;[Uu]naligned;Oclgrind - ;OCLGRIND FATAL")
        if(NOT OCLGRIND_ICD)
            set_tests_properties(${folder}.oclgrind PROPERTIES DISABLED ON)
        endif()
    endif()
endfunction()

oclnet_add_test(runtime NEEDS_OPENCL)
oclnet_add_test(graph)
oclnet_add_test(import)
oclnet_add_test(cpu)
oclnet_add_test(ops OCLGRIND)
oclnet_add_test(opencl OCLGRIND NEEDS_OPENCL)
# As much local memory as the largest GPUs have, so that every tile shape is checked.
set_property(TEST opencl.oclgrind APPEND PROPERTY ENVIRONMENT OCLGRIND_LOCAL_MEM_SIZE=229376)
oclnet_add_test(image OCLGRIND)
oclnet_add_test(net)
oclnet_add_test(tasks OCLGRIND LIBRARIES opencv_imgcodecs)

# An OpenCL layer, through which the tests count objects and make calls fail.
add_library(oclnet_spy SHARED spy/spy.cpp)
target_link_libraries(oclnet_spy PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(oclnet_spy SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR})
oclnet_add_test(trust NEEDS_OPENCL LIBRARIES oclnet_spy)
add_test(NAME trust.two_devices COMMAND test_trust --needs-opencl --gtest_brief=1 --gtest_filter=TwoDevices*)
set_tests_properties(trust.two_devices PROPERTIES ENVIRONMENT "POCL_DEVICES=pthread basic" SKIP_RETURN_CODE 77)

if(OCLNET_BUILD_MEDIA)
    oclnet_add_test(media LIBRARIES oclnet_media_internal opencv_imgcodecs)
endif()
if(OCLNET_BUILD_APPS AND UNIX)
    oclnet_add_test(apps LIBRARIES oclnet_commands opencv_imgcodecs opencv_videoio)
    target_compile_definitions(test_apps PRIVATE OCLNET_PROGRAMS="$<TARGET_FILE_DIR:oclnet_command>")
    add_dependencies(test_apps oclnet_command sample_classify sample_count_crossings sample_detect sample_find_edges sample_run_on_video
                     sample_upscale_video)
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
        add_library(oclnet_fake_camera MODULE camera/fake_camera.cpp)
        target_link_libraries(oclnet_fake_camera PRIVATE opencv_core ${CMAKE_DL_LIBS})
        target_compile_definitions(test_apps PRIVATE OCLNET_FAKE_CAMERA="$<TARGET_FILE:oclnet_fake_camera>")
        add_dependencies(test_apps oclnet_fake_camera)
    endif()
endif()

# For scripts/gpu-compilers.
add_executable(write_programs EXCLUDE_FROM_ALL compilers/write_programs.cpp)
target_link_libraries(write_programs PRIVATE oclnet_internal)

include(phone/phone.cmake)
add_subdirectory(docs)
add_subdirectory(install)

add_library(oclnet_public_headers OBJECT public_headers.cpp)
target_link_libraries(oclnet_public_headers PRIVATE oclnet::oclnet)
set_target_properties(oclnet_public_headers PROPERTIES CXX_STANDARD 11)
