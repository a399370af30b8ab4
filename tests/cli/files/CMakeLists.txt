foreach(suite test_limits.Limits test_limits.Memory test_limits.HugeJson
    test_saved_forms.SavedForms test_saved_forms.Locales test_control_characters.ControlCharacters)
  cmake_path(GET suite EXTENSION name)
  perfdiff_python_test(Files${name} ${suite})
endforeach()
