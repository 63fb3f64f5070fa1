# With profconv installed:
#   cmake -S inputs/example -B build/example -DCMAKE_CXX_COMPILER=clang++-22 && cmake --build build/example
cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES CXX)

# clang calls memory cold once it has lived for 200 seconds, and this program runs for a moment.
add_compile_options(-O2 "SHELL:-mllvm -memprof-ave-lifetime-cold-threshold=0")

add_library(store store.cpp)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE store)

find_package(profconv REQUIRED)
profconv_memprof(app LIBRARIES store ARGS 200000)
