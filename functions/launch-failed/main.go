// The launch-failed function explains failed launches, and asks for what we removed by mistake to be put back.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).LaunchFailed, wiring.WithQueue, wiring.WithAlerts)
}
