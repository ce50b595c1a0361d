# oclnet_embed_kernels(DIRECTORY OUTPUT) adds a rule that turns every .cl file under DIRECTORY into the C++ source
# OUTPUT, which defines runtime::embeddedKernelFiles(). The rule runs this same file as a script.
if(NOT CMAKE_SCRIPT_MODE_FILE)
    function(oclnet_embed_kernels directory output)
        file(GLOB_RECURSE files CONFIGURE_DEPENDS ${directory}/*.cl)
        add_custom_command(
            OUTPUT ${output}
            COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${directory} -DOUTPUT=${output} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            COMMENT "Embedding the OpenCL kernels"
            VERBATIM)
    endfunction()
    return()
endif()

get_filename_component(DIRECTORY ${DIRECTORY} ABSOLUTE)
file(GLOB_RECURSE names RELATIVE ${DIRECTORY} ${DIRECTORY}/*.cl)
set(index 0)
foreach(name IN LISTS names)
    # Byte arrays, because compilers limit the length of a string literal.
    file(READ ${DIRECTORY}/${name} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    string(APPEND arrays "static const char file${index}[] = {${bytes}0};\n")
    string(APPEND entries "        {\"${name}\", file${index}},\n")
    math(EXPR index "${index} + 1")
endforeach()

file(WRITE ${OUTPUT} "// Generated from kernels/ by embed_kernels.cmake.
#include \"runtime/kernel_source.hpp\"

${arrays}
const std::map<std::string_view, std::string_view>& cv::oclnet::runtime::embeddedKernelFiles()
{
    static const std::map<std::string_view, std::string_view> files = {
${entries}    };
    return files;
}
")
