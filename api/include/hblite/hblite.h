// hblite/hblite.h: everything that an app needs.
#pragma once

#include "hblite/admin.h"
#include "hblite/buffered_mutator.h"
#include "hblite/bytes.h"
#include "hblite/comparator.h"
#include "hblite/connection.h"
#include "hblite/controls.h"
#include "hblite/error.h"
#include "hblite/feed.h"
#include "hblite/filter_language.h"
#include "hblite/filters.h"
#include "hblite/scanner.h"
#include "hblite/table.h"
