#pragma once

#include <span>
#include <vector>

// Each needs at least one value.
namespace perfdiff::stats {

double mean(std::span<const double> values);

double median(std::vector<double> values);

// The mean of the middle half. It ignores spikes as a median does, and wastes less of the data.
double midmean(std::vector<double> values);

}  // namespace perfdiff::stats
