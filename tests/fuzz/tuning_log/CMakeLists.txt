# Only the reader's own files: the rest of the compiler takes minutes to build under sanitizers.
perfdiff_fuzzer(perfdiff_model nlohmann_json::nlohmann_json)
set(reader tune/log.cpp tune/log_file.cpp select/schedule_text.cpp)
list(TRANSFORM reader PREPEND "${PROJECT_SOURCE_DIR}/compiler_core/")
target_sources(fuzz_tuning_log PRIVATE ${reader})
