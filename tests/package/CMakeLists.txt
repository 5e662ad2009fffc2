# A user's project. scripts/packages copies it out of the checkout, with an example as mine.cu.
cmake_minimum_required(VERSION 3.25)
project(mine LANGUAGES CXX)

if(RHODES_URL)
  include(FetchContent)
  FetchContent_Declare(rhodes GIT_REPOSITORY ${RHODES_URL} GIT_TAG main)
  FetchContent_MakeAvailable(rhodes)
else()
  find_package(rhodes REQUIRED)
endif()

if(rhodes_WITH_CUDA)
  enable_language(CUDA)
else()
  set_source_files_properties(mine.cu PROPERTIES LANGUAGE CXX)
endif()
add_executable(mine mine.cu)
target_link_libraries(mine PRIVATE rhodes::rhodes)
