foreach(suite Files InBrowser)
  perfdiff_python_test(HtmlReport.${suite} test_html.${suite})
endforeach()
