package deployment

// The events that the command line puts on a bus.
const (
	EventSource = "clustersweep"
	// DestroyedType has a Destroyed as its detail.
	DestroyedType = "Cluster Destroyed"
	// ProbeType has a Probe as its detail.
	ProbeType = "Probe"
)

// Destroyed asks for a check of a cluster now. It is no destroy report: that is the ledger's record.
type Destroyed struct {
	Account string `json:"account"`
	Cluster string `json:"cluster"`
}

// Probe tests the way from a bus to a function, which notes its arrival in the ledger.
type Probe struct {
	ID string `json:"id"`
}
