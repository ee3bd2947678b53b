package bpe

// mergeQueue is a binary heap that yields the lowest rank first, and of equal ranks the lowest offset.
// container/heap would allocate for every entry.
type mergeQueue []uint64

func (q *mergeQueue) push(rank uint32, at int32) {
	entry := uint64(rank)<<32 | uint64(at)
	*q = append(*q, entry)
	heap, i := *q, len(*q)-1
	for ; i > 0 && heap[(i-1)/2] > entry; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = entry
}

func (q *mergeQueue) pop() (rank uint32, at int32) {
	heap, size := *q, len(*q)-1
	top, last := heap[0], heap[size]
	i := 0
	for child := 1; child < size; i, child = child, 2*child+1 {
		if heap[child+1] < heap[child] {
			child++
		}
		if last <= heap[child] {
			break
		}
		heap[i] = heap[child]
	}
	heap[i], *q = last, heap[:size]
	return uint32(top >> 32), int32(uint32(top))
}
