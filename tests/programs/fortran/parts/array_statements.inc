a = a + 1
a(2:n) = a(1:n - 1)
a(n:1:-1) = a
a = a - a(3)
g(:, 1) = a(1:2 * m:2)
g(2:m - 1, 2:) = g(1:m - 2, :m - 1) + g(3:, 2:)
g = transpose(g)
p = a(2:n / 2 + 1) * 2
a(order) = a(1:m)
where (g > 20)
  g = g - 20
elsewhere (g < 0)
  g = -g
elsewhere
  g = g + maxval(g)
end where
forall (i = 1:m, j = 1:m, i /= j) g(i, j) = g(j, i) + i
cells%heat = cells%heat + a(:m)
cells(2:)%wind(2) = cells(:m - 1)%wind(1) + cshift(order(2:), 2)
total = sum(g * g, mask=g > 3) + count(a > 0)
a(:m) = a(:m) + sum(g, dim=2) + matmul(g, order) + total
