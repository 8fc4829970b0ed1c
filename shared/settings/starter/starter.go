// Package starter holds the files that a new user's settings begin from.
package starter

import _ "embed" // For the two files.

// SchemaFileName is the name by which Settings refers to Schema.
const SchemaFileName = "clustersweep.schema.json"

// Settings explains every setting and sets none.
//
//go:embed starter.yaml
var Settings []byte

// Schema is generated from the types of package settings, by its tests.
//
//go:embed clustersweep.schema.json
var Schema []byte
