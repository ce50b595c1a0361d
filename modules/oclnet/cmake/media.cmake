# oclnet::media, the second library. It is all that links FFmpeg and libvips.
add_library(oclnet_media_objects OBJECT ${media_sources})
target_include_directories(oclnet_media_objects PUBLIC ${include_dir} ${source_dir})
target_include_directories(oclnet_media_objects SYSTEM PUBLIC ${OCLNET_OPENCV_TREE_INCLUDES})
target_link_libraries(oclnet_media_objects PUBLIC opencv_core opencv_imgproc PkgConfig::OCLNET_MEDIA Threads::Threads)

# A shared core library hides its errors and their escaping, so this one has its own copy.
add_library(oclnet_media_base OBJECT ${source_dir}/base/error.cpp ${source_dir}/base/printable.cpp)
target_link_libraries(oclnet_media_base PRIVATE oclnet_media_objects)
foreach(objects oclnet_media_objects oclnet_media_base)
    target_compile_definitions(${objects} PRIVATE CVAPI_EXPORTS)
    set_target_properties(${objects} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endforeach()

# oclnet_add_media_library(NAME CORE [SHARED|STATIC]) is to media what oclnet_add_public_library is to the core.
function(oclnet_add_media_library name core)
    add_library(${name} ${ARGN} $<TARGET_OBJECTS:oclnet_media_objects> $<TARGET_OBJECTS:oclnet_media_base>)
    target_link_libraries(${name} PUBLIC ${core} PRIVATE PkgConfig::OCLNET_MEDIA Threads::Threads)
    oclnet_set_binary_interface(${name})
endfunction()

oclnet_add_media_library(oclnet_media oclnet)
add_library(oclnet::media ALIAS oclnet_media)
set_target_properties(oclnet_media PROPERTIES EXPORT_NAME media)

add_library(oclnet_media_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(oclnet_media_internal PUBLIC oclnet_media_objects oclnet_internal)
