find_package(CLI11 2.1 REQUIRED)

add_executable(rhodes_program
  catalogue.cpp columns.cpp compare.cpp fit.cpp grid_set_up.cpp info.cpp main.cpp run.cpp set_up.cpp
  specifications.cpp sweep.cpp)
set_target_properties(rhodes_program PROPERTIES OUTPUT_NAME rhodes)
target_link_libraries(rhodes_program PRIVATE rhodes::rhodes CLI11::CLI11)
rhodes_own_target(rhodes_program)
install(TARGETS rhodes_program)
