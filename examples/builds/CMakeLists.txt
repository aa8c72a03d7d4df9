# CC=gwcc FC=gwfc cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(pressures C Fortran)
find_package(OpenACC REQUIRED)

add_library(gas STATIC gas.f90)
target_link_libraries(gas PUBLIC OpenACC::OpenACC_Fortran)

add_library(total SHARED total.c)
target_link_libraries(total PRIVATE OpenACC::OpenACC_C)

add_executable(pressures main.f90)
target_link_libraries(pressures PRIVATE gas total)
