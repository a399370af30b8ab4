#pragma once

#include "compiler_core/model/load.h"
#include "compiler_core/model/onnx/file_model.h"
#include "compiler_core/model/onnx/folding_budget.h"

namespace perfdiff::model::importer {

// Rewrites the file's nodes as canonical ops. Throws a ModelFault.
LoadedModel import_model(const FileModel& model, const DimensionBindings& bindings,
                         WeightBinding weights = WeightBinding::as_in_model,
                         FoldingBudget budget = {});

}  // namespace perfdiff::model::importer
