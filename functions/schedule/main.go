// The schedule function queues the checks that are due, the sweeps and the scheduled rules.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).Schedule, wiring.WithQueue, wiring.WithAlerts)
}
