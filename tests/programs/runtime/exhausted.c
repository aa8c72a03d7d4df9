// When device memory runs out, the message lists what holds it.
// devices: emu
// env: GANGWAY_EMU_MEMORY=16M
// stops: (?s)exhausted.c:10: out of device memory: `second`.*holds `first` \(9.0 MiB.* from .*exhausted.c:9
// result: any
static char first[9 << 20], second[9 << 20];

int main(void) {
#pragma acc enter data create(first)
#pragma acc parallel loop copyout(second)
  for (int i = 0; i < 10; i++) second[i] = i;
}
