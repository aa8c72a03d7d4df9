// Copies, references and temporaries mean on the device what they mean on the host.
// flags: -std=c++11
// parallel: all
#include <cstdio>

struct Vec {
  double x, y;
  Vec(double x = 0, double y = 0) : x(x), y(y) {}
  Vec operator-() const { return Vec(-x, -y); }
  double &operator[](int i) { return i ? y : x; }
  Vec &operator*=(double s) { x *= s; y *= s; return *this; }
};
struct First {
  int a = 1;
  int get() const { return a; }
  void set(int value) { a = value; }
};
struct Second { double z = 5; };
struct Both : First, Second {
  int a = 2;
  Both() { First::a = 3; }
};
struct Bound {
  int &to;
  Bound(int &to) : to(to) {}
  void increase() { to++; }
};
struct Counted {
  int copies;
  Counted(int copies) : copies(copies) {}
  Counted(const Counted &other) : copies(other.copies + 100) {}
};

static int through_pointer(Second *second) { return second ? second->z : -1; }
static int sliced(First first) { first.set(first.get() + 1); return first.a; }
static Vec doubled(Vec v) { v *= 2; return v; }
static int next(int &k) { return k++; }
static const int &smaller(const int &a, const int &b) { return a < b ? a : b; }

enum { CASES = 8, MOST = 24 };

static int compute(int i, double *first) {
  double *out = first;
  Vec v(1, 2), w = v, row[3] = {Vec(1), {2, 3}};
  doubled(v), (-v) *= 3, w[1] = 7;
  *out++ = v[i & 1], *out++ = w.y, *out++ = row[0].x + row[1].y + row[2].x;
  const Vec &copy = Vec(v);
  v = Vec(v.y, v.x);
  *out++ = copy.x, *out++ = v.x - v.y;

  Both both;
  *out++ = both.get() + 10 * both.a + 100 * sliced(both), *out++ = through_pointer(&both) + through_pointer(nullptr);
  First part = both, &base = both;
  part.set(9);
  *out++ = both.get();
  base = part;
  *out++ = both.get() + 10 * both.a;

  int k = i, list[] = {k, next(k), next(k), k};
  *out++ = list[0] + 10 * list[1] + 100 * list[2] + 1000 * list[3], *out++ = smaller(i, 3) + smaller(k + 1, 2);
  Bound{k}.increase();
  (i > 2 ? k : list[0]) = 50;
  *out++ = k + list[0];
  Counted original(1), second = original, many[] = {original};
  *out++ = second.copies + many[0].copies;

  auto before = [k] { return k; };
  auto step = [&k] { return k++; };
  *out++ = step(), *out++ = before(), *out++ = k;
  Both *made = new Both;
  Vec *many_made = new Vec[i + 1];
  int *number = new int(i);
  *out++ = made->get() + made->z + many_made[i].y + *number;
  delete made, delete[] many_made, delete number;
  float real = 1.5f;
  *out++ = reinterpret_cast<unsigned char &>(real) + (i > 1) + !i;
  return out - first;
}

int main() {
  double got[CASES][MOST], wanted[MOST];
#pragma acc parallel loop
  for (int i = 0; i < CASES; i++) compute(i, got[i]);
  for (int i = 0; i < CASES; i++)
    for (int k = 0, count = compute(i, wanted); k < count; k++)
      if (got[i][k] != wanted[k]) return std::printf("case %d, value %d: %g, not %g\n", i, k, got[i][k], wanted[k]), 1;
  std::puts("PASS");
}
