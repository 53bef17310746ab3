// Writes and checks words that depend on their place in the whole data set.

typedef unsigned long long u64;

__device__ u64 word_at(u64 index) {
  u64 x = (index + 1) * 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  return x ^ (x >> 27);
}

#define EACH(i, n) \
  for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

extern "C" __global__ void fill(u64* words, u64 count, u64 first) {
  EACH(i, count) { words[i] = word_at(first + i); }
}

// The table has an address and a first index for each block. A block has 2^shift words.
extern "C" __global__ void verify(const u64* table, u64 blocks, u64 shift, u64* wrong) {
  EACH(i, blocks << shift) {
    const u64* entry = table + 2 * (i >> shift);
    u64 word = i & ((1ULL << shift) - 1);
    if (((const u64*)entry[0])[word] != word_at(entry[1] + word)) {
      atomicAdd(wrong, 1ULL);
    }
  }
}
