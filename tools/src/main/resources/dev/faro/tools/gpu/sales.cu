// Partitions and sums two columns of 64-bit integers. No key is zero, which marks a free slot.

typedef unsigned long long u64;

__device__ u64 mix(u64 x) {
  x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15ULL;
  return x ^ (x >> 29);
}

#define EACH(i, n) \
  for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

extern "C" __global__ void count_rows(const u64* keys, u64 rows, u64 partitions, u64* counts) {
  EACH(row, rows) { atomicAdd(&counts[mix(keys[row]) % partitions], 1ULL); }
}

// Partition p gets counts[p] keys and then as many amounts, from word starts[p] of the output.
extern "C" __global__ void scatter_rows(const u64* keys, const u64* amounts, u64 rows,
                                        u64 partitions, const u64* counts, const u64* starts,
                                        u64* filled, u64* output) {
  EACH(row, rows) {
    u64 p = mix(keys[row]) % partitions;
    u64 place = starts[p] + atomicAdd(&filled[p], 1ULL);
    output[place] = keys[row];
    output[place + counts[p]] = amounts[row];
  }
}

// A slot of the table is a key, a count and a sum. There are more slots than keys.
extern "C" __global__ void sum_rows(const u64* block, u64 rows, u64* table, u64 slots) {
  EACH(row, rows) {
    u64 key = block[row];
    for (u64 slot = (mix(key) >> 32) % slots;; slot = (slot + 1) % slots) {
      u64 found = atomicCAS(&table[3 * slot], 0ULL, key);
      if (found == 0 || found == key) {
        atomicAdd(&table[3 * slot + 1], 1ULL);
        atomicAdd(&table[3 * slot + 2], block[rows + row]);
        break;
      }
    }
  }
}
