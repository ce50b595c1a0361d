# For the command and the Python package, so it needs no media.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(oclnet_reports STATIC ${sources})
target_include_directories(oclnet_reports PUBLIC ..)
target_link_libraries(oclnet_reports PUBLIC oclnet_internal)
set_target_properties(oclnet_reports PROPERTIES POSITION_INDEPENDENT_CODE ON)
