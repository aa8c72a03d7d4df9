// What a device cannot run is refused at its line, with the calls that lead there.
#include <iostream>
#include <string>
#include <vector>

struct Shape {
  virtual double area() const { return 0; }
};
struct Guard {
  int *count;
  ~Guard() { --*count; }
};
struct Holder { Guard guard; };

static int checked(int i) {
  if (i < 0) throw i;  // error: throwing an exception ;; error: `checked` is called ;; error: `outer` is called
  return i;
}
static int outer(int i) { return checked(i) + 1; }

void f(Shape *shape, std::vector<int> &list, std::vector<std::vector<int>> &rows, int *a) {
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) {
    a[i] = shape->area();  // error: virtual call of `area`
    a[i] = outer(i);
    list.push_back(i);  // error: push_back`, which allocates
    new (a) int(i);  // error: this form of `new`
    Holder holder{{a}};  // error: `Holder`, which has a destructor
    Guard{a};  // error: `Guard`, which has a destructor
    std::vector<int> local(3);  // error: has a destructor
    Shape plain;  // error: virtual functions
    a[i] = rows[i][0];  // error: of vectors
    std::cout << i;  // error: unsupported
    try { a[i] = 0; } catch (...) {}  // error: catching an exception
  }
}

template <class... Terms> void add(int *a, Terms... terms) {
  auto sum = [=] { return (terms + ...); };  // error: brackets do not list
#pragma acc serial
  a[0] = sum();
}
template void add(int *, int, double);

struct Hidden {
  int value;
  template <class T = int> Hidden(T start = 1) : value(start) {}
};
struct Outer { Hidden hidden; };
struct Pair { Pair(int, int); Pair(double, double); };

void g() {
#pragma acc serial
  {
    Outer outer;  // error: default constructor of `Hidden`, which is a template
    Pair pairs[] = {{1, 2}};  // error: name is left out
  }
}
