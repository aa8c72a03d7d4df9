// Value types, members, bases, references and namespaces in device code.
// flags: -Wall -Wextra -Werror
// parallel: all
#include <cstdio>

#define CHECK(test) if (!(test)) return std::printf("line %d: %s\n", __LINE__, #test), 1
constexpr int N = 300;

namespace geometry {
struct Vec {
  double x = 1, y, z;
  Vec() : y(2) { z = x + y; }
  Vec(double x, double y, double z = 9) : x(x), y(y), z(z) {}
  explicit Vec(double all) : Vec(all, all, all) {}
  Vec &operator+=(const Vec &other) {
    x += other.x, y += other.y, z += other.z;
    return *this;
  }
  Vec &halve() { return x /= 2, y /= 2, z /= 2, *this; }
  friend Vec operator+(Vec a, const Vec &b) { return a += b; }
  Vec operator*(double s) const { return {x * s, y * s, z * s}; }
  explicit operator double() const { return x + y + z; }
  static constexpr int dimensions = 3;
};
struct Box { Vec low; int id = 7; int twice = 2 * id; };
constexpr Box *no_box = nullptr;
double scale = 4;
enum class Side : char { left = -1, right = 1 };
}  // namespace geometry
using geometry::Vec;

static int value_types() {
  Vec points[N];
  double sums[N];
#pragma acc parallel loop copyout(points, sums)
  for (int i = 0; i < N; i++) {
    Vec a, b(i, 1), row[2];
    geometry::Box box{Vec(1), i}, plain;
    (a += b) += row[1];
    points[i] = a + Vec(2) * geometry::scale;
    Vec(b).halve();
    auto side = i % 2 ? geometry::Side::left : geometry::Side::right;
    sums[i] = double(b) + box.twice + plain.twice + plain.low.z + Vec::dimensions + static_cast<int>(side) + !geometry::no_box;
  }
  for (int i = 0; i < N; i++) {
    CHECK(points[i].x == i + 10 && points[i].y == 13 && points[i].z == 23);
    CHECK(sums[i] == i + 10 + 2 * i + 14 + 3 + 3 + (i % 2 ? -1 : 1) + 1);
  }
  return 0;
}

static void split(int value, int &tens, int &ones, int base = 10) { tens = value / base, ones = value % base; }
static int &larger(int &a, int &b) { return a < b ? b : a; }
static int plus_one(const int &value) { return value + 1; }
struct Two { int a, b; };
struct Counter {
  int count;
  int get() const { return count; }
};

static int references(int (&out)[N], const int &offset) {
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    int tens, ones, &cell = out[i];
    split(i, tens, ones);
    larger(tens, ones) += 100;
    Counter counter{i};
    const int &before = counter.get();
    counter.count = 0;
    if (int sum = tens + ones; sum > 0) cell = sum + plus_one(N) + before + offset;
    ++ ++cell;
    auto [first, second] = Two{3, 4};
    cell += first * second;
  }
  for (int i = 0; i < N; i++) CHECK(out[i] == i / 10 + i % 10 + 100 + N + 1 + i + offset + 2 + 12);
  return 0;
}

class Storage {
protected:
  double *cells;
  int count;
  explicit Storage(int count) : cells(new double[count]()), count(count) {}
  double &at(int i) {
    if (i >= count) i = count - 1;
    return cells[i];
  }

public:
  virtual ~Storage() { delete[] cells; }
};

template <class Derived> struct Doubling {
  double doubled(int i) { return 2 * static_cast<Derived *>(this)->value(i); }
};

// Its first member lies in the padding at the end of its base.
class Ramp : public Storage, public Doubling<Ramp> {
  int slope;

public:
  Ramp(int count, int slope) : Storage(count), slope(slope) {
#pragma acc enter data copyin(this, cells[0:count])
  }
  ~Ramp() {
#pragma acc exit data delete(cells[0:count], this)
  }
  double value(int i) const { return slope * i; }
  double total() {
    double sum = 0;
#pragma acc parallel loop default(present)
    for (int i = 0; i < count; i++) at(i) = doubled(i);
#pragma acc kernels
    for (int i = 0; i < count; i++) sum += this->cells[i];
    return sum;
  }
};

int main() {
  int out[N], evens = 0, odds = 0;
#pragma acc parallel loop copy(evens, odds)
  for (int i = 0; i < N; i++) {
#pragma acc atomic
    (i % 2 ? odds : evens) += 2 - i % 2;
  }
  CHECK(evens == N && odds == N / 2);
  if (value_types() || references(out, 5)) return 1;
  CHECK(Ramp(N, 3).total() == 3 * N * (N - 1));
  std::puts("PASS");
}
