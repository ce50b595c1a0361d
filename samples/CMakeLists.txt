# Each file is a program, sample_NAME, that sees the public API alone.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(sample_${name} ${source})
    target_link_libraries(sample_${name} PRIVATE oclnet::media)
endforeach()
