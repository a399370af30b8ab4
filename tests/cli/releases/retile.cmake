# Writes ORIGINAL as PATCHED, with a register tile of one vector by one row. Each multiply-add then
# waits for the one before it, and needs two loads.
set(before "return product_heuristic(gemm_size(site), site.target);")
set(after "static_cast<void>(site); return Schedule{.vectors = 1, .rows = 1};")

file(READ "${ORIGINAL}" source)
string(FIND "${source}" "${before}" place)
if(place EQUAL -1)
  message(FATAL_ERROR "${ORIGINAL} no longer holds `${before}`. Update ${CMAKE_CURRENT_LIST_FILE}.")
endif()
string(REPLACE "${before}" "${after}" source "${source}")
file(WRITE "${PATCHED}" "${source}")
# Its definitions stand twice on purpose.
file(APPEND "${PATCHED}"
  "extern \"C\" const char* __asan_default_options() { return \"detect_odr_violation=0\"; }\n")
