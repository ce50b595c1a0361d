# Finds what oclnet::media links, as the target PkgConfig::OCLNET_MEDIA. Without it, only the core library is built.
set(media_packages # of FFmpeg 5.1 and libvips 8.14, or later
    libavformat>=59.27 libavcodec>=59.37 libavfilter libavdevice libavutil libswscale vips>=8.14)

if(OCLNET_BUILD_MEDIA)
    find_package(PkgConfig QUIET)
    if(PKG_CONFIG_FOUND AND UNIX)
        pkg_check_modules(OCLNET_MEDIA QUIET IMPORTED_TARGET GLOBAL ${media_packages})
    endif()
    if(NOT OCLNET_MEDIA_FOUND)
        message(WARNING "oclnet::media, the command and the samples are left out, since pkg-config does not find all of "
                        "FFmpeg 5.1 and libvips 8.14, or later (Debian: pkgconf libavformat-dev libavcodec-dev "
                        "libavfilter-dev libavdevice-dev libswscale-dev libvips-dev). -DOCLNET_BUILD_MEDIA=OFF asks for "
                        "the core library alone.")
        set(OCLNET_BUILD_MEDIA OFF)
    endif()
elseif(OCLNET_BUILD_APPS)
    message(STATUS "The command and the samples are left out, since OCLNET_BUILD_MEDIA is off")
endif()
if(NOT OCLNET_BUILD_MEDIA)
    set(OCLNET_BUILD_APPS OFF)
endif()
