# For -DCMAKE_PROJECT_oclnet_INCLUDE=: precompiles OpenCV's core header, which is half the time of compiling a file.
# It suits builds without ccache, such as CI's and those of scripts/platforms.
function(oclnet_precompile_opencv folder)
    get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_target_property(sources ${target} SOURCES)
        list(FILTER sources INCLUDE REGEX "\\.cpp$")
        list(LENGTH sources count)
        if(count GREATER 3 AND NOT target MATCHES "^nanobind") # fewer do not pay for it
            target_precompile_headers(${target} PRIVATE <opencv2/core.hpp>)
            if(target MATCHES "^test_|_test_")
                target_precompile_headers(${target} PRIVATE <gtest/gtest.h>)
            endif()
        endif()
    endforeach()
    get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
    foreach(subfolder IN LISTS subfolders)
        oclnet_precompile_opencv(${subfolder})
    endforeach()
endfunction()

cmake_language(DEFER CALL oclnet_precompile_opencv ${PROJECT_SOURCE_DIR})
