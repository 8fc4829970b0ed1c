package assess

import "time"

// Assess judges the facts.
func Assess(facts Facts, policy Policy) *Assessment { return &Assessment{Facts: facts, Policy: policy} }

// Explain covers every cluster and resource of that name or id; none if there is no such thing.
func (a *Assessment) Explain(name string) []Explanation { return nil }

// NextCheck is when the first waiting finding stops waiting, or zero.
func (a *Assessment) NextCheck() (next time.Time) { return next }
