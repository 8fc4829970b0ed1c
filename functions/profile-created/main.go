// The profile-created function schedules a check of each new instance profile's cluster.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).ProfileCreated)
}
