# A result as sentences and tables, in Markdown, CSV, LaTeX and JSON.
lockstep_add_layer(
  report
  USES statistics storage
  SOURCES
    answer.cpp
    findings.cpp
    latex.cpp
    listing.cpp
    rates.cpp
    summary.cpp
    tables.cpp
    text.cpp)
target_link_libraries(lockstep_report PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
