# Two programs on the C library of an installed profconv.
cmake_minimum_required(VERSION 3.20)
project(library_examples LANGUAGES C)

find_package(profconv 0.1 REQUIRED)
foreach(name convert symbolize)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE profconv::profconv)
endforeach()
