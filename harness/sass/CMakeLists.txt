# Reading, grading and showing machine code. It needs no GPU and links no CUDA library.
lockstep_add_layer(
  sass
  USES report
  SOURCES
    align.cpp
    attributes.cpp
    compare.cpp
    containers.cpp
    differences.cpp
    elf.cpp
    elf_dump.cpp
    flow.cpp
    for_studies.cpp
    grade.cpp
    images.cpp
    json.cpp
    listing.cpp
    markdown.cpp
    names.cpp
    occupancy.cpp
    opcodes.cpp
    operations.cpp
    proof.cpp
    read.cpp
    references.cpp
    render.cpp
    source_lines.cpp
    tools.cpp
    uncompiled.cpp)
target_link_libraries(lockstep_sass PRIVATE lockstep::detail::libelf)
target_include_directories(lockstep_sass SYSTEM PRIVATE ${LIBELF_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(lockstep_sass PRIVATE ${optimised})
