# It needs a KDC, so `scripts/test kerberos` runs it, and not ctest.
if(HBLITE_COMMAND AND HBLITE_KERBEROS)
  add_executable(hblite_kerberos_test kerberos_test.cc ../server/client.cc)
  target_link_libraries(hblite_kerberos_test
    PRIVATE hblite_server hblite_wire hblite_sasl GTest::gmock_main)
endif()
