package cloud

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var errEmptyAnswer = errors.New("the answer was empty, as from a broken proxy")

// refuseEmptyAnswers fails what the SDK would take for a listing of nothing, or for a write to the ledger.
// A running cluster would look dead, or a protected one unprotected.
func refuseEmptyAnswers(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("RefuseEmptyAnswers", func(
		ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
	) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, answered := out.RawResponse.(*smithyhttp.Response)
		mustSaySomething := onlyReads(middleware.GetOperationName(ctx)) || middleware.GetServiceID(ctx) == "DynamoDB"
		if err == nil && answered && mustSaySomething && response.StatusCode < http.StatusMultipleChoices && isEmpty(response) {
			err = errEmptyAnswer
		}
		return out, metadata, err
	}), middleware.After)
}

func isEmpty(response *smithyhttp.Response) bool {
	if response.ContentLength > 0 {
		return false
	}
	body := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	_, err := body.Peek(1)
	return err != nil
}

func onlyReads(operation string) bool {
	return strings.HasPrefix(operation, "Describe") || strings.HasPrefix(operation, "List") || strings.HasPrefix(operation, "Get")
}
