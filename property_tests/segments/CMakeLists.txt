# Segments and rows.
set(cases_per_property 30)
add_properties(segments view_test.cu)
