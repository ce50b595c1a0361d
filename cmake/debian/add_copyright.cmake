# CPack runs this on the files that it is about to pack. Debian looks for a package's terms in a file named copyright.
set(folder ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share/doc/oclnet)
file(REMOVE ${folder}/LICENSE)
file(WRITE ${folder}/copyright "\
Copyright the oclnet contributors. oclnet is under the Apache License 2.0,
whose text is in /usr/share/common-licenses/Apache-2.0.

Code from the header-only libraries protozero, nlohmann-json and CLI11 is
compiled in. Their terms are in the files beside this one.

The command and liboclnet_media link libvips (LGPL 2.1 or later) and FFmpeg,
which Debian builds under the GPL, version 2 or later. Linked with that, they
may be passed on under the GPL, version 3 or later, whose text is in
/usr/share/common-licenses/GPL-3.
")
foreach(package libprotozero-dev nlohmann-json3-dev libcli11-dev)
    if(EXISTS /usr/share/doc/${package}/copyright)
        file(COPY_FILE /usr/share/doc/${package}/copyright ${folder}/copyright.${package})
    else()
        message(WARNING "The package lacks the terms of ${package}: there is no /usr/share/doc/${package}/copyright")
    endif()
endforeach()
