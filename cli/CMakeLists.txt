perfdiff_library(perfdiff_report FOLDERS report USES perfdiff_rules)

perfdiff_program(perfdiff
  FOLDERS .
  USES perfdiff_report perfdiff_measure perfdiff_store perfdiff_model Boost::program_options)
