// A search is limited by scattered reads of device memory, so each query makes as few as it can. It reads one
// 64-byte line of the radix table, which settles nearly all of them, and otherwise
// descends the tree. workloads/search/kernels/ describes both.

INLINE uint keys_less(global const uint4* node, uint query) {
  const int4 less = (node[0] < query) + (node[1] < query) + (node[2] < query) + (node[3] < query);
  return -(less.x + less.y + less.z + less.w);
}

INLINE int4 offsets_less(uint4 pairs, uint offset) {
  return ((pairs & 0xffff) < offset) + ((pairs >> 16) < offset);
}

// `starts` says where each level of the tree begins in `words`, whose first node is the last leaf.
kernel GROUP_OF(256) void search(ARRAY(queries), ARRAY(rank), long count, ARRAY(buckets), uint low, uint span,
                                 uint shift, ARRAY(ranges), int depth, ARRAY(keys), ARRAY(words),
                                 ARRAY(starts), int height, uint n) {
  BIND(const uint, queries);
  BIND(uint, rank);
  BIND(const uint4, buckets);
  BIND(const uint4, ranges);
  BIND(const uint4, keys);
  BIND(const uint4, words);
  BIND(const uint, starts);
  const long i = get_global_id(0);
  if (i >= count) return;
  const uint query = queries[i], last_leaf = (n - 1) / 16;
  uint part = (depth > 0) + (min(query - low, span) >> shift);
  for (int level = 0; level < depth; ++level) {
    const uint4 range = ranges[part];
    low = range.x, span = range.y, shift = range.w;
    part = range.z + (min(query - low, span) >> shift);
  }
  const uint dropped = max(shift, 16u) - 16, offset = ((query - low) & ((1u << shift) - 1)) >> dropped;

  global const uint4* line = buckets + 4L * part;
  const uint4 last = line[3];
  // The last word of a bucket is its rank, not two offsets.
  const int4 sum = offsets_less(line[0], offset) + offsets_less(line[1], offset) +
                   offsets_less(line[2], offset) + offsets_less((uint4)(last.xyz, ~0u), offset);
  const uint less = -(sum.x + sum.y + sum.z + sum.w);
  uint position = last.w + less;
  // Offsets that drop bits may count too few keys.
  if (query - low > span || less == BUCKET_KEYS ||
      (dropped > 0 && position < n && ((global const uint*)keys)[position] < query)) {
    position = 0;
    for (int level = height - 1; level > 0; --level) {
      position = 16 * position + keys_less(words + starts[level] / 4 + 4L * position, query);
    }
    position = 16 * position + keys_less(position == last_leaf ? words : keys + 4L * position, query);
  }
  rank[i] = position;
}
