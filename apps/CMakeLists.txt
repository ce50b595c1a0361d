find_package(CLI11 REQUIRED)
if(NOT TARGET nlohmann_json::nlohmann_json) # a parent project may bring its own
    find_package(nlohmann_json 3 REQUIRED)
endif()

# All but main(), which the tests link too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp frames/*.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
add_library(oclnet_commands STATIC ${sources})
target_include_directories(oclnet_commands PUBLIC .)
target_link_libraries(oclnet_commands PUBLIC oclnet_reports oclnet_media_internal nlohmann_json::nlohmann_json)
if(TARGET opencv_highgui) # for --show
    target_link_libraries(oclnet_commands PRIVATE opencv_highgui)
    target_compile_definitions(oclnet_commands PRIVATE OCLNET_HAVE_HIGHGUI)
endif()

add_executable(oclnet_command main.cpp)
set_target_properties(oclnet_command PROPERTIES OUTPUT_NAME oclnet)
target_link_libraries(oclnet_command PRIVATE oclnet_commands CLI11::CLI11)
target_compile_definitions(oclnet_command PRIVATE OCLNET_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to optimise, and runs once.
target_compile_options(oclnet_command PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
