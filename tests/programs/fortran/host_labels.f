C     Labels, shared loop ends, included directives and text past column 72 survive the rewriting of fixed form.
! flags: -std=legacy -Wunused-label -Werror
      PROGRAM LABELS                                                    LAB00010
      PARAMETER (N = 6)
      INTEGER A(N,N), A VERY LONG NAME THAT NEEDS A CONTINUATION(N)
      DATA A /36*0/
      DO 10 J = 1, N
      IF (J .EQ. 2) GO TO 10
c$acc parallel loop                                                     LAB00020
*$acc& copy(A)
      DO 10 I = 1, N
      IF (I .EQ. 3) GO TO 10
      A(I,J) = I
   10 CONTINUE                                                          LAB00030
      IF (SUM(A) .NE. 5 * 18) STOP 1

      K = 0
!$ACC KERNELS
   20 DO 30 I = 1, N
   30 A(I,2) = A(I,2) + 1
!$ACC END KERNELS
      K = K + 1
      IF (K .LT. 3) GO TO 20
      IF (SUM(A(:,2)) .NE. 3 * N) STOP 2

      INCLUDE 'parts/host_labels.inc'
      IF (K .NE. 21) STOP 3
      PRINT '(A)', 'PASS'
      END
