# Other programs' result files, and published tables.
lockstep_add_layer(
  compare
  USES report
  SOURCES
    against.cpp
    cells.cpp
    columns.cpp
    comparison.cpp
    comparison_table.cpp
    figure_layout.cpp
    figure_table.cpp
    google_format.cpp
    markup_tables.cpp
    measured.cpp
    names.cpp
    nvbench_format.cpp
    outcome.cpp
    published.cpp
    quantities.cpp
    readers.cpp
    rederive.cpp
    row_matcher.cpp
    text_tables.cpp
    timings.cpp
    wanted_rows.cpp)
