perfdiff_python_test(CiExamples.Steps test_ci_examples
  PROPERTIES SKIP_REGULAR_EXPRESSION "No module named 'yaml'")
