# `cmake --install`, find_package(sfpusim) and the CPack archive.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)

option(SFPUSIM_BUNDLE "Install private copies of the shared libraries that sfpusim needs" ON)

set(installed sfpusim sfpusim_card sfpusim_library sfpusim_tosa)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sfpusim)

set_target_properties(sfpusim PROPERTIES EXPORT_NAME command)
set_target_properties(sfpusim_library PROPERTIES EXPORT_NAME sfpusim)
set_target_properties(sfpusim_card PROPERTIES EXPORT_NAME card)
set_target_properties(sfpusim_tosa PROPERTIES EXPORT_NAME tosa)
install(TARGETS ${installed} EXPORT sfpusim RUNTIME_DEPENDENCY_SET needed INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY api/sfpusim TYPE INCLUDE)
install(DIRECTORY kernels/harness DESTINATION ${CMAKE_INSTALL_DATADIR}/sfpusim)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md LICENSE NOTICE TYPE DOC)

# The part of the Python package that runs ttnn programs, where the command looks for it.
set(python_dir share/sfpusim/python/sfpusim)
install(TARGETS sfpusim_program RUNTIME_DEPENDENCY_SET needed LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
list(APPEND installed sfpusim_program)
install(DIRECTORY python/sfpusim/program DESTINATION ${python_dir} PATTERN __pycache__ EXCLUDE)
install(FILES python/sfpusim/errors.py DESTINATION ${python_dir})
foreach(library IN LISTS program_libraries)
  set(link ${PROJECT_BINARY_DIR}/CMakeFiles/lib${library}.so)
  file(CREATE_LINK ../../../../${CMAKE_INSTALL_LIBDIR}/lib${library}.so ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION ${python_dir})
endforeach()

if(SFPUSIM_BUNDLE)
  install(RUNTIME_DEPENDENCY_SET needed
          PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.)"
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/sfpusim)
  set_target_properties(${installed} PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}/sfpusim")
  foreach(target IN LISTS installed)
    # RPATH, unlike RUNPATH, also serves the libraries that the bundled ones need.
    target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  endforeach()
endif()

install(EXPORT sfpusim NAMESPACE sfpusim:: FILE sfpusimConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(sfpusimConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/sfpusimConfigVersion.cmake DESTINATION ${package_dir})

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME sfpusim-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
include(CPack)
