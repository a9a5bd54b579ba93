find_file(
  LAGGARD_CHART_JS chart.min.js
  PATHS /usr/share/javascript/chart.js ${PROJECT_SOURCE_DIR}/node_modules/chart.js/dist
  DOC "Chart.js 3's chart.min.js, which is copied into each report"
  NO_DEFAULT_PATH)
if(NOT LAGGARD_CHART_JS)
  message(FATAL_ERROR "Chart.js was not found. Install libjs-chart.js, or run `npm ci --omit=dev` "
                      "in ${PROJECT_SOURCE_DIR}, or set LAGGARD_CHART_JS to its chart.min.js.")
endif()

file(GLOB page_files CONFIGURE_DEPENDS page/*.js page/*.css page/*.html)
add_custom_command(
  OUTPUT page_template.cpp
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${LAGGARD_CHART_JS} -DOUTPUT=page_template.cpp -P
          ${CMAKE_CURRENT_SOURCE_DIR}/EmbedPage.cmake
  DEPENDS EmbedPage.cmake ${page_files} ${LAGGARD_CHART_JS}
  VERBATIM)

laggard_library(laggard_html laggard_analysis laggard_call_tree laggard_export_common)
target_sources(laggard_html PRIVATE page_template.cpp)
target_link_libraries(laggard_html PRIVATE nlohmann_json::nlohmann_json fmt::fmt)
