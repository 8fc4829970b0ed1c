package sandbox

import (
	"slices"
	"strconv"
	"strings"
)

// Paging makes listings as awkward as AWS may. The zero value gives full pages.
type Paging struct {
	// Size cuts every page short, whatever the caller asked for.
	Size int
	// Empty puts a page with a token and no items before each real page.
	Empty bool
}

// SetPaging changes how listings are cut into pages.
func (a *Account) SetPaging(paging Paging) {
	a.org.Lock()
	defer a.org.Unlock()
	a.paging = paging
}

// limits are an operation's page sizes. A usual size of zero means that everything comes at once.
type limits struct {
	least, most, usual int
	// code is the error for a size or token that will not do.
	code string
}

var (
	iamLimits = limits{1, 1000, 100, "ValidationError"}
	ec2Limits = limits{5, 1000, 0, "InvalidParameterValue"}
)

// positioned items have a place in their listing that does not move when others come and go.
type positioned interface{ position() int }

const afterEmptyPage = "+"

// page cuts the page that token points to out of items, which are in order of position.
func page[T positioned](v view, items []T, token *string, asked *int32, l limits) (_ []T, next *string, _ error) {
	size := l.usual
	if asked != nil {
		if size = int(*asked); size < l.least || size > l.most {
			return nil, nil, Error(l.code, "a page of %s holds %d to %d items, not %d", v.call.Operation, l.least, l.most, size)
		}
	}
	if short := v.a.paging.Size; short > 0 && (size == 0 || short < size) {
		size = short
	}
	prefix := v.call.Operation + "/"
	from, rested := 0, false
	if token != nil {
		var number string
		number, rested = strings.CutSuffix(*token, afterEmptyPage)
		var err error
		if from, err = strconv.Atoi(strings.TrimPrefix(number, prefix)); err != nil {
			return nil, nil, Error(l.code, "%q is not a token of %s", *token, v.call.Operation)
		}
	}
	if v.a.paging.Empty && !rested {
		return nil, new(prefix + strconv.Itoa(from) + afterEmptyPage), nil
	}
	first, _ := slices.BinarySearchFunc(items, from, func(item T, from int) int { return item.position() - from })
	if items = items[first:]; size == 0 || len(items) <= size {
		return items, nil, nil
	}
	return items[:size], new(prefix + strconv.Itoa(items[size].position())), nil
}

type numbered struct {
	text   string
	number int
}

func (n numbered) position() int { return n.number }

// pageOfTexts pages things that have no serial number, such as tag keys.
func pageOfTexts(v view, texts []string, token *string, asked *int32, l limits) ([]string, *string, error) {
	items := make([]numbered, len(texts))
	for i, text := range texts {
		items[i] = numbered{text, i}
	}
	items, next, err := page(v, items, token, asked, l)
	return convert(items, func(n numbered) string { return n.text }), next, err
}

func bySerial(a, b *Resource) int { return a.serial - b.serial }
