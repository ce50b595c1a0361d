# The rules for cmake --install. Nothing installed names the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_target_property(library_type oclnet TYPE)
# OpenCV changes its binary interface with each minor version.
set(opencv_series ${OpenCV_VERSION_MAJOR}.${OpenCV_VERSION_MINOR})
if(NOT OpenCV_VERSION)
    message(FATAL_ERROR "OCLNET_INSTALL needs an installed OpenCV. To install oclnet with the OpenCV that is being "
                        "built, add ${PROJECT_SOURCE_DIR}/modules to OPENCV_EXTRA_MODULES_PATH instead.")
endif()

set(installed_targets oclnet)
if(OCLNET_BUILD_MEDIA)
    list(APPEND installed_targets oclnet_media)
endif()
if(OCLNET_BUILD_APPS)
    list(APPEND installed_targets oclnet_command)
endif()
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    # An OpenCV outside the system's folders is then found at run time too.
    set_target_properties(${installed_targets} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(PROJECT_IS_TOP_LEVEL)
    # After `sudo cmake --install` the manifest is root's. A later install or package may replace it, but not write it.
    install(CODE "file(REMOVE \"${PROJECT_BINARY_DIR}/install_manifest.txt\")")
endif()
install(TARGETS oclnet EXPORT oclnetTargets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY modules/oclnet/include/ TYPE INCLUDE PATTERN media.hpp EXCLUDE)
if(OCLNET_BUILD_MEDIA)
    set_property(TARGET oclnet_media APPEND PROPERTY INSTALL_RPATH $ORIGIN) # where the core library is
    install(TARGETS oclnet_media EXPORT oclnetMediaTargets)
    install(FILES modules/oclnet/include/opencv2/oclnet/media.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/opencv2/oclnet)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/oclnet)
if(OCLNET_BUILD_APPS)
    install(TARGETS oclnet_command)
endif()

function(oclnet_install_cmake_package)
    set(folder ${CMAKE_INSTALL_LIBDIR}/cmake/oclnet)
    set(staging ${PROJECT_BINARY_DIR}/package) # where find_package does not come across it
    configure_file(cmake/oclnetConfig.cmake.in ${staging}/oclnetConfig.cmake @ONLY)
    # What is public is kept for good, so any later version will do for a program's source.
    write_basic_package_version_file(${staging}/oclnetConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
    install(EXPORT oclnetTargets NAMESPACE oclnet:: DESTINATION ${folder})
    if(OCLNET_BUILD_MEDIA)
        install(EXPORT oclnetMediaTargets NAMESPACE oclnet:: DESTINATION ${folder})
    endif()
    install(FILES ${staging}/oclnetConfig.cmake ${staging}/oclnetConfigVersion.cmake DESTINATION ${folder})
endfunction()

# Appends to the list `flags` what links the library at `path`.
function(oclnet_append_link_flags flags path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET path STEM name)
    string(REGEX REPLACE "^lib" "" name ${name})
    if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND ${flags} -L${folder})
    endif()
    set(${flags} ${${flags}} -l${name} PARENT_SCOPE)
endfunction()

function(oclnet_install_pkg_config)
    set(pc_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_dir} OUTPUT_VARIABLE prefix)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE libdir)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
               OUTPUT_VARIABLE includedir)

    set(requires "")
    set(cflags "-I\${includedir}")
    set(libs "-L\${libdir}" -loclnet)
    set(opencv opencv${OpenCV_VERSION_MAJOR})
    if(EXISTS ${OpenCV_DIR}/../../pkgconfig/${opencv}.pc)
        math(EXPR next_minor "${OpenCV_VERSION_MINOR} + 1")
        set(requires "${opencv} >= ${opencv_series}, ${opencv} < ${OpenCV_VERSION_MAJOR}.${next_minor}")
    else() # OpenCV writes its own file only on request
        list(TRANSFORM OpenCV_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE opencv_cflags)
        list(APPEND cflags ${opencv_cflags})
        foreach(module opencv_imgproc opencv_core)
            get_target_property(path ${module} LOCATION)
            oclnet_append_link_flags(libs ${path})
        endforeach()
    endif()
    # Not under Libs.private: there is no shared library beside the static one that could do without them.
    if(library_type STREQUAL "STATIC_LIBRARY")
        oclnet_append_link_flags(libs ${OpenCL_LIBRARY})
        oclnet_append_link_flags(libs ${YAML_CPP_LIBRARY})
        find_package(ZLIB REQUIRED)
        oclnet_append_link_flags(libs ${ZLIB_LIBRARIES})
        list(APPEND libs -pthread)
    endif()

    list(JOIN cflags " " cflags)
    list(JOIN libs " " libs)
    configure_file(cmake/oclnet.pc.in package/oclnet.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/package/oclnet.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

    if(OCLNET_BUILD_MEDIA)
        set(media_requires "oclnet = ${PROJECT_VERSION}")
        if(library_type STREQUAL "STATIC_LIBRARY")
            list(JOIN media_packages ", " packages)
            string(REPLACE ">=" " >= " media_requires "${media_requires}, ${packages}")
        endif()
        configure_file(cmake/oclnet-media.pc.in package/oclnet-media.pc @ONLY)
        install(FILES ${PROJECT_BINARY_DIR}/package/oclnet-media.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
    endif()
endfunction()

oclnet_install_cmake_package()
oclnet_install_pkg_config()
