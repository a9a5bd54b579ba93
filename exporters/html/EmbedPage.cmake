# Joins the page's files and CHART_JS into one HTML text, and writes it to OUTPUT as C++.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)

function(join_files result)
  set(joined "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${result} "${joined}" PARENT_SCOPE)
endfunction()

# The modules become one, so their imports go and their top-level names must differ.
file(GLOB modules ${folder}/*.js)
list(REMOVE_ITEM modules ${folder}/main.js)
join_files(SCRIPT ${modules} ${folder}/main.js)
string(REGEX REPLACE "import {[^}]*} from \"[^\"]*\";\n" "" SCRIPT "${SCRIPT}")

file(GLOB styles ${folder}/*.css)
join_files(STYLE ${styles})
join_files(CHART_LIBRARY ${CHART_JS})
join_files(page ${folder}/page.html)

set(DATA ")page\", R\"page(")
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"exporters/html/page_template.hpp\"\n"
                     "const laggard::PageTemplate laggard::kPageTemplate{R\"page(${page})page\"};\n")
