# How the tests start Open MPI: with more ranks than cores, on this host alone, perhaps in a container.
set(rhodes_mpirun ${MPIEXEC_EXECUTABLE} --oversubscribe --allow-run-as-root --bind-to none
    --mca pml ob1 --mca btl self,vader)
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE rhodes_mpirun_version ERROR_QUIET)
# Version 5 refuses these.
if(rhodes_mpirun_version MATCHES "\\) [1-4]\\.")
  list(APPEND rhodes_mpirun --quiet --mca oob_tcp_if_include lo)
endif()
