#include "compiler_core/dump.h"

#include <fmt/format.h>

#include <set>

#include "compiler_core/codegen/machine_code.h"
#include "compiler_core/model/error.h"
#include "compiler_core/model/whole_file.h"

namespace perfdiff::compiler {

void Dump::write(const std::string& file, const std::function<std::string()>& text) const {
  if (!folder_) return;
  const std::filesystem::path path = *folder_ / file;
  if (const std::error_code error = write_whole_file(path, text())) {
    throw InputError(fmt::format("dump: cannot write {}: {}; name a folder that you can write to",
                                 path.string(), error.message()));
  }
}

void Dump::write_kernels(const std::vector<LoweredOp>& ops, const KernelSet& kernels,
                         const Target& target) const {
  if (!folder_) return;
  std::string index;
  std::set<std::string> written;
  auto next_key = kernels.keys.begin();
  for (const auto& [record, stages, input_storages] : ops) {
    index += fmt::format("{}: {}, {} schedule: {}\n", record.name, record.implementation,
                         record.schedule_source, record.schedule);
    for (const RejectedImplementation& rival : record.rejected) {
      index += fmt::format("    not {}: {}\n", rival.implementation, rival.reason);
    }
    for (const Stage& stage : stages) {
      if (stage.library) continue;
      const std::string& key = *next_key++;
      index += fmt::format("    {} {}\n", stage.role == StageRole::pack ? "once:" : "runs:", key);
      if (!written.insert(key).second) continue;
      const auto code = [&](CodeForm form) {
        return generate_code(stage.function, key, target, form);
      };
      write("6-loops/" + key + ".txt", [&] { return loop::function_text(stage.function); });
      write("7-llvm/" + key + ".ll", [&] { return code(CodeForm::llvm_ir); });
      write("8-assembly/" + key + (target.gpu ? ".ptx" : ".s"),
            [&] { return code(CodeForm::assembly); });
    }
  }
  write("5-selected.txt", [&] { return index; });
}

}  // namespace perfdiff::compiler
