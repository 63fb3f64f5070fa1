cmake_minimum_required(VERSION 3.20)
# The project is C. C++ is enabled only so that CMake can link LLVM's static libraries.
project(profconv VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Converts raw profiles into profiles that a compiler can use")

option(PROFCONV_SHARED_DEPS "Link LLVM and the other libraries dynamically" OFF)
option(PROFCONV_TESTS "Build the unit tests, which need Check" OFF)
option(PROFCONV_FUZZ "Build the fuzz targets, which need clang" OFF)
option(PROFCONV_WERROR "Treat compiler warnings as errors" OFF)
set(PROFCONV_SANITIZE "" CACHE STRING "A value for -fsanitize, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

add_compile_definitions(_GNU_SOURCE PROFCONV_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
                    -Wstrict-prototypes -Wmissing-prototypes -Wimplicit-fallthrough
                    -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)
if(PROFCONV_WERROR)
  add_compile_options(-Werror)
endif()
if(PROFCONV_SANITIZE)
  add_compile_options(-fsanitize=${PROFCONV_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFCONV_SANITIZE})
endif()
if(PROFCONV_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/Dependencies.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS formats/*.c symbolize/*.c converter/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS converter/cli/*.c)
list(REMOVE_ITEM core_sources ${cli_sources})

# Everything but the command line. The program, the C library and the tests are built on it.
add_library(profconv_core STATIC ${core_sources})
set_target_properties(profconv_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(profconv_core PUBLIC . converter/include)
target_link_libraries(profconv_core PUBLIC profconv_dependency_headers)

add_executable(profconv ${cli_sources})
target_link_libraries(profconv PRIVATE profconv_core profconv_program_dependencies)

include(formats/html/Page.cmake)
include(cmake/Install.cmake)
if(PROFCONV_TESTS OR PROFCONV_FUZZ)
  enable_testing()
  add_subdirectory(unittests)
endif()
