package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Safeguards is a fingerprint of the settings that spare resources. It is equal for two files that spare the same.
func (s *Settings) Safeguards() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %v %v", s.Exclude, s.Regions, s.Groups, s.Grace))
	return hex.EncodeToString(sum[:8])
}
