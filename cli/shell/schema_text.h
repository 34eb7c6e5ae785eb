// cli/shell/schema_text.h: descriptors, from the hashes of `create` and `alter` to `describe`.
#pragma once

#include <string>
#include <vector>

#include "cli/shell/arguments.h"
#include "hblite/schema.h"

namespace hblite::shell {

// Each takes the options that it knows and leaves the rest.
void TakeFamilyOptions(OptionSet& options, FamilyDescriptor& family);
void TakeTableOptions(OptionSet& options, TableDescriptor& table);

void RemoveAttribute(TableDescriptor& table, const std::string& key);

// From SPLITS, SPLITS_FILE, or NUMREGIONS with SPLITALGO. Empty if none is given.
std::vector<std::string> TakeSplitKeys(OptionSet& options);

// "{NAME => 'f', VERSIONS => '1', ...}"
std::string DescribeFamily(const FamilyDescriptor& family);

// The table's name, then its attributes if it has any.
std::string DescribeTable(const TableDescriptor& table);

}  // namespace hblite::shell
