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

# Sets `variable` to the target that `name` is an alias of, or else to `name`.
function(_profconv_unalias variable name)
  set(aliased "")
  if(TARGET "${name}")
    get_property(aliased TARGET "${name}" PROPERTY ALIASED_TARGET)
  endif()
  if(aliased)
    set(name "${aliased}")
  endif()
  set(${variable} "${name}" PARENT_SCOPE)
endfunction()

# Sets `variable` to what an instrumented target links in place of `name`: the twin of one of
# `members`, a copy of an interface library, through which members may be linked, or `name` itself.
function(_profconv_twin_of variable name members)
  _profconv_unalias(real "${name}")
  set(type "")
  if(TARGET "${real}")
    get_property(type TARGET "${real}" PROPERTY TYPE)
    get_property(imported TARGET "${real}" PROPERTY IMPORTED)
  endif()
  if(real IN_LIST members)
    set(name "${real}_instrumented")
  elseif(type STREQUAL "INTERFACE_LIBRARY" AND NOT imported)
    list(GET members 0 program)
    set(name "${real}_for_${program}_instrumented")
    if(NOT TARGET ${name})
      add_library(${name} INTERFACE)
      _profconv_copy_usage(${real} ${name} "${members}" INTERFACE_)
    endif()
  endif()
  set(${variable} "${name}" PARENT_SCOPE)
endfunction()

# Puts twins in place of the targets in `text`, inside generator expressions too.
function(_profconv_name_twins variable text members)
  set(result "")
  while(text MATCHES "^([^A-Za-z0-9_]*)([A-Za-z0-9_]([A-Za-z0-9_./+-]|::)*)(.*)$")
    set(before "${CMAKE_MATCH_1}")
    set(word "${CMAKE_MATCH_2}")
    set(text "${CMAKE_MATCH_4}")
    if(before MATCHES "(^|[;:,])$")
      _profconv_twin_of(word "${word}" "${members}")
    endif()
    string(APPEND result "${before}${word}")
  endwhile()
  set(${variable} "${result}${text}" PARENT_SCOPE)
endfunction()

# Copies the sources and settings of a target; with the prefix INTERFACE_, those for its users.
function(_profconv_copy_usage target twin members prefix)
  foreach(name COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS INCLUDE_DIRECTORIES
               LINK_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS PRECOMPILE_HEADERS)
    get_property(value TARGET ${target} PROPERTY ${prefix}${name})
    if(name STREQUAL "LINK_LIBRARIES")
      _profconv_name_twins(value "${value}" "${members}")
    endif()
    if(NOT "${value}" STREQUAL "")
      set_property(TARGET ${twin} PROPERTY ${prefix}${name} "${value}")
    endif()
  endforeach()

  get_property(source_dir TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(binary_dir TARGET ${target} PROPERTY BINARY_DIR)
  get_property(sources TARGET ${target} PROPERTY ${prefix}SOURCES)
  foreach(source IN LISTS sources)
    if(source MATCHES "\\$<TARGET_OBJECTS:")
      _profconv_name_twins(source "${source}" "${members}")
    elseif(NOT IS_ABSOLUTE "${source}" AND NOT source MATCHES "^\\$<")
      if(EXISTS "${source_dir}/${source}")
        set(source "${source_dir}/${source}")
      else()
        set(source "${binary_dir}/${source}")
      endif()
    endif()
    set_property(TARGET ${twin} APPEND PROPERTY ${prefix}SOURCES "${source}")
  endforeach()
endfunction()

# Sets `variable` to the flags that the folder of `target` gives to a language.
function(_profconv_folder_flags variable target language)
  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  get_directory_property(flags DIRECTORY "${folder}" DEFINITION CMAKE_${language}_FLAGS)
  get_directory_property(more DIRECTORY "${folder}" DEFINITION CMAKE_${language}_FLAGS_${type})
  set(${variable} "${flags} ${more}" PARENT_SCOPE)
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

  _profconv_copy_usage(${target} ${twin} "${members}" "")
  _profconv_copy_usage(${target} ${twin} "${members}" INTERFACE_)
  foreach(property
          C_STANDARD C_EXTENSIONS C_VISIBILITY_PRESET CXX_STANDARD CXX_EXTENSIONS
          CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN COMPILE_FLAGS LINK_FLAGS ENABLE_EXPORTS
          POSITION_INDEPENDENT_CODE INTERPROCEDURAL_OPTIMIZATION MANUALLY_ADDED_DEPENDENCIES)
    get_property(value TARGET ${target} PROPERTY ${property})
    if("${value}" STREQUAL "")
      continue()
    elseif(property STREQUAL "MANUALLY_ADDED_DEPENDENCIES")
      add_dependencies(${twin} ${value})
    else()
      set_property(TARGET ${twin} PROPERTY ${property} "${value}")
    endif()
  endforeach()

  # The twin belongs to the calling folder, and has that folder's flags already.
  foreach(language C CXX)
    _profconv_folder_flags(wanted ${target} ${language})
    _profconv_folder_flags(given ${twin} ${language})
    if(NOT wanted STREQUAL given)
      target_compile_options(${twin} BEFORE PRIVATE
                             "$<$<COMPILE_LANGUAGE:${language}>:SHELL:${wanted}>")
    endif()
  endforeach()
  get_property(source_dir TARGET ${target} PROPERTY SOURCE_DIR)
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

function(_profconv_warn_unless_optimized target)
  _profconv_folder_flags(c_flags ${target} C)
  _profconv_folder_flags(cxx_flags ${target} CXX)
  get_property(options TARGET ${target} PROPERTY COMPILE_OPTIONS)
  if(NOT CMAKE_CONFIGURATION_TYPES AND NOT "${c_flags} ${cxx_flags} ${options}" MATCHES "-O[^0]")
    message(WARNING "profconv_memprof: ${target} does not seem to be optimized, and without -O1 or "
                    "higher clang gives no hints; set CMAKE_BUILD_TYPE to Release")
  endif()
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
  _profconv_warn_unless_optimized(${target})
  set(members ${target})
  foreach(library IN LISTS arg_LIBRARIES)
    _profconv_unalias(library "${library}")
    get_property(type TARGET ${library} PROPERTY TYPE)
    if(NOT type STREQUAL "INTERFACE_LIBRARY")
      list(APPEND members ${library})
    endif()
  endforeach()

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
