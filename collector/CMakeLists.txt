
perfdiff_library(perfdiff_profile FOLDERS profile USES nlohmann_json::nlohmann_json)
perfdiff_library(perfdiff_config FOLDERS config USES perfdiff_model Boost::program_options)
perfdiff_library(perfdiff_store
  FOLDERS store
  USES perfdiff_profile perfdiff_model
  USES_PRIVATELY SQLite::SQLite3 ZLIB::ZLIB)
perfdiff_library(perfdiff_protocol FOLDERS protocol USES perfdiff_profile)
perfdiff_library(perfdiff_probes FOLDERS probes USES perfdiff_profile USES_PRIVATELY ${PFM_LIBRARY})
perfdiff_library(perfdiff_measure
  FOLDERS measure
  USES perfdiff_profile perfdiff_config
  USES_PRIVATELY perfdiff_protocol)

perfdiff_library(perfdiff_worker
  FOLDERS worker
  USES perfdiff_compiler perfdiff_config perfdiff_probes perfdiff_protocol)
perfdiff_program(perfdiff-worker FOLDERS worker/main USES perfdiff_worker)
