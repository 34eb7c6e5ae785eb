// master/descriptor_checks.h: what a table descriptor must pass before it is stored.
#pragma once

#include "hblite/schema.h"

namespace hblite::master {

// Returns the descriptor as it will read back: name in its short form, families sorted, fields and
// attributes in step. Throws what HBase would, or kUnsupported.
TableDescriptor CheckDescriptor(const TableDescriptor& given, const Attributes& configuration);

}  // namespace hblite::master
