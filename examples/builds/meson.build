# CC=gwcc FC=gwfc meson setup build && meson compile -C build
project('pressures', 'c', 'fortran')
add_project_arguments('-acc', language: ['c', 'fortran'])

gas = static_library('gas', 'gas.f90')
total = shared_library('total', 'total.c')
executable('pressures', 'main.f90', link_with: [gas, total])
