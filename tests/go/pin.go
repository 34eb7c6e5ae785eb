// Package pin holds the release of gohbase whose tests scripts/suites/gohbase runs.
package pin

import _ "github.com/tsuna/gohbase" // Keeps it in go.mod.
