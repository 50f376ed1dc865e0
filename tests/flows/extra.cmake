# These make thousands of tiny files, and syncing each to a disk would take most of their time.
if(IS_DIRECTORY /dev/shm)
  set_property(TEST random_flows_test fault_sweep_test cases_test APPEND PROPERTY ENVIRONMENT TMPDIR=/dev/shm)
endif()
