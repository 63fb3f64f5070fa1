# Embeds the web page in profconv_core. The style sheet and scripts that page.html refers to are
# put inside it, and the result becomes two strings, to go before and after the profile's data.

function(embed_page folder generated)
  file(READ ${folder}/page.html page)
  set(sources ${folder}/page.html ${folder}/page.css)
  file(READ ${folder}/page.css style)
  string(REPLACE "<link rel=\"stylesheet\" href=\"page.css\">" "<style>\n${style}</style>"
         page "${page}")
  string(REGEX MATCHALL "[a-z]+\\.js" scripts "${page}")
  foreach(name ${scripts})
    list(APPEND sources ${folder}/${name})
    file(READ ${folder}/${name} script)
    string(REPLACE "<script src=\"${name}\">" "<script>\n${script}" page "${page}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

  set(marker "@DATA@")
  string(FIND "${page}" ${marker} head_length)
  string(LENGTH ${marker} marker_length)
  math(EXPR tail_start "${head_length} + ${marker_length}")
  string(SUBSTRING "${page}" 0 ${head_length} head)
  string(SUBSTRING "${page}" ${tail_start} -1 tail)
  foreach(part head tail)
    string(HEX "${${part}}" ${part})
    string(REGEX REPLACE "(..)" "\\\\x\\1" ${part} "${${part}}")
  endforeach()
  file(CONFIGURE OUTPUT ${generated} @ONLY CONTENT
       "const char page_head[] = \"@head@\";\nconst char page_tail[] = \"@tail@\";\n")
endfunction()

embed_page(${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_BINARY_DIR}/page_text.c)
target_sources(profconv_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_text.c)
