perfdiff_library(perfdiff_analyzer FOLDERS . align stats USES perfdiff_profile Boost::headers)
