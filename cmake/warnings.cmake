if(MSVC)
    add_compile_options(/W4 $<$<BOOL:${OCLNET_WARNINGS_AS_ERRORS}>:/WX>)
else()
    # Operations are aggregates whose trailing fields have defaults, so leaving those out is intended.
    add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers
                        $<$<BOOL:${OCLNET_WARNINGS_AS_ERRORS}>:-Werror>)
endif()
