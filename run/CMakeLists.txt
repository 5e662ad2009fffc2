# What the program, Python and C share. It is linked into each of them, and is not installed.
rhodes_glob(sources .)
add_library(rhodes_run STATIC ${sources})
set_target_properties(rhodes_run PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Nothing here is hot, and at this level it compiles in much less time.
target_compile_options(rhodes_run PRIVATE -O1)
target_link_libraries(rhodes_run PUBLIC rhodes::rhodes)
rhodes_unity_build(rhodes_run)
rhodes_own_target(rhodes_run)
