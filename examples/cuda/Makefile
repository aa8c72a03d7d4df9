# These need a GPU and a CUDA toolkit. Set CUDA_HOME if that is not in /usr/local/cuda.
CC = gwcc
FC = gwfc
NVCC = nvcc -arch=all-major
FLAGS = -O2 -acc=gpu

all: norm product reverse

norm: norm.c
	$(CC) $(FLAGS) -cudalib=cublas $< -o $@ -lm

product: product.f90
	$(FC) $(FLAGS) -cudalib=cublas $< -o $@

reverse: reverse.c reverse_kernel.o
	$(CC) $(FLAGS) -cudalib=cudart $^ -o $@ -lstdc++

reverse_kernel.o: reverse_kernel.cu
	$(NVCC) -O2 -c $< -o $@

check: all
	./norm && ./product && ./reverse
