# find_package(profconv) gives the library profconv::profconv, the executable profconv::program,
# and the functions profconv_convert and profconv_memprof.
include(${CMAKE_CURRENT_LIST_DIR}/profconv-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/profconv-functions.cmake)
