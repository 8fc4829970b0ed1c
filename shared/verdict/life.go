package verdict

// Sign is one sign of a cluster's life.
type Sign struct{}
