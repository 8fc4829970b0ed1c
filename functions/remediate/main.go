// The remediate function carries out the jobs of the others. It alone may change an account.
package main

import (
	"github.com/clustersweep/clustersweep/shared/alert/hub"
	"github.com/clustersweep/clustersweep/shared/handlers"
	"github.com/clustersweep/clustersweep/shared/handlers/wiring"
)

func main() {
	wiring.Run((*handlers.Deps).Remediate, wiring.WithAlerts, wiring.WithMirror(hub.New))
}
