find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(environment "PATH=path_list_prepend:$<TARGET_FILE_DIR:perfdiff>")
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  list(APPEND environment "PERFDIFF_SANITIZED=set:1")
endif()
foreach(suite test_limits.Limits test_limits.Memory test_saved_forms.SavedForms
    test_saved_forms.Locales test_control_characters.ControlCharacters)
  cmake_path(GET suite EXTENSION name)
  add_test(NAME Files${name} COMMAND Python3::Interpreter -B -m unittest ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(Files${name} PROPERTIES
    ENVIRONMENT_MODIFICATION "${environment}" SKIP_REGULAR_EXPRESSION "OK \\(skipped=")
endforeach()
