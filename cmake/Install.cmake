# The C library, the manual page and the completions; installing them; and the packages.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_sources ${CMAKE_CURRENT_LIST_DIR}/package)
set(package_dir ${PROJECT_BINARY_DIR}/package)

# LLVM's symbols stay local, so the library can share a process with another LLVM.
file(GLOB library_sources CONFIGURE_DEPENDS converter/library/*.c)
add_library(profconv_library SHARED ${library_sources})
target_link_libraries(profconv_library PRIVATE profconv_core profconv_library_dependencies)
target_link_options(profconv_library PRIVATE LINKER:--version-script=${package_sources}/exports.map)
target_include_directories(profconv_library INTERFACE
                           $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/converter/include>)
set_target_properties(profconv_library PROPERTIES
  OUTPUT_NAME profconv EXPORT_NAME profconv LINK_DEPENDS ${package_sources}/exports.map
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(profconv PROPERTIES EXPORT_NAME program)

install(TARGETS profconv profconv_library EXPORT profconv
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES converter/include/profconv.h TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Has the program describe itself in `format`, and installs the result.
function(install_help format name destination)
  add_custom_command(OUTPUT ${package_dir}/${name} DEPENDS profconv VERBATIM
                     COMMAND profconv help --format=${format} > ${package_dir}/${name})
  add_custom_target(help_${format} ALL DEPENDS ${package_dir}/${name})
  install(FILES ${package_dir}/${name} DESTINATION ${destination})
endfunction()
install_help(man profconv.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_help(bash profconv ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install_help(zsh _profconv ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

# Paths in profconv.pc are relative to it, so that an installation can be moved.
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${package_sources}/profconv.pc.in ${package_dir}/profconv.pc @ONLY)
install(FILES ${package_dir}/profconv.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(config_destination ${CMAKE_INSTALL_LIBDIR}/cmake/profconv)
write_basic_package_version_file(${package_dir}/profconv-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(EXPORT profconv FILE profconv-targets.cmake NAMESPACE profconv::
        DESTINATION ${config_destination})
install(FILES ${package_sources}/profconv-config.cmake ${package_sources}/profconv-functions.cmake
              ${package_dir}/profconv-config-version.cmake
        DESTINATION ${config_destination})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The profconv project" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_VENDOR "The profconv project")
set(CPACK_PACKAGE_DESCRIPTION
    "Turns LLVM MemProf profiles and perf recordings into profiles for clang, and\n"
    "into reports. Includes a C library and a CMake package.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These two are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libdw1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libdebuginfod1)
include(CPack)
