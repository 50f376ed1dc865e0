# The tests of a driver that was left out of the build are skipped.
get_property(drivers GLOBAL PROPERTY WEIR_DRIVERS)
set_property(SOURCE support/postgres_server.c database/every_driver_test.c database/server_test.c database/flows.c
             APPEND PROPERTY COMPILE_DEFINITIONS ${drivers})
