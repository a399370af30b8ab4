set(stage "${CMAKE_CURRENT_BINARY_DIR}/stage")
if(CUDAToolkit_FOUND)
  set(nvtx_program "$<TARGET_FILE:annotated>")
endif()

function(docs_test name case page)
  perfdiff_python_test(Docs.${name} ${case} PROPERTIES ${ARGN}
    ENVIRONMENT "STAGE=set:${stage}" "PAGE=set:${page}" "NVTX_PROGRAM=set:${nvtx_program}"
      "PERFDIFF=set:$<TARGET_FILE:perfdiff>")
endfunction()

docs_test(Text test_text "")
docs_test(Stage test_samples.Stage "" FIXTURES_SETUP docs_stage)
docs_test(ThatNeedOtherTools test_samples.ThatNeedOtherTools "" FIXTURES_REQUIRED docs_stage)

execute_process(COMMAND "${Python3_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/pages.py"
  OUTPUT_VARIABLE pages COMMAND_ERROR_IS_FATAL ANY)
foreach(page IN LISTS pages)
  docs_test(${page} test_samples.OfOnePage ${page} FIXTURES_REQUIRED docs_stage)
endforeach()
