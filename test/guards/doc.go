// Package guards shows that the tests can fail: it removes each safety guard in turn, and expects a test to notice.
//
//	go test ./test/guards                                              every guard in the table is still in the source
//	go test ./test/guards -v -timeout 0 -remove                        remove each one
//	go test ./test/guards -v -remove -run 'TestEachRemovalIsCaught/verdict'
//
// The source is never edited. The tests are compiled once, through an overlay that puts a switch around every
// guard, and an environment variable then picks the one to remove.
package guards
