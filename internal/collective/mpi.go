package collective

import "unsafe"

// handle is a pointer into Open MPI.
type handle uintptr

// Constants of Open MPI. A test compares them, and the functions and objects below, with its header.
const (
	threadFunneled = 1  // MPI_THREAD_FUNNELED
	anySource      = -1 // MPI_ANY_SOURCE
	inPlace        = 1  // MPI_IN_PLACE
	noStatus       = 0  // MPI_STATUS_IGNORE
)

// library is Open MPI. A failed call ends the job with Open MPI's own message, so no result is checked.
type library struct {
	World handle `c:"ompi_mpi_comm_world"`
	Byte  handle `c:"ompi_mpi_byte"`
	Float handle `c:"ompi_mpi_float"`
	Plus  handle `c:"ompi_mpi_op_sum"`

	Init     func(argc, argv handle, wanted int32, provided *int32) `c:"MPI_Init_thread"`
	Finalize func()                                                 `c:"MPI_Finalize"`
	Abort    func(world handle, status int32)                       `c:"MPI_Abort"`
	Rank     func(world handle, rank *int32)                        `c:"MPI_Comm_rank"`
	Size     func(world handle, size *int32)                        `c:"MPI_Comm_size"`

	StartBarrier func(world handle, request *handle)               `c:"MPI_Ibarrier"`
	Test         func(request *handle, done *int32, status handle) `c:"MPI_Test"`

	StartSend func(data handle, count int32, of handle, to, tag int32, world handle, request *handle) `c:"MPI_Isend"`

	Forget func(request *handle) `c:"MPI_Request_free"`

	Probe   func(from, tag int32, world handle, found *int32, status handle)                 `c:"MPI_Iprobe"`
	Receive func(data handle, count int32, of handle, from, tag int32, world, status handle) `c:"MPI_Recv"`

	Broadcast func(data []byte, count int32, of handle, root int32, world handle) `c:"MPI_Bcast"`

	Reduce func(from handle, into []float32, count int32, of, operation, world handle) `c:"MPI_Allreduce"`

	Assemble func(from handle, count int32, of handle,
		into []float32, counts, starts []int32, as, world handle) `c:"MPI_Allgatherv"`

	GatherEqual func(from unsafe.Pointer, count int32, of handle,
		into unsafe.Pointer, each int32, as, world handle) `c:"MPI_Allgather"`

	Gather func(from []byte, count int32, of handle,
		into []byte, counts, starts []int32, as handle, root int32, world handle) `c:"MPI_Gatherv"`

	Scatter func(from []byte, counts, starts []int32, of handle,
		into []byte, count int32, as handle, root int32, world handle) `c:"MPI_Scatterv"`
}
