# oclnet_require(FOUND WHAT DEBIAN_PACKAGE) stops unless the variable FOUND is true, and says what to install.
function(oclnet_require found what package)
    if(NOT ${found})
        message(FATAL_ERROR "oclnet needs ${what}. On Debian and Ubuntu: sudo apt-get install ${package}\n"
                            "docs/install.md lists all that it needs.")
    endif()
endfunction()
