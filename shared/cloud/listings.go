package cloud

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var errEmptyAnswer = errors.New("the answer was empty, as from a broken proxy")

// refuseEmptyListings fails what the SDK would take for a listing of nothing, by which a running cluster would look dead.
func refuseEmptyListings(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("RefuseEmptyListings", func(
		ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, answered := out.RawResponse.(*smithyhttp.Response)
		if err == nil && answered && response.StatusCode == http.StatusOK && response.ContentLength == 0 && onlyReads(middleware.GetOperationName(ctx)) {
			err = errEmptyAnswer
		}
		return out, metadata, err
	}), middleware.After)
}

func onlyReads(operation string) bool {
	return strings.HasPrefix(operation, "Describe") || strings.HasPrefix(operation, "List") || strings.HasPrefix(operation, "Get")
}
