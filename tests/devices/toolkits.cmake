# What cmake/cuda.cmake makes of toolkits and GPUs that cannot be used.
cmake_minimum_required(VERSION 3.25)

function(write_program name prints)
  file(WRITE ${SCRATCH}/${name} "#!/bin/sh\nprintf '${prints}\\n'\n")
  file(CHMOD ${SCRATCH}/${name} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

function(expect setting release capability status words)
  write_program(nvcc "release ${release}\\ncompute_75\\ncompute_90")
  write_program(nvidia-smi ${capability})
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env --unset=CUDAARCHS --unset=CUDACXX PATH=${SCRATCH}
            ${CMAKE_COMMAND} -DRHODES_CUDA=${setting} -P ${CMAKE_CURRENT_LIST_DIR}/../../cmake/cuda.cmake
    RESULT_VARIABLE found ERROR_VARIABLE told)
  string(REGEX REPLACE "[ \n]+" " " told "${told}")
  if(NOT found EQUAL status OR NOT told MATCHES "${words}")
    message(SEND_ERROR "CUDA ${release} and a GPU of ${capability} gave ${found}: ${told}")
  endif()
endfunction()

expect(AUTO 11.5 9.0 0 "CPU alone.*CUDA 11.5: install 12.8")
expect(ON 12.4 9.0 1 "CUDA 12.4: install 12.8")
expect(AUTO 13.0 7.0 0 "CPU alone.*sm_70")
expect(AUTO 12.8 11.0 0 "CPU alone.*sm_110")
