// Package simulation tests the real handlers and engine against the sandbox, with oracles of its own:
// random histories of an account under faults, random graphs of security groups, and a kill at every write.
//
//	go test ./test/simulation                                            a few hundred of each
//	go test ./test/simulation -v -run TestHistories -runs 100000 -timeout 0
//	go test ./test/simulation -v -run TestHistories -seed 1234 -runs 1   one history, with its story
//
// A seed fixes the account, the events and the faults. It does not fix the order of the engine's parallel
// calls, so a failure that depends on that order may need -count to come back.
package simulation
