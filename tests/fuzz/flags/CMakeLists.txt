# Only these two files, since all of the commands take minutes to build under the sanitizers.
perfdiff_fuzzer(perfdiff_model Boost::program_options)
target_sources(fuzz_flags PRIVATE ../../../cli/command.cpp ../../../cli/flags.cpp)
