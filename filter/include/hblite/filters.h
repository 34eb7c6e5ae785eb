// hblite/filters.h: HBase's built-in filters, under HBase's names.
//
// A filter's arguments are its public members. Its private members are the state of one read.
// Constructors throw kIllegalArgument where HBase's do.
#pragma once

#include "hblite/filters/column_filters.h"
#include "hblite/filters/filter_list.h"
#include "hblite/filters/row_filters.h"
#include "hblite/filters/value_filters.h"
