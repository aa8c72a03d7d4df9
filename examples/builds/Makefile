# make CC=gwcc FC=gwfc
CFLAGS = -O2 -acc
FFLAGS = -O2 -acc

pressures: main.o gas.o total.o
	$(FC) $(FFLAGS) $^ -o $@

main.o: gas.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $< -o $@
