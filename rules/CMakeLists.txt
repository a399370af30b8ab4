perfdiff_library(perfdiff_rules FOLDERS . USES perfdiff_analyzer perfdiff_config)
