# The package is oclnet/*.py, over the extension that native/ makes. pip builds it by way of pyproject.toml.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
oclnet_require(Python_FOUND "Python's headers" python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
set(package ${PROJECT_BINARY_DIR}/package/oclnet)
# The project's warnings are not for nanobind's own sources.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(_native PRIVATE ${warnings})
target_link_libraries(_native PRIVATE oclnet_reports)
target_compile_definitions(_native PRIVATE OCLNET_VERSION="${PROJECT_VERSION}")
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF") # cv2 may have an oclnet of its own
    target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
endif()
nanobind_add_stub(oclnet_python MODULE _native OUTPUT ${package}/_native.pyi PYTHON_PATH ${package} DEPENDS _native)

install(TARGETS _native LIBRARY DESTINATION oclnet COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package}/_native.pyi DESTINATION oclnet COMPONENT python EXCLUDE_FROM_ALL)
