# Oclgrind with a phone GPU's limits. The short form is routine; `ctest -C Phones` adds the rest.
file(GLOB phone_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_executable(test_phone ${phone_sources})
target_link_libraries(test_phone PRIVATE oclnet_test_support)

# oclnet_add_phone_test(FOLDER WORK_GROUP_SIZE FILTER [add_test's options])
function(oclnet_add_phone_test folder group filter)
    set(name ${folder}.oclgrind.phone-${group})
    add_test(NAME ${name} COMMAND test_${folder} --needs-opencl --gtest_brief=1 --gtest_filter=${filter} ${ARGN})
    get_test_property(ops.oclgrind ENVIRONMENT environment)
    get_test_property(ops.oclgrind FAIL_REGULAR_EXPRESSION complaints)
    # All of its memory is also its largest buffer, which is so small that a simulator can reach it.
    list(APPEND environment OCLGRIND_MAX_WGSIZE=${group} OCLGRIND_LOCAL_MEM_SIZE=16384 OCLGRIND_GLOBAL_MEM_SIZE=262144
                            OCLGRIND_COMPUTE_UNITS=4)
    set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${environment}" FAIL_REGULAR_EXPRESSION "${complaints}" SKIP_RETURN_CODE 77)
    if(NOT OCLGRIND_ICD)
        set_tests_properties(${name} PROPERTIES DISABLED ON)
    endif()
endfunction()

oclnet_add_phone_test(phone 64 *)
foreach(group 128 256)
    oclnet_add_phone_test(phone ${group} * CONFIGURATIONS Phones)
endforeach()
foreach(group 64 128 256)
    oclnet_add_phone_test(ops ${group} Kernel* CONFIGURATIONS Phones)
    oclnet_add_phone_test(opencl ${group} KernelChoices.*/Gpu* CONFIGURATIONS Phones)
    oclnet_add_phone_test(image ${group} Kernel*:*/Kernel* CONFIGURATIONS Phones)
    oclnet_add_phone_test(tasks ${group} Kernel*:Classifying.*/OpenCL:Detecting.Reads*/OpenCL CONFIGURATIONS Phones)
endforeach()
