layer(counter_channel channel USES system)
layer(counters cpu_claim event_plan formula group_metrics helper likwid papi
      USES counter_channel fmt::fmt ${CMAKE_DL_LIBS})
optional_headers(counters PAPI papi.h perfmon/pfmlib.h)
optional_headers(counters LIKWID likwid.h)
