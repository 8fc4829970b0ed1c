// The group-changed function judges a security group as soon as it changes.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).GroupChanged, wiring.WithQueue, wiring.WithAlerts)
}
