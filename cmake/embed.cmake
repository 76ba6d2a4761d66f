# Text files compiled into a library. This file is both the function and the script that the function runs.

if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
  list(SORT names)
  set(entries "")
  foreach(name IN LISTS names)
    file(READ ${FOLDER}/${name} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"kernels/embedded.hpp\"

std::span<const sfpusim::EmbeddedFile> sfpusim::${FUNCTION}() {
  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
")
  return()
endif()

# sfpusim_embed(TARGET FUNCTION FOLDER): FUNCTION, declared in kernels/embedded.hpp, returns the files of FOLDER.
function(sfpusim_embed target function folder)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*)
  set(output ${PROJECT_BINARY_DIR}/generated/${function}.cpp)
  # The list is a dependency too, so that removing a file rebuilds.
  file(CONFIGURE OUTPUT ${output}.list CONTENT "${files}")
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/${folder} -DFUNCTION=${function} -DOUTPUT=${output}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${files} ${output}.list ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
