# A library, so that it is optimized and the rules' tests can share it.
perfdiff_library(perfdiff_simulation FOLDERS simulation USES perfdiff_analyzer)

perfdiff_tests(analyzer_tests FOLDERS . USES perfdiff_simulation)
