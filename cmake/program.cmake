# What runs ttnn programs: python/sfpusim/program, and the two libraries that it loads from the package's folder.
# It needs no extension module, so every build has it, in build/python.

add_library(sfpusim_program MODULE api/program.cpp)
target_link_libraries(sfpusim_program PRIVATE sfpusim_report)
target_link_options(sfpusim_program PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
target_compile_options(sfpusim_program PRIVATE -O0)
set(program_libraries sfpusim_card sfpusim_program)

if(SKBUILD)
  install(TARGETS ${program_libraries} LIBRARY DESTINATION sfpusim)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/sfpusim)
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python/sfpusim python/sfpusim/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/sfpusim/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
foreach(library IN LISTS program_libraries)
  file(CREATE_LINK ../../lib${library}.so ${package}/lib${library}.so SYMBOLIC)
endforeach()
