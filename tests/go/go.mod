module hblite/tests/go

// Up to this version, `go mod tidy` keeps the sums that a dependency's own tests need.
go 1.15

require github.com/tsuna/gohbase v0.0.0-20201125011725-348991136365
