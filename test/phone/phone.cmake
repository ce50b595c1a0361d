# Oclgrind with a phone GPU's limits. The short form is routine; `ctest -C Phones` adds the rest.
file(GLOB phone_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_executable(test_phone ${phone_sources})
target_link_libraries(test_phone PRIVATE oclnet_test_support)

# oclnet_add_phone_test(FOLDER WORK_GROUP_SIZE LARGEST_BUFFER_IN_KIB FILTER [add_test's options])
function(oclnet_add_phone_test folder group kib filter)
    set(name ${folder}.oclgrind.phone-${group})
    add_test(NAME ${name} COMMAND test_${folder} --needs-opencl --gtest_brief=1 --gtest_filter=${filter} ${ARGN})
    get_test_property(ops.oclgrind ENVIRONMENT environment)
    get_test_property(ops.oclgrind FAIL_REGULAR_EXPRESSION complaints)
    math(EXPR bytes "${kib} << 10") # Oclgrind's largest buffer is all of its memory
    list(APPEND environment OCLGRIND_MAX_WGSIZE=${group} OCLGRIND_LOCAL_MEM_SIZE=16384 OCLGRIND_GLOBAL_MEM_SIZE=${bytes}
                            OCLGRIND_COMPUTE_UNITS=4)
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "${complaints}" SKIP_RETURN_CODE 77)
    if(NOT OCLGRIND_ICD)
        set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
endfunction()

# A buffer so small that a simulator can reach its end.
oclnet_add_phone_test(phone 64 256 *)
foreach(group 128 256)
    oclnet_add_phone_test(phone ${group} 256 * CONFIGURATIONS Phones)
endforeach()
foreach(group 64 128 256)
    oclnet_add_phone_test(ops ${group} 1024 Kernel* CONFIGURATIONS Phones)
    oclnet_add_phone_test(opencl ${group} 1024 KernelChoices.*/Gpu* CONFIGURATIONS Phones)
    oclnet_add_phone_test(image ${group} 1024 Kernel*:*/Kernel* CONFIGURATIONS Phones)
    # None that runs a pipeline: Oclgrind aborts if two threads use it.
    oclnet_add_phone_test(tasks ${group} 1024 Kernel*:Detecting.Suppresses*/OpenCL:Detecting.Undoes*/OpenCL
                          CONFIGURATIONS Phones)
endforeach()
