perfdiff_fuzzer(perfdiff_import perfdiff_rules)
# The rest of their library parses nothing, and is slow to build under the sanitizers.
target_sources(fuzz_json_profiles PRIVATE
  ../../../cli/report/profile_file.cpp ../../../cli/report/shown_profile.cpp)
