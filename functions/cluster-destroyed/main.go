// The cluster-destroyed function schedules a check of a cluster that is being, or has been, destroyed.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).ClusterDestroyed, wiring.WithQueue)
}
