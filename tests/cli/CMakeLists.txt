perfdiff_tests(report_tests FOLDERS report USES perfdiff_report perfdiff_simulation)

perfdiff_tests(command_tests FOLDERS . USES perfdiff_model nlohmann_json::nlohmann_json)
target_compile_definitions(command_tests PRIVATE
  PERFDIFF_PROGRAM="$<TARGET_FILE:perfdiff>" EXAMPLES_FOLDER="${PROJECT_SOURCE_DIR}/examples"
  DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")
add_dependencies(command_tests perfdiff perfdiff-worker)

add_subdirectory(record)
if(PERFDIFF_COMPILER)
  add_subdirectory(releases)
  add_subdirectory(ci)
  add_subdirectory(faults)
endif()
add_subdirectory(html)
add_subdirectory(files)
