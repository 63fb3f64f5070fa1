# Finds LLVM and the other libraries, and offers them as three interface targets:
#   profconv_dependency_headers     what is needed to compile
#   profconv_program_dependencies   for programs: static where possible, since each shared library
#                                   adds to every start
#   profconv_library_dependencies   for the shared C library

find_program(LLVM_CONFIG
  NAMES llvm-config-22 llvm-config-23 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config
  DOC "The llvm-config of the LLVM to build with")
if(NOT LLVM_CONFIG)
  message(FATAL_ERROR "llvm-config was not found; run scripts/setup, or set -DLLVM_CONFIG=PATH")
endif()

function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm_config(llvm_include_dir --includedir)
if(PROFCONV_SHARED_DEPS)
  ask_llvm_config(llvm_shared --link-shared --libfiles)
  # symbolize/demangle.c wraps the demangler's realloc, which only a static library allows.
  ask_llvm_config(llvm_demangler --link-static --libfiles demangle)
  set(llvm_libraries ${llvm_demangler} ${llvm_shared})
else()
  ask_llvm_config(llvm_libraries --link-static --libfiles
                  object mcdisassembler x86disassembler x86desc aarch64disassembler aarch64desc)
endif()

find_package(Threads REQUIRED)
add_library(profconv_dependency_headers INTERFACE)
target_include_directories(profconv_dependency_headers SYSTEM INTERFACE ${llvm_include_dir})
foreach(target profconv_program_dependencies profconv_library_dependencies)
  add_library(${target} INTERFACE)
  target_link_libraries(${target} INTERFACE ${llvm_libraries})
  target_link_options(${target} INTERFACE LINKER:--wrap=realloc)
endforeach()

# zlib and the C++ library are there for LLVM.
foreach(name zstd z md xxhash deflate yaml jansson lzma stdc++)
  find_library(${name}_SHARED NAMES ${name} HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
  if(NOT ${name}_SHARED)
    message(FATAL_ERROR "lib${name} was not found; run scripts/setup, or install its headers")
  endif()
  if(PROFCONV_SHARED_DEPS OR PROFCONV_SANITIZE)
    set(for_programs ${${name}_SHARED})
  else()
    find_library(${name}_STATIC NAMES lib${name}.a ${name}
                 HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
    set(for_programs ${${name}_STATIC})
  endif()
  target_link_libraries(profconv_program_dependencies INTERFACE ${for_programs})
  target_link_libraries(profconv_library_dependencies INTERFACE ${${name}_SHARED})
endforeach()

# libdw and libdebuginfod are loaded on first use, so only their headers are needed.
foreach(header elfutils/libdw.h elfutils/debuginfod.h)
  string(MAKE_C_IDENTIFIER ${header}_DIR variable)
  find_path(${variable} ${header})
  if(NOT ${variable})
    message(FATAL_ERROR "${header} was not found; run scripts/setup, or install elfutils' headers")
  endif()
endforeach()

foreach(target profconv_program_dependencies profconv_library_dependencies)
  target_link_libraries(${target} INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

if(NOT PROFCONV_SHARED_DEPS AND NOT PROFCONV_SANITIZE)
  # At a fixed address, LLVM's tables need no relocation when the program starts.
  target_link_options(profconv_program_dependencies INTERFACE -no-pie -static-libgcc)
endif()
