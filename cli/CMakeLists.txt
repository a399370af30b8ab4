perfdiff_library(perfdiff_report FOLDERS report report/html USES perfdiff_rules)

file(GLOB html_assets CONFIGURE_DEPENDS report/html/assets/*)
add_custom_command(OUTPUT html_assets.cpp
  COMMAND "${CMAKE_COMMAND}" -DOUTPUT=html_assets.cpp
    -P "${CMAKE_CURRENT_SOURCE_DIR}/report/html/embed.cmake"
  DEPENDS report/html/embed.cmake ${html_assets})
target_sources(perfdiff_report PRIVATE html_assets.cpp)
# Lint reads each target as one file without building, when this one does not exist yet.
set_source_files_properties(html_assets.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A library, so that perfdiff-gui reads flags, stores and profiles as the other commands do.
perfdiff_library(perfdiff_commands
  FOLDERS . gate
  USES perfdiff_report perfdiff_import perfdiff_measure perfdiff_record perfdiff_store perfdiff_model
    Boost::program_options)
perfdiff_program(perfdiff FOLDERS main USES perfdiff_commands)
if(TARGET perfdiff_inject)
  add_dependencies(perfdiff perfdiff_inject)
endif()

perfdiff_program(write_manual FOLDERS manual USES perfdiff_commands)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(manual "${PROJECT_BINARY_DIR}/manual")
file(MAKE_DIRECTORY "${manual}")
add_custom_command(OUTPUT "${manual}/perfdiff.1"
  COMMAND write_manual DEPENDS write_manual WORKING_DIRECTORY "${manual}" VERBATIM)
add_custom_target(manual ALL DEPENDS "${manual}/perfdiff.1")
