// The GPU operators. After a change, run scripts/support/build-kernels to rewrite operators.ptx.
// src/operators/on_gpu.rs launches them, and has the same four constants.

constexpr unsigned THREADS = 256;
// Each thread has this many loads in flight before its first store, which hides their latency.
constexpr unsigned ITEMS = 8;
constexpr unsigned TILE = 32;
constexpr unsigned TILE_ROWS = 8;

// Transposes a batch of rows x columns matrices. A tile goes through shared memory, so that both
// the reads and the writes run along rows.
template <typename T>
__device__ void transpose(const T* __restrict__ in, T* __restrict__ out, unsigned rows, unsigned columns) {
  // The extra column puts the elements of a tile's column in different banks.
  __shared__ T tile[TILE][TILE + 1];
  const unsigned across = (columns + TILE - 1) / TILE, down = (rows + TILE - 1) / TILE;
  const unsigned strip = blockIdx.x / across, matrix = strip / down;
  const unsigned first_column = (blockIdx.x - strip * across) * TILE, first_row = (strip - matrix * down) * TILE;
  const unsigned start = matrix * rows * columns;
#pragma unroll
  for (unsigned step = 0; step < TILE; step += TILE_ROWS) {
    const unsigned row = first_row + threadIdx.y + step, column = first_column + threadIdx.x;
    if (row < rows && column < columns) tile[threadIdx.y + step][threadIdx.x] = in[start + row * columns + column];
  }
  __syncthreads();
#pragma unroll
  for (unsigned step = 0; step < TILE; step += TILE_ROWS) {
    const unsigned column = first_column + threadIdx.y + step, row = first_row + threadIdx.x;
    if (row < rows && column < columns) out[start + column * rows + row] = tile[threadIdx.x][threadIdx.y + step];
  }
}

// Copies rows of `width` elements to `offset` in rows of `pitch`, which serves flip and concat.
// Rows are reversed within groups of `group`, and columns if `reverse` is set.
template <typename T>
__device__ void copy_rows(const T* __restrict__ in, T* __restrict__ out, unsigned rows, unsigned width,
                          unsigned column_blocks, unsigned group, unsigned reverse, unsigned pitch, unsigned offset) {
  const unsigned row_block = blockIdx.x / column_blocks;
  const unsigned row = row_block * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const unsigned place = row % group;
  const T* source = in + (row - place + (group - 1 - place)) * width;
  T* target = out + (row * pitch + offset);
  const unsigned first = (blockIdx.x - row_block * column_blocks) * blockDim.x * ITEMS + threadIdx.x;
  T values[ITEMS];
#pragma unroll
  for (unsigned item = 0; item < ITEMS; ++item) {
    const unsigned column = first + item * blockDim.x;
    if (column < width) values[item] = source[reverse ? width - 1 - column : column];
  }
#pragma unroll
  for (unsigned item = 0; item < ITEMS; ++item) {
    const unsigned column = first + item * blockDim.x;
    if (column < width) target[column] = values[item];
  }
}

template <typename T, typename Function>
__device__ void map(const T* __restrict__ in, T* __restrict__ out, unsigned count, Function function) {
  const unsigned first = blockIdx.x * THREADS * ITEMS + threadIdx.x;
  T values[ITEMS];
#pragma unroll
  for (unsigned item = 0; item < ITEMS; ++item) {
    if (first + item * THREADS < count) values[item] = in[first + item * THREADS];
  }
#pragma unroll
  for (unsigned item = 0; item < ITEMS; ++item) {
    if (first + item * THREADS < count) out[first + item * THREADS] = function(values[item]);
  }
}

#define ROUNDING(name, function, T, suffix)                                                                 \
  extern "C" __global__ void name##_##suffix(const T* __restrict__ in, T* __restrict__ out, unsigned count) { \
    map(in, out, count, [](T x) { return function(x); });                                                   \
  }

#define KERNELS(T, suffix)                                                                                       \
  extern "C" __global__ void transpose_##suffix(const T* __restrict__ in, T* __restrict__ out, unsigned rows,    \
                                                unsigned columns) {                                              \
    transpose(in, out, rows, columns);                                                                           \
  }                                                                                                              \
  extern "C" __global__ void copy_rows_##suffix(const T* __restrict__ in, T* __restrict__ out, unsigned rows,    \
                                                unsigned width, unsigned column_blocks, unsigned group,          \
                                                unsigned reverse, unsigned pitch, unsigned offset) {             \
    copy_rows(in, out, rows, width, column_blocks, group, reverse, pitch, offset);                               \
  }                                                                                                              \
  ROUNDING(round, round, T, suffix)                                                                              \
  ROUNDING(rint, rint, T, suffix)                                                                                \
  ROUNDING(fix, trunc, T, suffix)                                                                                \
  ROUNDING(floor, floor, T, suffix)                                                                              \
  ROUNDING(ceil, ceil, T, suffix)                                                                                \
  ROUNDING(trunc, trunc, T, suffix)

KERNELS(float, f32)
KERNELS(double, f64)
