# Compiler settings, and the function that makes a source folder into a library.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# A contracted multiply and add rounds once where the source rounds twice, which changes bits from host to host.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wno-missing-field-initializers -Wno-psabi)
if(SFPUSIM_WERROR)
  add_compile_options(-Werror)
endif()
if(SFPUSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# sfpusim_folder(NAME [COLD] PUBLIC targets... PRIVATE targets...)
# COLD marks a folder that no element passes through: it is left unoptimised, which halves its build time.
function(sfpusim_folder name)
  cmake_parse_arguments(ARG "COLD" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${name}/*.[ch]pp)
  list(FILTER sources EXCLUDE REGEX "/(cli/main\\.cpp|kernels/harness/[^/]*)$")
  add_library(sfpusim_${name} STATIC ${sources})
  set_target_properties(sfpusim_${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(sfpusim_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(sfpusim_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  if(ARG_COLD)
    target_compile_options(sfpusim_${name} PRIVATE -O0)
  endif()
endfunction()

set_source_files_properties(arch/version.cpp PROPERTIES COMPILE_DEFINITIONS SFPUSIM_VERSION="${PROJECT_VERSION}")
