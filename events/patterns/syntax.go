package patterns

// Pattern is a part of EventBridge's pattern language, which it marshals to.
type Pattern interface{ isPattern() }

// Fields matches an object in which every one of the fields matches.
type Fields map[string]Pattern

type literals []string

type operators []operator

type operator struct {
	Exists      *bool    `json:"exists,omitempty"`
	Prefix      string   `json:"prefix,omitempty"`
	AnythingBut []string `json:"anything-but,omitempty"`
}

func (Fields) isPattern()    {}
func (literals) isPattern()  {}
func (operators) isPattern() {}

func oneOf(values ...string) Pattern  { return literals(values) }
func noneOf(values ...string) Pattern { return operators{{AnythingBut: values}} }
func exists(present bool) Pattern     { return operators{{Exists: &present}} }
func prefix(text string) Pattern      { return operators{{Prefix: text}} }
