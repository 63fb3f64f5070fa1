# Build rules that run profconv. docs/build-systems.md describes their arguments.
cmake_policy(VERSION 3.20)

function(_profconv_refuse_unknown function unknown)
  if(NOT unknown STREQUAL "")
    message(FATAL_ERROR "${function}: unknown arguments: ${unknown}")
  endif()
endfunction()

# profconv_convert(<output> INPUTS <file or folder>... [BINARIES <target or file>...]
#                  [OPTIONS <option>...] [DEPENDS <file or target>...])
function(profconv_convert output)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "INPUTS;BINARIES;OPTIONS;DEPENDS")
  _profconv_refuse_unknown(profconv_convert "${arg_UNPARSED_ARGUMENTS}")
  cmake_path(ABSOLUTE_PATH output BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  set(binary_options "")
  foreach(binary IN LISTS arg_BINARIES)
    if(TARGET "${binary}")
      list(APPEND binary_options "--profiled-binary=$<TARGET_FILE:${binary}>")
    else()
      cmake_path(ABSOLUTE_PATH binary)
      list(APPEND binary_options "--profiled-binary=${binary}")
    endif()
    list(APPEND arg_DEPENDS "${binary}")
  endforeach()
  set(inputs "")
  foreach(input IN LISTS arg_INPUTS)
    cmake_path(ABSOLUTE_PATH input)
    list(APPEND inputs "${input}")
  endforeach()

  add_custom_command(
    OUTPUT "${output}"
    COMMAND profconv::program convert ${inputs} ${binary_options} ${arg_OPTIONS}
            "--output=${output}" "--depfile=${output}.d"
    DEPENDS profconv::program ${arg_DEPENDS}
    DEPFILE "${output}.d"
    VERBATIM)
endfunction()

# Makes <target>_instrumented, which links the instrumented twins of all `members`.
function(_profconv_add_twin target members folder)
  set(twin ${target}_instrumented)
  get_property(type TARGET ${target} PROPERTY TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(${twin} EXCLUDE_FROM_ALL)
  elseif(type MATCHES "^(STATIC|SHARED|MODULE|OBJECT)_LIBRARY$")
    add_library(${twin} ${CMAKE_MATCH_1} EXCLUDE_FROM_ALL)
  else()
    message(FATAL_ERROR "profconv_memprof: ${target} is not compiled by this project")
  endif()

  get_property(source_dir TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(binary_dir TARGET ${target} PROPERTY BINARY_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  foreach(source IN LISTS sources)
    if(NOT IS_ABSOLUTE "${source}" AND NOT source MATCHES "^\\$<")
      if(EXISTS "${source_dir}/${source}")
        set(source "${source_dir}/${source}")
      else()
        set(source "${binary_dir}/${source}")
      endif()
    endif()
    set_property(TARGET ${twin} APPEND PROPERTY SOURCES "${source}")
  endforeach()

  set(usage COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES
            LINK_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS PRECOMPILE_HEADERS)
  list(TRANSFORM usage PREPEND INTERFACE_ OUTPUT_VARIABLE interface_usage)
  foreach(property IN LISTS usage interface_usage ITEMS
          C_STANDARD C_EXTENSIONS C_VISIBILITY_PRESET CXX_STANDARD CXX_EXTENSIONS
          CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN COMPILE_FLAGS LINK_FLAGS ENABLE_EXPORTS
          POSITION_INDEPENDENT_CODE INTERPROCEDURAL_OPTIMIZATION MANUALLY_ADDED_DEPENDENCIES)
    get_property(value TARGET ${target} PROPERTY ${property})
    if(property MATCHES "LINK_LIBRARIES$")
      _profconv_name_twins(value "${members}")
    endif()
    if("${value}" STREQUAL "")
      continue()
    elseif(property STREQUAL "MANUALLY_ADDED_DEPENDENCIES")
      add_dependencies(${twin} ${value})
    else()
      set_property(TARGET ${twin} PROPERTY ${property} "${value}")
    endif()
  endforeach()

  get_property(definitions DIRECTORY "${source_dir}" PROPERTY COMPILE_DEFINITIONS)
  target_compile_definitions(${twin} PRIVATE ${definitions})
  string(MAKE_C_IDENTIFIER "${target}_EXPORTS" export_symbol)
  get_property(own_export_symbol TARGET ${target} PROPERTY DEFINE_SYMBOL)
  if(own_export_symbol)
    set(export_symbol "${own_export_symbol}")
  endif()
  set_target_properties(${twin} PROPERTIES DEFINE_SYMBOL "${export_symbol}"
    RUNTIME_OUTPUT_DIRECTORY "${folder}" LIBRARY_OUTPUT_DIRECTORY "${folder}"
    ARCHIVE_OUTPUT_DIRECTORY "${folder}")

  _profconv_add_flags(${twin} -fmemory-profile -fno-omit-frame-pointer
                      -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls)
  target_link_options(${twin} PRIVATE -fmemory-profile LINKER:--build-id)
endfunction()

# In the list of libraries in `variable`, replaces each of `members` by its twin.
function(_profconv_name_twins variable members)
  set(result "")
  foreach(item IN LISTS ${variable})
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" library "${item}")
    set(real "${library}")
    if(TARGET "${library}")
      get_property(aliased TARGET "${library}" PROPERTY ALIASED_TARGET)
      if(aliased)
        set(real "${aliased}")
      endif()
    endif()
    if(real IN_LIST members AND item STREQUAL library)
      set(item "${real}_instrumented")
    elseif(real IN_LIST members)
      set(item "$<LINK_ONLY:${real}_instrumented>")
    endif()
    list(APPEND result "${item}")
  endforeach()
  set(${variable} "${result}" PARENT_SCOPE)
endfunction()

# Both builds need the debug info by which clang matches a profile to the source.
function(_profconv_add_flags target)
  foreach(flag -g -fdebug-info-for-profiling ${ARGN})
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}>")
  endforeach()
endfunction()

# Sets `variable` to the options that make profconv write what this project's clang reads.
function(_profconv_clang_options variable)
  set(language CXX)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    set(language C)
  endif()
  string(REGEX MATCH "^[0-9]+" release "${CMAKE_${language}_COMPILER_VERSION}")
  if(NOT CMAKE_${language}_COMPILER_ID STREQUAL "Clang" OR release LESS 17)
    message(FATAL_ERROR "profconv_memprof needs clang 17 or later, but the compiler is "
                        "${CMAKE_${language}_COMPILER}; set CMAKE_${language}_COMPILER")
  endif()
  set(${variable} "" PARENT_SCOPE)
  if(release LESS 19)
    set(${variable} --clang-version=${release} PARENT_SCOPE)
  endif()
endfunction()

# profconv_memprof(<executable> [LIBRARIES <target>...] [ARGS <argument>... | COMMAND <word>...]
#                  [WORKING_DIRECTORY <folder>] [MEMPROF_OPTIONS <text>] [DEPENDS <file>...]
#                  [OPTIONS <option>...])
function(profconv_memprof target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "WORKING_DIRECTORY;MEMPROF_OPTIONS"
                        "LIBRARIES;ARGS;COMMAND;DEPENDS;OPTIONS")
  _profconv_refuse_unknown(profconv_memprof "${arg_UNPARSED_ARGUMENTS}")
  _profconv_clang_options(clang_options)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.memprof")
  set(profile "${folder}/${target}.profdata")
  set(members ${target} ${arg_LIBRARIES})

  set(binaries "")
  foreach(member IN LISTS members)
    _profconv_add_twin(${member} "${members}" "${folder}")
    get_property(type TARGET ${member} PROPERTY TYPE)
    if(NOT type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      list(APPEND binaries ${member}_instrumented)
    endif()
  endforeach()

  if(NOT DEFINED arg_COMMAND)
    set(arg_COMMAND $<TARGET_FILE:${target}_instrumented>)
  endif()
  add_custom_command(
    OUTPUT "${folder}/trained"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${folder}/raw"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/raw"
    COMMAND "${CMAKE_COMMAND}" -E env
            "MEMPROF_OPTIONS=log_path=\"${folder}/raw/memprof.profraw\":${arg_MEMPROF_OPTIONS}"
            ${arg_COMMAND} ${arg_ARGS}
    COMMAND "${CMAKE_COMMAND}" -E touch "${folder}/trained"
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
    DEPENDS ${binaries} ${arg_DEPENDS}
    COMMENT "Training ${target}"
    VERBATIM)

  profconv_convert("${profile}" INPUTS "${folder}/raw" BINARIES ${binaries}
                   OPTIONS ${clang_options} ${arg_OPTIONS} DEPENDS "${folder}/trained")
  add_custom_target(${target}_profile DEPENDS "${profile}")

  # OBJECT_DEPENDS would reach the twins too, which share the sources; clang's own depfile does not.
  foreach(member IN LISTS members)
    add_dependencies(${member} ${target}_profile)
    _profconv_add_flags(${member} "-fmemory-profile-use=${profile}"
                        "SHELL:-Xclang \"-fdepfile-entry=${profile}\"")
  endforeach()
endfunction()
