// server/http/prometheus.h: the store's figures, in Prometheus's text format.
#pragma once

#include "hblite/connection.h"
#include "server/http/listener.h"

namespace hblite::server::http {

// Without `by_table` it names no table.
Response PrometheusMetrics(const Connection& store, bool by_table);

}  // namespace hblite::server::http
