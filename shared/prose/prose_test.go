package prose

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCount(t *testing.T) {
	assert.Equal(t, []string{"0 roles", "1 role", "2 roles"}, []string{Count(0, "role"), Count(1, "role"), Count(2, "role")})
}

func TestSome(t *testing.T) {
	items := []string{"a", "b", "c", "d"}
	assert.Equal(t, "a, b, c, d", Some(items, 4))
	assert.Equal(t, "a, b and 2 more", Some(items, 3))
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	assert.Equal(t, "ééé", Cut("ééé", 6))
	assert.Equal(t, "é...", Cut("éééé", 6))
}
