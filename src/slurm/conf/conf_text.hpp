#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/result.hpp"

// The syntax that slurm.conf and gres.conf share.
namespace sjoule {

using ConfFields = std::map<std::string, std::string>;  // Its keys are in lower case.

// Without comments, and with continued lines joined.
std::vector<std::string> logical_lines(std::string_view text);

// Of one such line.
ConfFields parse_conf_fields(std::string line);

// The lines that hold for a node: those with its name in NodeName, or DEFAULT, and those with no NodeName.
std::vector<ConfFields> lines_for_node(std::string_view text, const std::string& node);

// Beside that slurm.conf, in the usual place, or in a configless node's cache; empty if it is nowhere.
std::string find_conf(const std::string& name, const std::string& slurm_conf);

// With its Include lines replaced by the files that they name.
Result<std::string> read_conf(const std::string& path);

}  // namespace sjoule
