// The access-denied function tells which cluster operator lacks which permission.
package main

import (
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).AccessDenied, wiring.WithAlerts)
}
