! Each intrinsic gives in a kernel what it gives on the host, where gfortran compiles the same procedure.
! parallel: all
module intrinsic_cases
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, wp => real64
  implicit none
  integer, parameter :: most = 400
  type results
    integer :: count = 0
    real(wp) :: values(most) = 0
  end type
  interface note
    module procedure note_reals, note_integers, note_logicals
  end interface
contains
  pure subroutine note_reals(r, values)
    type(results), intent(inout) :: r
    real(wp), intent(in) :: values(:)
    r%values(r%count + 1:r%count + size(values)) = values
    r%count = r%count + size(values)
  end subroutine

  pure subroutine note_integers(r, values)
    type(results), intent(inout) :: r
    integer, intent(in) :: values(:)
    call note(r, real(values, wp))
  end subroutine

  pure subroutine note_logicals(r, values)
    type(results), intent(inout) :: r
    logical, intent(in) :: values(:)
    call note(r, merge(1, 0, values))
  end subroutine

  pure subroutine numbers(r, k, x)
    type(results), intent(inout) :: r
    integer, intent(in) :: k
    real(wp), intent(in) :: x
    complex(wp) :: z
    z = cmplx(x, k, wp)
    call note(r, [mod(k, 3), mod(k, -3), modulo(k, 3), modulo(k, -3), sign(4, k), dim(k, 1), k / 2, abs(k), 2**k, k**3])
    call note(r, [nint(x), int(x), floor(x), ceiling(x), exponent(x), max(k, -1, 2), min(k, 0), (-1)**k])
    call note(r, [mod(x, 2.0_wp), modulo(x, -2.0_wp), sign(3.0_wp, x), anint(x), aint(x), x**k, abs(x)**0.3_wp, fraction(x)])
    call note(r, [atan2(x, 2.0_wp), hypot(x, 3.0_wp), erf(x), gamma(abs(x)), scale(x, k), spacing(x) * 1e15_wp, tanh(x)])
    call note(r, [abs(z), aimag(conjg(z) * z**2), real(exp(z) / z), aimag(sqrt(z)), z%re, real(real(x, 4), wp)])
  end subroutine

  pure subroutine bits(r, k, x)
    type(results), intent(inout) :: r
    integer, intent(in) :: k
    real(wp), intent(in) :: x
    integer :: moved, halves(2)
    moved = 255
    call mvbits(k, 1, 3, moved, 2)
    call note(r, [iand(k, 6), ior(k, 8), ieor(k, 5), not(k), ishft(k, 3), ishft(k, -3), shifta(k, 1), ishftc(k, -2, 5)])
    call note(r, [ibits(k, 1, 4), ibset(k, 30), ibclr(k, 0), popcnt(k), leadz(k), trailz(k), moved, int(ishft(int(k, int8), -1))])
    call note(r, [btest(k, 2), bgt(k, 3)])
    halves = transfer(x, halves)
    call note(r, [halves, transfer(k * 2_int64**31, 1), int(transfer(k, [0_int16])), transfer(real(x), 1), transfer('abcd', k)])
    call note(r, [transfer(halves, x), aimag(transfer([x, 2 * x], (0.0_wp, 0.0_wp)))])
  end subroutine

  pure subroutine arrays(r, k, x)
    type(results), intent(inout) :: r
    integer, intent(in) :: k
    real(wp), intent(in) :: x
    integer :: m(0:2, 4), i
    real(wp) :: v(3), none(0)
    m = reshape([(modulo(i * k + i**2, 7), i = 1, 12)], shape(m))
    v = [x, 1 - x, x * x]
    call note(r, [sum(m), sum(m, dim=1), sum(m, 2, m > 2), product(m(:, 1) + 1), maxval(m, mask=m < 5), minval(m, 2)])
    call note(r, [maxloc(m), minloc(m, 1), maxloc(m(1, :), 1, back=.true.), findloc(m, 3), minloc(m, mask=m > 9)])
    call note(r, [count(m > 3), count(m == 1, 2), lbound(m), ubound(m, 1), size(m(:, ::3)), lbound(m(1:, 2))])
    call note(r, [any(m == 6), all(m < 6, 1), parity(m > 1)])
    call note(r, [dot_product(v, m(:, 2)), matmul(v, m), norm2(v), sum(matmul(transpose(m), m) * x), maxval(none)])
    call note(r, [cshift(m(0, :), k), eoshift(m(:, 4), 1, 9), reshape(spread(m(:, 1), 1, 2), [6]), sum(cshift(m, 1, 2) * m)])
  end subroutine

  pure subroutine texts(r, k)
    type(results), intent(inout) :: r
    integer, intent(in) :: k
    character(8) :: word
    character(3), parameter :: names(2) = ['ice', 'fog']
    word = ' ' // names(1 + modulo(k, 2)) // achar(100 + k)
    call note(r, [len_trim(word), index(word, 'e'), scan(word, 'og', back=.true.), verify(word, ' ic'), ichar(word(5:5))])
    word(2:) = word(:4)
    call note(r, [adjustl(word) == 'ice', word < '  g', trim(adjustr(word)) == repeat(' ', 5) // 'fog'])
    select case (word(3:5))
    case ('a':'g')
      call note(r, [1])
    case default
      call note(r, [2])
    end select
  end subroutine

  pure subroutine all_cases(r, k)
    type(results), intent(out) :: r
    integer, intent(in) :: k
    call numbers(r, k, k * 0.75_wp + 0.25_wp)
    call bits(r, k, k * 0.3_wp)
    call arrays(r, k, k * 0.3_wp)
    call texts(r, k)
  end subroutine
end module

program intrinsics
  use intrinsic_cases
  implicit none
  type(results) :: found(-7:7), expected
  integer :: k, i
  !$acc parallel loop copyout(found)
  do k = -7, 7
    call all_cases(found(k), k)
  end do
  do k = -7, 7
    call all_cases(expected, k)
    if (found(k)%count /= expected%count) error stop 'count'
    do i = 1, expected%count
      if (abs(found(k)%values(i) - expected%values(i)) <= 1e-13_wp * abs(expected%values(i))) cycle
      print *, k, i, found(k)%values(i), expected%values(i)
      error stop 'value'
    end do
  end do
  print '(a)', 'PASS'
end program
